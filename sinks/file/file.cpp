#include "sinks/file/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "sinks/denied.h"
#include "sinks/pipe_closed.h"

namespace sinks {

void fail_with_errno(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  const auto cause = fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) throw base::Outage(cause);
  if (error == EPIPE) throw PipeClosed(cause, "keep the program that reads it running");
  if (error == EBADF || error == EFBIG) throw base::Fault(cause, "send the messages somewhere else");
  throw Denied(Denied::What::connection, cause,
               "check that its directory exists, and that this user may read and write there");
}

void require_writable(const std::filesystem::path& path) {
  std::filesystem::path nearest = std::filesystem::absolute(path);
  while (!is_present(nearest)) nearest = nearest.parent_path();
  if (access(nearest.c_str(), W_OK) != 0) fail_with_errno("write to", nearest);
}

bool is_present(const std::filesystem::path& path) {
  if (access(path.c_str(), F_OK) == 0) return true;
  if (errno != ENOENT) fail_with_errno("look for", path);
  return false;
}

void sync_entry(const std::filesystem::path& path) {
  File(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

void create_durably(const std::filesystem::path& directory) {
  if (is_present(directory)) return;
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  errno = error.value();
  if (error) fail_with_errno("create", directory);
  sync_entry(directory);
}

void replace_file(const std::filesystem::path& path, const std::filesystem::path& draft, std::string_view bytes) {
  File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(bytes);
  file.sync();
  if (std::rename(draft.c_str(), path.c_str()) != 0) fail_with_errno("create", path);
  sync_entry(path);
}

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_with_errno("open", path_);
}

File::~File() { close(descriptor_); }

uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_with_errno("measure", path_);
  return status.st_size;
}

std::string File::read(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t got = pread(descriptor_, bytes.data() + done, count - done, static_cast<off_t>(offset + done));
    if (got < 0) fail_with_errno("read", path_);
    if (got == 0) bytes.resize(done);
    done += got;
  }
  return bytes;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail_with_errno("write to", path_);
    bytes.remove_prefix(written);
  }
}

void File::truncate(uint64_t size) {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_with_errno("truncate", path_);
}

void File::sync() {
  if (fdatasync(descriptor_) != 0) fail_with_errno("sync", path_);
}

bool File::try_lock() {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail_with_errno("lock", path_);
  return false;
}

bool File::is_at_its_path() const {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

}  // namespace sinks
