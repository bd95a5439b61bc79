#include "connector/snapshot/chunk_reader.h"

#include <utility>

#include "base/assert.h"
#include "base/interrupt.h"

namespace connector {

ChunkReader::ChunkReader(const Attempt& attempt, binlog::TableReader& tables, binlog::TablePtr table,
                         std::string condition, const binlog::ScanCursor& cursor)
    : attempt_(attempt),
      tables_(tables),
      table_(std::move(table)),
      condition_(std::move(condition)),
      changed_(attempt.scheduler.make_condition()),
      begun_(cursor),
      worker_(attempt.scheduler, [this](const std::stop_token& stop) { run(stop); }) {}

ChunkReader::Read ChunkReader::next(bool read_ahead) {
  std::unique_lock lock(mutex_);
  changed_->wait(lock, {}, [&] { return !begun_; });
  if (failure_) std::rethrow_exception(failure_);
  ASSERT_HOLDS(read_);
  Read read = *std::exchange(read_, std::nullopt);
  base::pass_step("chunk-read");
  if (read_ahead && read.chunk.more) {
    begun_ = read.chunk.cursor;
    changed_->notify_all();
  }
  return read;
}

void ChunkReader::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_->wait_until(lock, stop, base::Time::max(), [&] { return begun_.has_value(); })) {
    const binlog::ScanCursor cursor = *begun_;
    lock.unlock();
    try {
      read_ = read_after(cursor);
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    begun_.reset();
    changed_->notify_all();
  }
}

ChunkReader::Read ChunkReader::read_after(const binlog::ScanCursor& cursor) {
  const auto waiting = attempt_.status.blocked("the source to send rows of " + table_->name.text() + " for a snapshot",
                                               Status::Holds::aside);
  binlog::Chunk chunk = tables_.read_chunk(table_, condition_, cursor);
  return {std::move(chunk), tables_.log_end()};
}

}  // namespace connector
