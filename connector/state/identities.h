#pragma once

#include <string>
#include <vector>

#include "connector/config/config.h"
#include "connector/state/checkpoint.h"

namespace connector {

// What goes into the ids of one rule on one table, besides the table, the type and the topic. Each may be empty.
struct IdSalts {
  std::string twin;    // tells the rule from an older one with its type and topic on that table
  std::string name;    // tells one shard's rows from another's, in ids that are hashed from a row
  std::string secret;  // keeps a hidden key from being guessed back from such an id
};

// Which stored rule each rule of the config is. Twins, which share a kind, a type and a topic, are known again by what
// they have in common with their records, so they can be reordered, edited, added and removed.
// It borrows `config`. Any thread may read it.
class Identities {
 public:
  Identities(const Config& config, const Checkpoint& stored, bool fold_case);

  // The records to store in the checkpoint, retired ones included.
  const std::vector<RuleRecord>& records() const { return records_; }
  // The stored marks, each under the key of its rule, or as ambiguous.
  const Marks& marks() const { return marks_; }

  // `rule` is an index into Config::rules.
  const std::string& key(size_t rule) const { return keys_[rule]; }
  IdSalts salts(size_t rule, const binlog::TableName& table) const;
  // The keys of twins that fired just as `rule` does, and are retired or no longer match the table: as when two rules
  // for different shards have been merged.
  std::vector<std::string> predecessors(size_t rule, const binlog::TableName& table) const;

 private:
  void match_rules();
  void attribute_marks(const Checkpoint& stored);

  const Config& config_;
  bool fold_case_;
  bool named_ids_;
  std::string id_secret_;
  std::vector<RuleRecord> records_;
  std::vector<size_t> record_of_;  // by rule; unused for [[changes]]
  std::vector<std::string> keys_;
  Marks marks_;
};

// Whether messages of the log can have other ids under a stored checkpoint than under none.
bool ids_depend_on_checkpoint(const Config& config);

}  // namespace connector
