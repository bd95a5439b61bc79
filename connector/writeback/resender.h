#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "connector/include/source_rows.h"
#include "connector/queue/batch_queue.h"
#include "connector/writeback/due_rows.h"
#include "connector/writeback/marker.h"

namespace connector {

// Where one `resend` has got. It outlasts outages, so that they bring no extra rounds.
struct ResendTurn {
  size_t rule = 0;
  const Resend* resend = nullptr;
  std::chrono::steady_clock::time_point due;
  bool has_run = false;
  // A round that reached max_rows leaves these for the next, so that the same rows cannot keep all others out.
  binlog::TableName table;
  binlog::ScanCursor cursor;
};

std::vector<ResendTurn> resend_turns(const Config& config);

// Runs the rounds of `resend`. A row is sent again only if it is still due once the stream, its acknowledgements and
// its marks have caught up with the moment at which it was found. It borrows all that it is given, for one thread.
class Resender {
 public:
  Resender(const Config& config, const binlog::Source& source, const Refusals& refusals, BatchQueue& handoff,
           Marker& marker, Status& status, const std::stop_token& stop);

  // Returns on a stop or, with `once`, when each has had a round. Throws faults, and outlasts outages.
  void run(std::vector<ResendTurn>& turns, bool once);

 private:
  void round(ResendTurn& turn);
  // Returns how many were sent.
  uint64_t resend(const ResendTurn& turn, DueRows& finder, const DueRows::Page& page, Writer& writer);
  void catch_up(binlog::Session& writer);
  binlog::FilePosition source_end(binlog::Session& writer);
  void hand_off();

  const Config& config_;
  const binlog::Source& source_;
  BatchQueue& handoff_;
  Marker& marker_;
  Status& status_;
  std::stop_token stop_;
  SourceRows source_rows_;
  RuleSet rules_;
  Output output_;
};

}  // namespace connector
