#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "connector/queue/attempt.h"
#include "connector/writeback/row_writer.h"

namespace connector {

// Makes the marks of acknowledged messages, on a thread of its own, so that a locked row or a slow writer does not hold
// up the stream. What it has not done yet goes into each checkpoint. It borrows `attempt`.
// Any thread may call it. Those that wait say whether the wait is over, and throw what has stopped the marker's thread.
class Marker {
 public:
  using NewWriter = std::function<std::unique_ptr<RowWriter>(const std::stop_token&)>;

  // `stored` are the marks that the checkpoint still has.
  Marker(const Attempt& attempt, Marks stored, NewWriter new_writer);

  // Takes the marks of a batch whose messages are acknowledged.
  void add(uint64_t batch, Marks& marks);
  Marks pending() const;

  // Until few enough are pending for a checkpoint to hold more.
  bool wait_for_room(base::Time deadline);
  // Until that batch has been added, and each of its rows and of earlier ones is marked or has been found locked.
  bool wait_until_tried(uint64_t batch, const std::stop_token& stop);
  bool wait_until_done(base::Time deadline);

 private:
  bool wait(const std::stop_token& stop, base::Time deadline, const std::function<bool()>& ready);
  size_t pending_bytes() const { return fresh_.bytes() + in_work_.bytes() + locked_.bytes(); }
  void run(const std::stop_token& stop);
  // These return the marks whose rows were locked.
  Marks make(const Marks& marks, RowWriter& writer) const;
  void make(MarkGroup group, RowWriter& writer, Marks& locked) const;

  const Attempt& attempt_;
  const NewWriter new_writer_;

  mutable std::mutex mutex_;
  std::unique_ptr<base::Condition> changed_;
  Marks fresh_;
  Marks in_work_;  // only the marker's thread changes it
  Marks locked_;
  uint64_t last_added_ = 0;
  uint64_t last_tried_ = 0;
  std::exception_ptr failure_;
  base::Worker worker_;
};

// Adds what must follow the acknowledgement of an outcome's messages, or of its dead letter.
void add_marks(const Outcome& outcome, const binlog::Row& row, Marks& marks);

}  // namespace connector
