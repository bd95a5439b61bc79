#pragma once

#include <memory>
#include <span>
#include <vector>

#include "connector/include/include_resolver.h"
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
  // `holds` is what this thread's waits hold up.
  Emitter(const Attempt& attempt, Status::Holds holds);

  Renderer& renderer() { return renderer_; }
  binlog::TableReader& tables() { return *tables_; }
  // Call it after DDL.
  void forget_tables() { includes_.forget_tables(); }

  // Starts on the rows of an item's transaction, which it borrows until the next start. Without `positioned`, their
  // messages have no position, as those of a snapshot have none.
  void start_transaction(const binlog::StreamItem& item, bool positioned = true);
  // Starts on rows that were selected just now, when the log ended at `place`.
  void start_selection(binlog::FilePosition place = {});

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
  void put_selection(std::vector<ScanUpdate> scan_updates = {});

 private:
  void wait_for_transaction();
  // Runs `render` until all its schemas have their ids.
  template <typename Render>
  auto registering(const Render& render);

  const Attempt& attempt_;
  Status::Holds holds_;
  Renderer renderer_;
  std::unique_ptr<binlog::TableReader> tables_;
  std::unique_ptr<binlog::Gate> gate_;
  IncludeResolver includes_;
  std::unique_ptr<SchemaRegistry> registry_;    // opened when it is first needed
  const binlog::Commit* unreadable_ = nullptr;  // the current transaction, until the source is known to show it
  binlog::Commit selected_;
  Output output_;
  std::vector<binlog::Row> parents_;
};

}  // namespace connector
