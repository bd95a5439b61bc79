#include "sinks/file/stdout_sink.h"

#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>

#include "sinks/file/lines.h"
#include "sinks/lost.h"

namespace sinks {
namespace {

// Whether a reader can hold a write up.
bool can_block(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 &&
         (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(descriptor) != 0);
}

bool becomes_writable(int descriptor, int timeout_ms) {
  pollfd request{descriptor, POLLOUT, 0};
  return poll(&request, 1, timeout_ms) > 0;
}

}  // namespace

StdoutSink::StdoutSink(const Options& options, int descriptor) : descriptor_(descriptor) {
  std::signal(SIGPIPE, SIG_IGN);
  if (!options.state_dir.empty()) directory_.emplace(checkpoint_path(options), options.name);
}

void StdoutSink::acquire(const std::stop_token& stop, const WaitObserver& waiting) {
  Wait wait(stop, waiting);
  if (directory_) directory_->acquire(wait);
}

std::optional<State> StdoutSink::load(const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) try {
  return directory_ ? verified(directory_->load()) : remembered_;
} catch (const Lost& loss) {
  if (!accepts_loss_) throw;
  spdlog::warn("{}", loss.what());
  return std::nullopt;
}

std::optional<State> StdoutSink::peek(const std::stop_token& /*stop*/) {
  return directory_ ? verified(directory_->peek()) : remembered_;
}

std::optional<State> StdoutSink::verified(const std::optional<CheckpointDirectory::Contents>& state) const {
  if (state) return state->checkpoint;
  // The holder may have stored its first checkpoint just now.
  if (!directory_->has_started() || directory_->is_used()) return std::nullopt;
  throw Lost(fmt::format("the checkpoint {} is lost", directory_->path().string()),
             fmt::format("put it back; or remove {}, to begin at source.start", directory_->started_path().string()));
}

std::vector<Refusal> StdoutSink::admit(const Batch& /*batch*/, const std::stop_token& /*stop*/,
                                       const WaitObserver& /*waiting*/) {
  return {};
}

void StdoutSink::write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  verify_lease();
  send(batch, stop, waiting);
}

void StdoutSink::store(const State& state, const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
  verify_lease();
  if (directory_) {
    directory_->store({state, {}});
  } else {
    remembered_ = state;
  }
}

void StdoutSink::send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  Wait wait(stop, waiting);
  write_lines(batch, [&](std::string_view lines) { print(lines, wait); });
}

void StdoutSink::probe(const std::set<std::string>& /*exchanges*/, const std::stop_token& /*stop*/) {
  if (directory_) require_writable(directory_->path());
}

void StdoutSink::verify_lease() {
  if (directory_) directory_->verify_lease();
}

// O_NONBLOCK would reach every process that shares the descriptor. A writable pipe takes PIPE_BUF bytes without
// blocking.
void StdoutSink::print(std::string_view bytes, Wait& wait) const {
  const bool careful = can_block(descriptor_);
  while (!bytes.empty()) {
    if (careful && !becomes_writable(descriptor_, 0)) {
      wait.tick("the reader of standard output");
      if (!becomes_writable(descriptor_, Wait::kSliceMs)) continue;
    }
    const size_t count = careful ? std::min<size_t>(bytes.size(), PIPE_BUF) : bytes.size();
    const ssize_t written = ::write(descriptor_, bytes.data(), count);
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR && errno != EAGAIN) {
      fail_with_errno("write to", "standard output");
    }
  }
}

}  // namespace sinks
