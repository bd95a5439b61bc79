#pragma once

#include <memory>
#include <span>
#include <vector>

#include "connector/include/include_resolver.h"
#include "connector/include/lookahead.h"
#include "connector/queue/attempt.h"

namespace connector {

// A row for a rule. It borrows both.
struct Firing {
  CompiledRule* rule = nullptr;
  Occasion occasion;
};

// The way from rows to the queue: it fetches what their includes need, has them rendered, and puts the output.
// Each thread that makes messages has its own. It borrows `attempt`. Calls throw Outage or Fault.
class Emitter {
 public:
  // `holds` is what this thread's waits hold up. The stream's thread lends it the `stream` whose items it starts on.
  Emitter(const Attempt& attempt, Status::Holds holds, Lookahead* stream = nullptr);

  Renderer& renderer() { return renderer_; }
  binlog::TableReader& tables() { return *tables_; }
  // Call it after DDL.
  void forget_tables() { includes_.forget_tables(); }

  // Starts on the rows of an item's transaction, which it borrows until the next start. Without `positioned`, their
  // messages have no position, as those of a snapshot have none.
  void start_transaction(const binlog::StreamItem& item, bool positioned = true);
  // Starts on rows that were selected just now, when the log ended at `place`.
  void start_selection(binlog::FilePosition place = {});

  // Has the stream read ahead, if its last window of transactions needed a query.
  void plan_ahead();

  // Whether all that the firing's includes need has been fetched.
  bool is_at_hand(const Firing& firing);
  // Puts the first of the firings at hand, and with the same queries as many of the others as it can.
  void prefetch(std::span<const Firing> firings);
  // Renders the first of the firings, after a `prefetch` of them.
  Outcome::Kind render(std::span<const Firing> firings);
  // For a table that a [[changes]] matches.
  void render_truncate(const binlog::TableName& table);
  // Whether there is enough output for an entry.
  bool has_part() const { return output_.bytes() >= attempt_.sizes.part_bytes; }

  // These put all the output so far.
  void put(Entry entry, const binlog::StreamItem* passed = nullptr);
  void put_selection(std::vector<ScanUpdate> scan_updates = {}, TableUpdate table_update = {});

 private:
  void add_upcoming_parents(CompiledRule& rule, const CompiledInclude& include);
  void wait_for_transactions();
  // Runs `render` until all its schemas have their ids.
  template <typename Render>
  auto registering(const Render& render);

  const Attempt& attempt_;
  Status::Holds holds_;
  Lookahead* stream_;
  uint64_t window_ = 0;       // of the stream, which the fetched rows are new enough for
  bool has_queried_ = false;  // since `plan_ahead` last acted
  Renderer renderer_;
  std::unique_ptr<binlog::TableReader> tables_;
  std::unique_ptr<binlog::Gate> gate_;
  IncludeResolver includes_;
  std::unique_ptr<SchemaRegistry> registry_;    // opened when it is first needed
  const binlog::Commit* unreadable_ = nullptr;  // the current transaction, until the source shows its window
  binlog::Commit selected_;
  Output output_;
  std::vector<binlog::Row> parents_;
  std::optional<binlog::RowSet> upcoming_parents_;
  binlog::ChangeCursor cursor_;
};

}  // namespace connector
