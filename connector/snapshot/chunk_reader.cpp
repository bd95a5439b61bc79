#include "connector/snapshot/chunk_reader.h"

#include "base/assert.h"
#include "base/interrupt.h"

namespace connector {

ChunkReader::ChunkReader(const Attempt& attempt, binlog::TableReader& tables, binlog::TablePtr table,
                         std::string condition, const binlog::ScanCursor& cursor)
    : attempt_(attempt), tables_(tables), table_(std::move(table)), condition_(std::move(condition)) {
  begin(cursor);
}

ChunkReader::Read ChunkReader::next(bool read_ahead) {
  ASSERT_HOLDS(thread_ != nullptr);
  thread_.reset();
  if (failure_) std::rethrow_exception(failure_);
  Read read = std::move(*read_);
  base::pass_step("chunk-read");
  if (read_ahead && read.chunk.more) begin(read.chunk.cursor);
  return read;
}

void ChunkReader::begin(const binlog::ScanCursor& cursor) {
  thread_ = attempt_.scheduler.spawn([this, cursor] {
    try {
      const auto waiting = attempt_.status.blocked(
          "the source to send rows of " + table_->name.text() + " for a snapshot", Status::Holds::aside);
      binlog::Chunk chunk = tables_.read_chunk(table_, condition_, cursor);
      read_ = Read{std::move(chunk), tables_.log_end()};
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

}  // namespace connector
