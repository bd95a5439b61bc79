#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace base {

// Bytes that stay in memory while they are few, and move to an unnamed file in `directory` when they grow.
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
  // Gives up its memory now.
  void spill();

 private:
  void store(uint64_t offset, std::string_view bytes);

  std::filesystem::path directory_;
  int file_ = -1;
  uint64_t stored_ = 0;  // the bytes in the file; `tail_` follows them
  std::string tail_;
};

}  // namespace base
