#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace base {

// One unnamed, sparse file that all spools of a directory share, so that any number of them take one descriptor.
// Any thread may use it, each within its own extents. What waiting may cure, such as a full disk, is an Outage.
class SpillFile {
 public:
  // The file lasts while anybody holds it.
  static std::shared_ptr<SpillFile> in(const std::filesystem::path& directory);

  explicit SpillFile(std::filesystem::path directory);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // The offset of a free extent, whose contents are undefined. A released extent is reused only for the same size.
  uint64_t take(uint64_t size);
  // Gives the extent's room back to the disk, where the file system can.
  void release(uint64_t offset, uint64_t size);

  void write(uint64_t offset, std::string_view bytes) const;
  void zero(uint64_t offset, uint64_t size) const;
  void read(uint64_t offset, char* out, size_t size) const;

 private:
  bool punch(uint64_t offset, uint64_t size) const;

  std::filesystem::path directory_;
  int descriptor_ = -1;
  std::mutex mutex_;
  uint64_t end_ = 0;
  std::map<uint64_t, std::vector<uint64_t>> released_;  // by size
};

}  // namespace base
