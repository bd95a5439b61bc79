#pragma once

#include <filesystem>
#include <optional>

#include "sinks/file/checkpoint_directory.h"
#include "sinks/file/file.h"
#include "sinks/sink.h"

namespace sinks {

// Appends lines to a file, each exactly once: the checkpoint, in PATH.checkpoint, records how much of the file is
// committed, and `acquire` cuts off the rest.
class FileSink final : public Sink {
 public:
  explicit FileSink(const Options& options);

  std::optional<State> acquire(const std::stop_token& stop, const WaitObserver& standing_by) override;
  std::optional<State> peek(const std::stop_token& stop) override;
  void commit(const Batch& batch, const State& checkpoint, const std::stop_token& stop,
              const WaitObserver& waiting) override;
  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override;
  void verify_lease() override;

 private:
  using Contents = CheckpointDirectory::Contents;

  std::optional<State> verified(const std::optional<Contents>& state) const;
  void open();
  void append(const Batch& batch);

  std::filesystem::path path_;
  CheckpointDirectory directory_;
  std::optional<File> file_;
  uint64_t committed_ = 0;  // the file's length
  bool recorded_ = false;   // whether the directory knows that length
};

}  // namespace sinks
