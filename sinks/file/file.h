#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace sinks {

// Throws the Outage (a full disk) or the Fault that `errno` stands for.
[[noreturn]] void fail_with_errno(std::string_view action, const std::filesystem::path& path);

// False only if it is certain that nothing is there.
bool is_present(const std::filesystem::path& path);

// Throws unless `path` could be written, or made along with its directories.
void require_writable(const std::filesystem::path& path);

// Makes the creation or renaming of `path` durable.
void sync_entry(const std::filesystem::path& path);

// Creates a missing directory and its parents.
void create_durably(const std::filesystem::path& directory);

// The file appears whole or not at all, by way of `draft`.
void replace_file(const std::filesystem::path& path, const std::filesystem::path& draft, std::string_view bytes);

// Owns an open file or directory.
class File {
 public:
  File(std::filesystem::path path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  uint64_t size() const;
  // Fewer bytes at the end of the file.
  std::string read(uint64_t offset, size_t count) const;
  std::string read_all() const { return read(0, size()); }
  void write(std::string_view bytes);
  void truncate(uint64_t size);
  void sync();
  // The lock lasts until the file is closed.
  bool try_lock();
  // False once it has been moved, replaced or removed.
  bool is_at_its_path() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace sinks
