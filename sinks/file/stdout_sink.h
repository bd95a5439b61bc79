#pragma once

#include <optional>
#include <string_view>

#include "sinks/driver.h"
#include "sinks/file/checkpoint_directory.h"
#include "sinks/wait.h"

namespace sinks {

// Prints lines, at least once. The checkpoint is in STATE_DIR/NAME.checkpoint or, without a state_dir, in memory.
// It makes the process ignore SIGPIPE.
class StdoutSink final : public Sink {
 public:
  // Borrows the descriptor.
  StdoutSink(const Options& options, int descriptor);

  // Empty without a state_dir.
  static std::filesystem::path checkpoint_path(const Options& options) {
    return options.state_dir.empty() ? options.state_dir : options.state_dir / (options.name + ".checkpoint");
  }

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
  std::optional<State> verified(const std::optional<CheckpointDirectory::Contents>& state) const;
  void print(std::string_view bytes, Wait& wait) const;

  int descriptor_;
  std::optional<CheckpointDirectory> directory_;
  std::optional<State> remembered_;
  bool accepts_loss_ = false;
};

}  // namespace sinks
