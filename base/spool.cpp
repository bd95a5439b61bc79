#include "base/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace base {
namespace {

// Once there is a file, appends are gathered to this size.
constexpr size_t kWriteSize = size_t{256} << 10;

[[noreturn]] void fail(const std::filesystem::path& directory) {
  const int error = errno;
  const std::string cause = fmt::format("cannot spill a large transaction to {}: {}", directory.string(),
                                        std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) throw Outage("room on the disk: " + cause);
  throw Fault(cause, "set state_dir to a directory that this user may write, with room for the largest transaction");
}

}  // namespace

Spool::Spool(Spool&& other) noexcept { *this = std::move(other); }

Spool& Spool::operator=(Spool&& other) noexcept {
  std::swap(directory_, other.directory_);
  std::swap(file_, other.file_);
  std::swap(stored_, other.stored_);
  std::swap(tail_, other.tail_);
  return *this;
}

Spool::~Spool() {
  if (file_ >= 0) close(file_);
}

void Spool::append(std::string_view bytes) {
  const size_t limit = file_ < 0 ? kMemoryLimit : kWriteSize;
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
  if (size == 0 && file_ >= 0) {
    close(std::exchange(file_, -1));
    stored_ = 0;
  }
  if (size >= stored_ && size - stored_ <= kMemoryLimit) {
    tail_.resize(size - stored_);
    return;
  }
  spill();
  if (ftruncate(file_, static_cast<off_t>(size)) != 0) fail(directory_);
  stored_ = size;
}

void Spool::write(uint64_t offset, std::string_view bytes) {
  const size_t in_file = offset < stored_ ? std::min<uint64_t>(bytes.size(), stored_ - offset) : 0;
  if (in_file > 0) store(offset, bytes.substr(0, in_file));
  if (in_file < bytes.size()) bytes.copy(tail_.data() + (offset + in_file - stored_), bytes.size(), in_file);
}

std::string_view Spool::read(uint64_t offset, size_t count, std::string& buffer) const {
  if (offset >= stored_) return std::string_view(tail_).substr(offset - stored_, count);
  buffer.resize(std::min<uint64_t>(count, stored_ - offset));
  for (size_t done = 0; done < buffer.size();) {
    const ssize_t got = pread(file_, buffer.data() + done, buffer.size() - done, static_cast<off_t>(offset + done));
    if (got <= 0) fail(directory_);
    done += got;
  }
  return buffer.append(tail_, 0, count - buffer.size());
}

void Spool::spill() {
  store(stored_, tail_);
  stored_ = size();
  std::string().swap(tail_);
}

void Spool::store(uint64_t offset, std::string_view bytes) {
  if (file_ < 0) {
    std::string name = directory_ / "aftercommit-spill-XXXXXX";
    file_ = mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) fail(directory_);
    unlink(name.c_str());
  }
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) fail(directory_);
    bytes.remove_prefix(written);
    offset += written;
  }
}

}  // namespace base
