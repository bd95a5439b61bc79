#include "base/spool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/spill_file.h"

namespace base {
namespace {

// Once there is a file, appends are gathered to this size.
constexpr size_t kWriteSize = size_t{256} << 10;

// Each extent is twice the last, so that small spools waste little and large ones have few.
constexpr uint64_t kFirstExtent = 4096;
uint64_t extent_size(size_t index) { return kFirstExtent << index; }
uint64_t extent_start(size_t index) { return extent_size(index) - kFirstExtent; }

// Calls `visit` with each piece of a range: its offset in the file, its offset in the range, and its size.
template <typename Visit>
void for_each_piece(const std::vector<uint64_t>& extents, uint64_t offset, uint64_t size, const Visit& visit) {
  for (uint64_t done = 0; done < size;) {
    const size_t index = std::bit_width(((offset + done) / kFirstExtent) + 1) - 1;
    const uint64_t within = offset + done - extent_start(index);
    const uint64_t count = std::min(size - done, extent_size(index) - within);
    visit(extents.at(index) + within, done, count);
    done += count;
  }
}

}  // namespace

Spool::Spool(Spool&& other) noexcept { *this = std::move(other); }

Spool& Spool::operator=(Spool&& other) noexcept {
  std::swap(directory_, other.directory_);
  std::swap(file_, other.file_);
  std::swap(extents_, other.extents_);
  std::swap(stored_, other.stored_);
  std::swap(tail_, other.tail_);
  return *this;
}

Spool::~Spool() { shrink_to(0); }

void Spool::append(std::string_view bytes) {
  const size_t limit = file_ ? kWriteSize : kMemoryLimit;
  if (tail_.size() + bytes.size() <= limit) {
    tail_ += bytes;
    return;
  }
  store(stored_, tail_);
  store(size(), bytes);
  stored_ = size() + bytes.size();
  tail_.clear();
}

void Spool::resize(uint64_t size) {
  if (size < stored_) {
    tail_.clear();
    shrink_to(size);
  } else if (size - stored_ <= kMemoryLimit) {
    tail_.resize(size - stored_);
  } else {
    spill();
    grow_to(size);
    for_each_piece(extents_, stored_, size - stored_,
                   [&](uint64_t at, uint64_t /*done*/, uint64_t count) { file_->zero(at, count); });
    stored_ = size;
  }
}

void Spool::write(uint64_t offset, std::string_view bytes) {
  const size_t in_file = offset < stored_ ? std::min<uint64_t>(bytes.size(), stored_ - offset) : 0;
  if (in_file > 0) store(offset, bytes.substr(0, in_file));
  if (in_file < bytes.size()) bytes.copy(tail_.data() + (offset + in_file - stored_), bytes.size(), in_file);
}

std::string_view Spool::read(uint64_t offset, size_t count, std::string& buffer) const {
  if (offset >= stored_) return std::string_view(tail_).substr(offset - stored_, count);
  buffer.resize(std::min<uint64_t>(count, stored_ - offset));
  for_each_piece(extents_, offset, buffer.size(),
                 [&](uint64_t at, uint64_t done, uint64_t size) { file_->read(at, buffer.data() + done, size); });
  return buffer.append(tail_, 0, count - buffer.size());
}

void Spool::spill() {
  store(stored_, tail_);
  stored_ = size();
  std::string().swap(tail_);
}

void Spool::store(uint64_t offset, std::string_view bytes) {
  grow_to(offset + bytes.size());
  for_each_piece(extents_, offset, bytes.size(),
                 [&](uint64_t at, uint64_t done, uint64_t count) { file_->write(at, bytes.substr(done, count)); });
}

void Spool::grow_to(uint64_t size) {
  while (extent_start(extents_.size()) < size) {
    if (!file_) file_ = SpillFile::in(directory_);
    extents_.push_back(file_->take(extent_size(extents_.size())));
  }
}

void Spool::shrink_to(uint64_t size) {
  for (; !extents_.empty() && extent_start(extents_.size() - 1) >= size; extents_.pop_back()) {
    file_->release(extents_.back(), extent_size(extents_.size() - 1));
  }
  if (extents_.empty()) file_.reset();
  stored_ = size;
}

}  // namespace base
