#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "binlog/stream/net_changes.h"
#include "binlog/stream/transaction.h"
#include "binlog/wire/malformed.h"
#include "connector/config/config.h"
#include "connector/include/include_resolver.h"
#include "connector/rules/output.h"
#include "connector/rules/render_context.h"
#include "connector/rules/rule.h"

namespace connector {

// How far a large transaction has got: for each table, how many of its changes are done.
// Counting by table keeps it true on another server, and after rules for other tables are added.
using RowCounts = std::map<binlog::TableName, uint64_t>;

// The rules of one config: they turn transactions into messages. One thread; no I/O but its spill files and its
// RowSource.
class RuleSet {
 public:
  struct Context {
    std::string server_uuid;
    bool fold_case = false;              // the server's lower_case_table_names != 0
    std::stop_token stop;                // cuts a large transaction short, with Outage
    std::optional<ReplayFilter> replay;  // events get the header `replay`
    RowSource* source = nullptr;         // borrowed; needed only to render an `include`
  };

  // Called between two rows when a transaction has added kPartBytes to `Output`. It must empty it.
  using PartHandler = std::function<void(const RowCounts& done)>;
  static constexpr size_t kPartBytes = size_t{256} << 10;

  // Borrows `config`.
  RuleSet(const Config& config, Context context);

  // Whether any rule needs the rows of a table.
  bool captures(const binlog::TableName& table) const;
  // Whether that could be so for some table of a database.
  bool captures_in(std::string_view database) const;

  // Holds the rules against the captured tables as they are now. Throws ConfigError, with the line, for a missing
  // column, and warns of a pattern that matches no table. `at_resume` has the tables as they were where reading will
  // start: one that has since lost a column is left to `render`, as its older rows still need the older rule.
  void validate(std::span<const binlog::TablePtr> tables, std::span<const binlog::SchemaChange> at_resume = {}) const;

  // Appends the transaction's messages, but for the changes that `done` counts. `before` is the position just before
  // it. Throws Fault, naming the rule, table and key, for a row that cannot be sent.
  void render(const binlog::Transaction& transaction, const binlog::Position& before, const RowCounts& done,
              Output& output, const PartHandler& on_part);

  // Starts on the rows that a scan read at the time of `at`. Borrows both until it starts on something else.
  void begin_scanned(const binlog::Commit& at, Output& output) { writer_.begin(at, nullptr, output.messages); }
  // Appends what `config.rules[rule_index]` makes of one of them.
  void render_scanned(size_t rule_index, const binlog::TablePtr& table, const binlog::Row& row, Output& output);

  // Whether its `when` lets such a row through.
  bool passes_scanned(size_t rule_index, const binlog::TablePtr& table, const binlog::Row& row);

  // Tells of each row for which the log makes an event's rule fire, even among the changes that `done` counts.
  using EventWatcher = std::function<void(size_t rule_index, const binlog::Row&)>;
  void watch_events(EventWatcher watcher) { watcher_ = std::move(watcher); }
  // Whether `render` has anything to do for changes that are done.
  bool looks_at_repeats() const { return watcher_ != nullptr; }

  // The sink will never take the message with this id. From now on, making it is that fault.
  void refuse(const std::string& id, const base::Fault& fault);

 private:
  struct Plan {
    binlog::TablePtr table;  // keeps its address from being used again
    std::vector<Rule> rules;
  };

  // One table of the transaction that is being rendered.
  struct Progress {
    Plan* plan = nullptr;
    uint64_t seen = 0;
    uint64_t done = 0;
    bool own_write = false;  // the transaction is our own mark on this table
  };

  Plan& plan_for(const binlog::TablePtr& table);
  void forget_unused_plans();
  void start(const binlog::Transaction& transaction, const RowCounts& done);
  Rule& scanned_rule(size_t rule_index, const binlog::TablePtr& table);
  void render_change(const binlog::Change& change, Output& output);
  // Runs `write` for one rule and row, and sees to the mark or the dead letter.
  template <typename Write>
  void send(const Rule& rule, const binlog::Change& change, uint64_t ordinal, Output& output, const Write& write);
  void note_outbox_update(const Rule& rule, const binlog::Change& change);
  void render_truncate(const binlog::TableName& table, const binlog::Commit& commit);
  RowCounts counts(RowCounts done) const;

  const Config& config_;
  Context context_;
  std::unordered_map<const binlog::TableDef*, Plan> plans_;
  size_t plans_kept_ = 0;
  std::string own_savepoint_;
  IncludeResolver relatives_;
  RenderContext writer_;
  binlog::ChangeCursor cursor_;
  // For events and for outboxes, by RuleConfig::Kind, with the tables of the transaction that need each.
  std::array<binlog::NetChanges, 2> net_changes_;
  std::array<std::vector<bool>, 2> needs_net_;
  uint64_t outbox_updates_ = 0;
  std::vector<Progress> progress_;
  EventWatcher watcher_;
};

}  // namespace connector
