#include "base/spill_file.h"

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

[[noreturn]] void fail(const std::filesystem::path& directory) {
  const int error = errno;
  const std::string cause = fmt::format("cannot spill a large transaction to {}: {}", directory.string(),
                                        std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) throw Outage("room on the disk: " + cause);
  if (error == EMFILE || error == ENFILE || error == ENOMEM) throw Outage("the system's resources: " + cause);
  throw Fault(cause, "set state_dir to a directory that this user may write, with room for the largest transaction");
}

}  // namespace

std::shared_ptr<SpillFile> SpillFile::in(const std::filesystem::path& directory) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::weak_ptr<SpillFile>> files;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<SpillFile> file = files[directory].lock();
  if (!file) files[directory] = file = std::make_shared<SpillFile>(directory);
  return file;
}

SpillFile::SpillFile(std::filesystem::path directory) : directory_(std::move(directory)) {
  std::string name = directory_ / "aftercommit-spill-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(directory_);
  unlink(name.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

uint64_t SpillFile::take(uint64_t size) {
  const std::scoped_lock lock(mutex_);
  std::vector<uint64_t>& released = released_[size];
  if (released.empty()) return std::exchange(end_, end_ + size);
  const uint64_t offset = released.back();
  released.pop_back();
  return offset;
}

void SpillFile::release(uint64_t offset, uint64_t size) {
  punch(offset, size);
  const std::scoped_lock lock(mutex_);
  released_[size].push_back(offset);
}

void SpillFile::write(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) fail(directory_);
    bytes.remove_prefix(written);
    offset += written;
  }
}

void SpillFile::zero(uint64_t offset, uint64_t size) const {
  if (punch(offset, size)) return;
  const std::string zeros(size_t{64} << 10, '\0');
  for (uint64_t done = 0; done < size; done += zeros.size()) {
    write(offset + done, std::string_view(zeros).substr(0, size - done));
  }
}

void SpillFile::read(uint64_t offset, char* out, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
    if (got < 0) fail(directory_);
    // A hole does not lengthen the file.
    if (got == 0) return std::fill(out + done, out + size, '\0');
    done += got;
  }
}

bool SpillFile::punch(uint64_t offset, uint64_t size) const {
  return fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                   static_cast<off_t>(size)) == 0;
}

}  // namespace base
