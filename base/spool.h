#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace base {

class SpillFile;

// Bytes that stay in memory while they are few, and move to the SpillFile of `directory` when they grow.
// Nothing in it survives the process. One thread. A full disk is an Outage.
class Spool {
 public:
  static constexpr size_t kMemoryLimit = size_t{4} << 20;

  explicit Spool(std::filesystem::path directory) : directory_(std::move(directory)) {}
  Spool(Spool&& other) noexcept;
  Spool& operator=(Spool&& other) noexcept;
  ~Spool();

  uint64_t size() const { return stored_ + tail_.size(); }
  size_t memory() const { return tail_.capacity(); }

  void append(std::string_view bytes);
  // Cuts it short, or extends it with zeros.
  void resize(uint64_t size);
  // Overwrites bytes that exist.
  void write(uint64_t offset, std::string_view bytes);
  // The view borrows from the spool or from `buffer`, until either changes.
  std::string_view read(uint64_t offset, size_t count, std::string& buffer) const;
  // Moves all bytes to the file, and frees their memory.
  void spill();

 private:
  void store(uint64_t offset, std::string_view bytes);
  void grow_to(uint64_t size);
  void shrink_to(uint64_t size);

  std::filesystem::path directory_;
  std::shared_ptr<SpillFile> file_;  // null while it has no extents
  std::vector<uint64_t> extents_;
  uint64_t stored_ = 0;  // the bytes in the file; `tail_` follows them
  std::string tail_;
};

}  // namespace base
