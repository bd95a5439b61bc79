#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "binlog/stream/transaction.h"
#include "connector/tables/watch_options.h"

namespace connector {

// Knows the foreign keys by which the server changes rows without logging them, and stops where one could mislead a
// rule. One thread at a time.
class Cascades {
 public:
  // The cascading keys that these tables have now, once the stream's latest DDL shows. Throws Outage or Fault.
  using ReadKeys = std::function<std::vector<binlog::ForeignKey>(std::span<const binlog::TableName>)>;

  Cascades(const WatchOptions& options, std::vector<binlog::ForeignKey> keys, ReadKeys read_keys);

  const std::vector<binlog::ForeignKey>& keys() const { return keys_; }
  // The tables whose updates `check_rows` must see.
  const std::set<binlog::TableName>& parents() const { return parents_; }

  // Adds the keys that these tables have now, and those that lead to them. Throws ConfigError for a key that cascades
  // deletes. Returns whether `keys` has changed.
  bool look_up(std::span<const binlog::TableName> tables);
  // Throws Fault if the statement brings a key that cascades deletes under a rule, unless the statement `is_skipped`.
  // Returns whether `keys` has changed.
  bool follow(const binlog::Effect& effect, bool is_skipped);
  // Throws Fault if the transaction changes a value that a key cascades from.
  void check_rows(const binlog::Transaction& transaction);

 private:
  // A change of `columns` in a parent reaches the table of `key`, and misleads `rule`.
  struct Watch {
    std::vector<std::string> columns;
    const binlog::ForeignKey* key = nullptr;
    const RuleConfig* rule = nullptr;
  };

  enum class Cause { parent_deleted, parent_updated };
  const RuleConfig* misled_rule(const binlog::ForeignKey& key, Cause cause) const;
  std::optional<base::ConfigError> refusal_of(const binlog::ForeignKey& key) const;
  bool add(const binlog::ForeignKey& key);
  void drop(const binlog::TableName& table, const std::string& name);
  void rename(const binlog::Effect& effect);
  void plan_watches();
  void watch_parent(const binlog::ForeignKey& link, Watch watch, size_t depth);

  WatchOptions options_;
  ReadKeys read_keys_;
  std::vector<binlog::ForeignKey> keys_;
  std::multimap<binlog::TableName, Watch> watches_;
  std::set<binlog::TableName> parents_;
  binlog::ChangeCursor cursor_;
};

}  // namespace connector
