#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tests/simulation/history.h"

namespace simulation {

// A delivery, understood.
struct Message {
  enum class Kind { event, change, tombstone, truncate, dead_letter };

  const Delivery* delivery = nullptr;
  size_t index = 0;  // among all deliveries
  Kind kind = Kind::event;
  const Rule* rule = nullptr;         // as it was then
  std::optional<size_t> transaction;  // empty for what a snapshot or a resend has selected
  int32_t key = 0;
  size_t clearings = 0;       // of a change: how many times a `t` had cleared its topic, with this one
  char op = 0;                // a change's
  std::optional<Row> before;  // a change's
  std::optional<Row> after;   // of an event, only the columns among its fields

  const Row& row() const { return after ? *after : before.value(); }
};

// One row from its insert on.
struct Life {
  struct Step {
    size_t logged = 0;       // how many transactions had been logged, with this step's
    std::optional<Row> row;  // empty once it is deleted
  };

  size_t table = 0;
  std::vector<Step> steps;
  bool was_bad = false;
  bool was_skipped = false;     // `offset skip` has passed over one of its transactions
  bool was_lost = false;        // one of its transactions was lost, so consumers may have a row that never was
  bool has_reused_key = false;  // another row had its first key before it
  bool has_moved = false;       // to another key, or with its table to another name
};

// How a table came to the database `shop`.
struct Arrival {
  size_t logged = 0;      // how many transactions had been logged, with the rename; 0 if the table was made there
  bool replaces = false;  // it took another table's name
};

// What the checks go by. It borrows `server` and `history`.
struct Evidence {
  Evidence(const Server& server, const History& history);

  // The reign that published the transaction, or its last part; null for one before the first start.
  const Reign* reign_of(size_t transaction) const;
  // Whether a skip or another config may have cut the transaction in two, or it is lost.
  bool is_torn(size_t transaction) const;
  // Whether the rule has had a twin and been edited, so that its pending marks may have lost their owner.
  bool may_be_ambiguous(const Rule& rule) const;

  // How many backfills of its rule had been asked for before the message. Each may send a row once more.
  size_t backfills_before(const Message& message) const;

  // Its name in the end.
  const binlog::TableName& name_of(const Life& life) const { return server.schemas()[life.table].name; }
  bool was_hidden(size_t table) const { return server.first_schemas().at(table).hidden; }
  Arrival arrival_of(size_t table) const { return arrivals.contains(table) ? arrivals.at(table) : Arrival(); }

  const Server& server;
  const History& history;
  std::vector<Message> messages;
  std::map<int32_t, Life> lives;       // by uid
  std::map<size_t, Arrival> arrivals;  // by table

 private:
  void follow(size_t index);

  std::set<std::pair<size_t, int32_t>> used_keys_;  // by table
};

}  // namespace simulation
