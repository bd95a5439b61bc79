#pragma once

#include <map>
#include <set>
#include <span>

#include "connector/rules/change_topic.h"
#include "connector/state/table_records.h"
#include "connector/tables/turnover.h"
#include "connector/tables/watch_options.h"

namespace connector {

// Keeps the copies that consumers of [[changes]] make true to their tables, where DDL changes rows without row events.
// Does no I/O. One thread at a time.
class Copies {
 public:
  Copies(const WatchOptions& options, const std::set<binlog::TableName>& filled);

  // Throws ConfigError if two of these tables would get one topic by accident.
  static void refuse_clashes(const WatchOptions& options, std::span<const binlog::TableName> tables);

  const std::set<binlog::TableName>& filled() const { return filled_; }
  // Takes tables that exist at a start, of which those that a rule matches count as filled.
  void add(std::span<const binlog::TableName> tables);

  // The calls below add to `update`, and throw Fault where a copy would go wrong.

  // The log has rows of the table.
  void notice(const binlog::TableName& table, TableUpdate& update);
  // Returns the tables that need a `t` (truncate) message. A statement that `is_skipped` needs none, and stops nothing.
  std::vector<binlog::TableName> follow(const binlog::Effect& effect, std::span<const Turnover> turnovers,
                                        bool is_skipped, TableUpdate& update);
  // Throws if the statement has renamed an excluded table to where a wide pattern would publish it.
  void keep_excluded(std::span<const Turnover> turnovers, const Aliases& aliases) const;

 private:
  const RuleConfig* rule_for(const binlog::TableName& table) const;
  ChangeTopic topic_of(const RuleConfig& rule, const binlog::TableName& table) const;
  // Equal for topics that the sink takes for one.
  std::string topic_key(const RuleConfig& rule, const binlog::TableName& table) const;
  // Another table that shares the topic, either `on_purpose` or by accident; null if there is none.
  const binlog::TableName* sharer(const RuleConfig& rule, const binlog::TableName& table, bool on_purpose) const;
  void fill(const RuleConfig& rule, const binlog::TableName& table, TableUpdate& update);
  bool vacate(const binlog::TableName& table, TableUpdate& update);
  base::ConfigError clash(const RuleConfig& rule, const binlog::TableName& table, const binlog::TableName& other) const;
  void require_scan(const RuleConfig& rule, const std::string& cause) const;
  void require_own_topic(const RuleConfig& rule, const binlog::TableName& table) const;

  WatchOptions options_;
  std::set<binlog::TableName> filled_;
  // The filled tables that a rule matches, by `topic_key` and then by ChangeTopic::intent.
  std::map<std::string, std::map<std::string, std::set<binlog::TableName>>> topics_;
};

}  // namespace connector
