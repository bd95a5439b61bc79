#pragma once

#include <filesystem>
#include <optional>

#include "sinks/driver.h"
#include "sinks/file/checkpoint_directory.h"
#include "sinks/file/file.h"

namespace sinks {

// Appends lines to a file, each exactly once: the checkpoint, in PATH.checkpoint, records how much of the file is
// committed, and `load` cuts off the rest.
class FileSink final : public Sink {
 public:
  explicit FileSink(const Options& options);

  static std::filesystem::path checkpoint_path(const Options& options) { return options.address + ".checkpoint"; }

  void acquire(const std::stop_token& stop, const WaitObserver& waiting) override;
  void verify_lease() override;

  std::vector<Refusal> admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override;

  std::optional<State> load(const std::stop_token& stop, const WaitObserver& waiting) override;
  void accept_loss() override { accepts_loss_ = true; }
  std::optional<State> peek(const std::stop_token& stop) override;
  void store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) override;

 private:
  using Contents = CheckpointDirectory::Contents;

  std::optional<State> verified(const std::optional<Contents>& state) const;
  void require_untouched();
  void open();
  void append(const Batch& batch);

  std::filesystem::path path_;
  CheckpointDirectory directory_;
  std::optional<File> file_;
  uint64_t length_ = 0;    // of the file, as this sink has left it
  bool recorded_ = false;  // whether the directory has a length at all
  bool accepts_loss_ = false;
};

}  // namespace sinks
