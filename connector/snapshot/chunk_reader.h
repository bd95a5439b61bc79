#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "connector/queue/attempt.h"

namespace connector {

// Reads the chunks of one table one after another, each on a thread of its own while the one before is sent.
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
  void begin(const binlog::ScanCursor& cursor);

  const Attempt& attempt_;
  binlog::TableReader& tables_;
  const binlog::TablePtr table_;
  const std::string condition_;
  // These two are the thread's for as long as there is one.
  std::optional<Read> read_;
  std::exception_ptr failure_;
  std::unique_ptr<base::Thread> thread_;
};

}  // namespace connector
