#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "sinks/file/file.h"
#include "sinks/record.h"
#include "sinks/sink.h"
#include "sinks/wait.h"

namespace sinks {

// A name's checkpoint and lease in a directory of their own. Heads alternate between two files, and so do attachments.
// A write therefore costs one sync, and a torn one leaves the checkpoint before it whole. Beside X.checkpoint, the
// empty file X.started shows that there has been a checkpoint.
class CheckpointDirectory {
 public:
  // The committed part of an output file.
  struct Extent {
    uint64_t length = 0;
    uint64_t tail_checksum = 0;
  };

  struct Contents {
    std::optional<State> checkpoint;  // empty: only the extent from before the first commit is known
    Extent extent;
  };

  CheckpointDirectory(std::filesystem::path path, std::string name) : path_(std::move(path)), name_(std::move(name)) {}

  const std::filesystem::path& path() const { return path_; }
  // Whether anything was ever stored.
  bool is_used() const;
  std::filesystem::path started_path() const { return std::filesystem::path(path_).replace_extension(".started"); }
  bool has_started() const { return is_present(started_path()); }
  void forget_started();

  // Waits for the lease, which lasts as long as this object.
  void acquire(Wait& wait);
  // Needs the lease. Both throw Lost, after which `store` still works.
  std::optional<Contents> load();
  std::optional<Contents> peek() const;
  // Durable on return. Needs the lease.
  void store(const Contents& state);
  void verify_lease() const;

 private:
  struct Version {
    Contents state;
    uint64_t sequence = 0;
    uint64_t attachments = 0;  // how many were ever written
    uint64_t attachment_checksum = 0;
  };

  std::filesystem::path head_path(uint64_t sequence) const;
  std::filesystem::path attachment_path(uint64_t attachments) const;
  std::optional<Record> newest_head() const;
  std::optional<Version> read_newest() const;
  std::optional<Version> read() const;
  void leave_started();

  std::filesystem::path path_;
  std::string name_;
  std::optional<File> lock_;
  Version last_;
  bool has_left_started_ = false;
};

}  // namespace sinks
