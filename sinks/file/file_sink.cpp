#include "sinks/file/file_sink.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "sinks/file/lines.h"
#include "sinks/lost.h"
#include "sinks/record.h"

namespace sinks {
namespace {

namespace fs = std::filesystem;

// The checksum of the last bytes tells the file from another that was put in its place.
CheckpointDirectory::Extent extent_of(const File& file, uint64_t length) {
  const uint64_t tail = std::min<uint64_t>(length, 1024);
  return {length, checksum(file.read(length - tail, tail))};
}

bool holds_messages(const File& file) {
  constexpr size_t kStep = size_t{1} << 20;
  if (file.read(0, kLineStart.size()) == kLineStart) return true;
  const std::string needle = fmt::format("\n{}", kLineStart);
  for (uint64_t offset = 0; offset < file.size(); offset += kStep) {
    if (file.read(offset, kStep + needle.size()).find(needle) != std::string::npos) return true;
  }
  return false;
}

// Without an unfinished last line, if that is one of ours.
uint64_t length_of_whole_lines(const File& file) {
  constexpr uint64_t kStep = uint64_t{1} << 20;
  uint64_t start = file.size();
  while (start > 0) {
    const uint64_t count = std::min(start, kStep);
    start -= count;
    if (const size_t newline = file.read(start, count).rfind('\n'); newline != std::string::npos) {
      start += newline + 1;
      break;
    }
  }
  return kLineStart.starts_with(file.read(start, kLineStart.size())) ? start : file.size();
}

void require_regular(const fs::path& path) {
  if (!is_present(path) || fs::is_regular_file(path)) return;
  throw base::Fault(fmt::format("{} is not a regular file", path.string()),
                    "name a file, or use stdout: and redirect it");
}

}  // namespace

FileSink::FileSink(const Options& options)
    : path_(options.address), directory_(checkpoint_path(options), options.name) {}

void FileSink::acquire(const std::stop_token& stop, const WaitObserver& waiting) {
  require_regular(path_);
  Wait wait(stop, waiting);
  directory_.acquire(wait);
}

std::optional<State> FileSink::load(const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
  std::optional<Contents> state;
  bool is_lost = false;
  try {
    state = directory_.load();
    verified(state);
  } catch (const Lost& loss) {
    if (!accepts_loss_) throw;
    spdlog::warn("{}", loss.what());
    is_lost = true;
  }
  // With both the file and its checkpoint gone, this is a new destination.
  if (!state && !is_lost) directory_.forget_started();
  open();
  recorded_ = state || is_lost;
  length_ = is_lost ? length_of_whole_lines(*file_) : state ? state->extent.length : file_->size();
  if (file_->size() > length_) file_->truncate(length_);
  return state ? state->checkpoint : std::nullopt;
}

std::optional<State> FileSink::peek(const std::stop_token& /*stop*/) {
  require_regular(path_);
  return verified(directory_.peek());
}

std::vector<Refusal> FileSink::admit(const Batch& /*batch*/, const std::stop_token& /*stop*/,
                                     const WaitObserver& /*waiting*/) {
  return {};
}

void FileSink::write(const Batch& batch, const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
  require_untouched();
  // Without this, a crash before the first checkpoint would look like the loss of one.
  if (!recorded_ && !batch.empty()) directory_.store({std::nullopt, extent_of(*file_, length_)});
  append(batch);
  length_ = file_->size();
}

void FileSink::store(const State& state, const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
  require_untouched();
  directory_.store({state, extent_of(*file_, length_)});
  recorded_ = true;
}

void FileSink::require_untouched() {
  verify_lease();
  if (file_->is_at_its_path() && file_->size() == length_) return;
  throw base::Outage(fmt::format("{} has changed since the last commit", path_.string()));
}

void FileSink::send(const Batch& batch, const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
  if (directory_.is_used()) {
    throw base::Fault(
        fmt::format("{} belongs to the checkpoint in {}, which would cut off lines that it did not commit",
                    path_.string(), directory_.path().string()),
        "send to another file");
  }
  require_regular(path_);
  if (!file_) open();
  append(batch);
}

void FileSink::probe(const std::set<std::string>& /*exchanges*/, const std::stop_token& /*stop*/) {
  require_writable(path_);
  require_writable(directory_.path());
}

void FileSink::verify_lease() { directory_.verify_lease(); }

std::optional<State> FileSink::verified(const std::optional<Contents>& state) const {
  std::optional<File> file;
  if (is_present(path_)) file.emplace(path_, O_RDONLY);
  const std::string store = directory_.path().string();
  if (!state) {
    // The holder may have stored its first checkpoint just now.
    if (!file || !(directory_.has_started() || holds_messages(*file)) || directory_.is_used()) return std::nullopt;
    throw Lost(fmt::format("{} has been written to, but its checkpoint {} is lost", path_.string(), store),
               "put the checkpoint back; or move the file away, to begin at source.start");
  }
  const auto [length, tail_checksum] = state->extent;
  const uint64_t size = file ? file->size() : 0;
  const auto fix = fmt::format("put the file back; or move it and {} away, to begin at source.start", store);
  if (size < length) {
    throw Lost(fmt::format("{} is shorter than its checkpoint records: {} bytes of {}", path_.string(), size, length),
               fix);
  }
  if (file && extent_of(*file, length).tail_checksum != tail_checksum) {
    throw Lost(fmt::format("{} is not the file that its checkpoint records", path_.string()), fix);
  }
  return state->checkpoint;
}

void FileSink::open() {
  file_.emplace(path_, O_RDWR | O_CREAT | O_APPEND);
  sync_entry(path_);
}

void FileSink::append(const Batch& batch) {
  if (batch.empty()) return;
  if (const uint64_t size = file_->size(); size > 0 && file_->read(size - 1, 1) != "\n") file_->write("\n");
  write_lines(batch, [&](std::string_view lines) { file_->write(lines); });
  file_->sync();
}

}  // namespace sinks
