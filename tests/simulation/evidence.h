#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tests/simulation/history.h"

namespace simulation {

// A delivery, understood.
struct Message {
  enum class Kind { event, change, tombstone, dead_letter };

  const Delivery* delivery = nullptr;
  size_t index = 0;  // among all deliveries
  Kind kind = Kind::event;
  const Rule* rule = nullptr;         // as it was then
  std::optional<size_t> transaction;  // empty for what a snapshot or a resend has selected
  int32_t key = 0;
  char op = 0;                // a change's
  std::optional<Row> before;  // a change's
  std::optional<Row> after;   // of an event, only the columns among its fields

  const Row& row() const { return after ? *after : before.value(); }
};

// One row from its insert on.
struct Life {
  struct Step {
    size_t logged = 0;       // how many transactions had been, with this step's
    std::optional<Row> row;  // empty once it is deleted
  };

  size_t table = 0;
  std::vector<Step> steps;
  bool was_bad = false;
  bool was_skipped = false;  // one of its transactions was
  bool has_moved = false;    // to another key, or with its table to another name
};

// What the checks go by. It borrows `server` and `history`.
struct Evidence {
  Evidence(const Server& server, const History& history);

  // The reign that published the transaction, or its last part; null for one before the first start.
  const Reign* reign_of(size_t transaction) const;
  // Whether a skip or another config may have cut the transaction in two.
  bool is_torn(size_t transaction) const;
  // Whether the rule has had a twin and been edited, so that its pending marks may have lost their owner.
  bool may_be_ambiguous(const Rule& rule) const;

  const Server& server;
  const History& history;
  std::vector<Message> messages;
  std::map<int32_t, Life> lives;  // by uid
};

}  // namespace simulation
