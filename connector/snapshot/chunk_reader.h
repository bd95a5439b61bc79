#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>

#include "connector/queue/attempt.h"

namespace connector {

// Reads the chunks of one table one after another on a thread of its own, each while the one before is sent.
// It borrows `attempt` and `tables`, and nobody else may use `tables` while it lives. One thread.
class ChunkReader {
 public:
  struct Read {
    binlog::Chunk chunk;
    binlog::FilePosition high_watermark;  // the log's end just after the chunk was read
  };

  // Begins on the chunk after the cursor.
  ChunkReader(const Attempt& attempt, binlog::TableReader& tables, binlog::TablePtr table, std::string condition,
              const binlog::ScanCursor& cursor);

  // Waits for the chunk that is begun, and with `read_ahead` begins the next, if there is one.
  // Throws as TableReader::read_chunk does.
  Read next(bool read_ahead);

 private:
  void run(const std::stop_token& stop);
  Read read_after(const binlog::ScanCursor& cursor);

  const Attempt& attempt_;
  binlog::TableReader& tables_;
  const binlog::TablePtr table_;
  const std::string condition_;
  std::mutex mutex_;
  std::unique_ptr<base::Condition> changed_;
  std::optional<binlog::ScanCursor> begun_;  // until the chunk after this cursor is read
  // These two are the worker's while a chunk is begun.
  std::optional<Read> read_;
  std::exception_ptr failure_;
  // One for all chunks: the allocator is slow to reuse the memory of a thread that has ended.
  base::Worker worker_;
};

}  // namespace connector
