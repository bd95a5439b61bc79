#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "connector/queue/emitter.h"
#include "connector/writeback/due_rows.h"
#include "connector/writeback/marker.h"

namespace connector {

// Where one `resend` has got. It outlasts outages, so that they bring no extra rounds.
struct ResendTurn {
  size_t rule = 0;
  const Resend* resend = nullptr;
  base::Time due;
  bool has_run = false;
  // A round that reached max_rows leaves these for the next, so that the same rows cannot keep all others out.
  binlog::TableName table;
  binlog::ScanCursor cursor;
};

std::vector<ResendTurn> resend_turns(const Config& config);

// Runs the rounds of `resend`. A row is sent again only if it is still due once the stream and its acknowledgements
// have caught up with the moment at which it was found, and only if no mark is pending for it. It borrows all that it
// is given, for one thread.
class Resender {
 public:
  using NewFinder = std::function<std::unique_ptr<DueRows>()>;

  Resender(const Attempt& attempt, Marker& marker, NewFinder new_finder, Marker::NewWriter new_writer);

  // Throws Stopped on a stop, and faults; it outlasts outages. With `once`, returns when each has had a round.
  void run(std::vector<ResendTurn>& turns, bool once);

 private:
  // A round has connections and definitions of its own, so that none goes stale in between.
  struct Round {
    ResendTurn& turn;
    Emitter emitter;
    std::unique_ptr<DueRows> finder;
    uint64_t sent = 0;
  };

  void run_round(ResendTurn& turn);
  // Returns false if the round is full before the table's end.
  bool resend_table(Round& round, const binlog::TablePtr& table);
  bool is_altered(Round& round, const binlog::TableDef& table);
  void resend(Round& round, const Resend& resend, const binlog::TablePtr& table, std::span<const std::string> keys);
  void catch_up(Round& round);
  void wait_for_marks(const Round& round);
  template <typename Read>
  auto find(const Round& round, const Read& read);

  const Attempt& attempt_;
  Marker& marker_;
  NewFinder new_finder_;
  Marker::NewWriter new_writer_;
};

}  // namespace connector
