#include "binlog/wire/payload.h"

#include <zstd.h>

#include <algorithm>

#include "binlog/wire/bytes.h"
#include "binlog/wire/event.h"

namespace binlog {

PayloadReader::PayloadReader() : context_(nullptr, ZSTD_freeDCtx) {}

void PayloadReader::open(std::string_view body) {
  constexpr uint64_t kCompressionField = 2;
  constexpr uint64_t kZstd = 0;
  constexpr uint64_t kNone = 255;
  ByteReader in(body);
  uint64_t compression = kNone;
  for (uint64_t field = in.packed(); field != 0; field = in.packed()) {
    const std::string_view value = in.packed_bytes();
    if (field == kCompressionField) compression = ByteReader(value).packed();
  }
  if (compression != kZstd && compression != kNone) throw Malformed("a transaction has an unknown kind of compression");
  compressed_ = compression == kZstd;
  input_ = in.rest();
  if (!context_) context_.reset(ZSTD_createDCtx());
  ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
}

std::string_view PayloadReader::next() {
  constexpr size_t kSizeOffset = 9;
  constexpr size_t kLargestEvent = size_t{1} << 30;  // the most that the protocol carries
  event_.clear();
  fill(kEventHeaderSize);
  if (event_.empty()) return {};
  ByteReader header(event_);
  header.skip(kSizeOffset);
  const size_t size = header.u32();
  if (size > kLargestEvent) throw Malformed("an event in a compressed transaction is larger than 1 GiB");
  fill(size);
  return event_;
}

void PayloadReader::fill(size_t size) {
  // In steps, so that a false size costs no more memory than the bytes that are there.
  constexpr size_t kStep = size_t{1} << 20;
  for (bool moved = true; moved && event_.size() < size;) {
    const size_t had = event_.size();
    event_.resize(std::min(size, had + kStep));
    ZSTD_outBuffer out{event_.data(), event_.size(), had};
    ZSTD_inBuffer in{input_.data(), input_.size(), 0};
    if (!compressed_) {
      in.pos = input_.copy(event_.data() + had, event_.size() - had);
      out.pos += in.pos;
    } else if (ZSTD_isError(ZSTD_decompressStream(context_.get(), &out, &in)) != 0) {
      throw Malformed("a compressed transaction cannot be decompressed");
    }
    input_.remove_prefix(in.pos);
    event_.resize(out.pos);
    moved = in.pos > 0 || out.pos > had;
  }
}

}  // namespace binlog
