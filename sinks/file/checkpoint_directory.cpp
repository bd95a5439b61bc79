#include "sinks/file/checkpoint_directory.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>

#include "base/interrupt.h"
#include "sinks/lost.h"

namespace sinks {
namespace {

namespace fs = std::filesystem;

// The numbers of a head's Record.
enum Field { sequence, owner, length, tail_checksum, attachments, attachment_checksum, field_count };

void replace(const fs::path& path, std::string_view bytes) { replace_file(path, path.parent_path() / "draft", bytes); }

void overwrite(const fs::path& path, std::string_view bytes) {
  File file(path, O_WRONLY);
  file.write(bytes);
  file.sync();
}

}  // namespace

fs::path CheckpointDirectory::head_path(uint64_t sequence) const {
  return path_ / fmt::format("head-{}", sequence % 2);
}

fs::path CheckpointDirectory::attachment_path(uint64_t attachments) const {
  return path_ / fmt::format("attachment-{}", attachments % 2);
}

bool CheckpointDirectory::is_used() const { return is_present(head_path(0)) || is_present(head_path(1)); }

void CheckpointDirectory::acquire(Wait& wait) {
  wait.set_standby(true);
  while (!lock_ || !lock_->is_at_its_path() || !lock_->try_lock()) {
    const bool contended = lock_ && lock_->is_at_its_path();
    if (contended) {
      wait.pause(fmt::format("the lease on {}, which another instance holds", path_.string()));
    } else {
      create_durably(path_);
      lock_.emplace(path_, O_RDONLY | O_DIRECTORY);
    }
  }
}

std::optional<CheckpointDirectory::Contents> CheckpointDirectory::load() {
  verify_lease();
  last_ = {};
  // The next head must outrank one whose attachment is lost.
  if (const auto head = newest_head()) last_.sequence = head->numbers[sequence];
  const auto version = read();
  if (!version) return std::nullopt;
  last_ = *version;
  // A killed instance may have left this head unsynced, and the next write overwrites the only other head.
  File(head_path(last_.sequence), O_WRONLY).sync();
  if (last_.state.checkpoint) leave_started();
  return last_.state;
}

std::optional<CheckpointDirectory::Contents> CheckpointDirectory::peek() const {
  const auto version = read();
  return version ? std::optional(version->state) : std::nullopt;
}

void CheckpointDirectory::verify_lease() const {
  if (!lock_ || !lock_->is_at_its_path())
    throw base::Outage(fmt::format("the lease on {} is not held", path_.string()));
}

void CheckpointDirectory::store(const Contents& state) {
  Version next = last_;
  next.state = state;
  ++next.sequence;
  const auto& before = last_.state.checkpoint;
  if (state.checkpoint && (!before || before->attachment != state.checkpoint->attachment)) {
    replace(attachment_path(++next.attachments), *state.checkpoint->attachment);
    next.attachment_checksum = checksum(*state.checkpoint->attachment);
    base::pass_step("attachment-stored");
  }
  const Record record{{next.sequence, checksum(name_), state.extent.length, state.extent.tail_checksum,
                       next.attachments, next.attachment_checksum},
                      state.checkpoint ? state.checkpoint->head : ""};
  const fs::path path = head_path(next.sequence);
  (is_present(path) ? overwrite : replace)(path, record.encode());
  last_ = std::move(next);
  if (state.checkpoint) leave_started();
}

void CheckpointDirectory::leave_started() {
  if (has_left_started_) return;
  if (!has_started()) {
    File(started_path(), O_WRONLY | O_CREAT).sync();
    sync_entry(started_path());
  }
  has_left_started_ = true;
}

void CheckpointDirectory::forget_started() {
  if (has_started() && std::remove(started_path().c_str()) != 0) fail_with_errno("remove", started_path());
  has_left_started_ = false;
}

std::optional<Record> CheckpointDirectory::newest_head() const {
  std::optional<Record> newest;
  for (const auto& path : {head_path(0), head_path(1)}) {
    if (!is_present(path)) continue;
    auto record = Record::decode(File(path, O_RDONLY).read_all(), field_count);
    if (record && (!newest || record->numbers[sequence] > newest->numbers[sequence])) newest = std::move(record);
  }
  return newest;
}

std::optional<CheckpointDirectory::Version> CheckpointDirectory::read_newest() const {
  auto newest = newest_head();
  if (!newest) return std::nullopt;
  const auto& numbers = newest->numbers;
  if (numbers[owner] != checksum(name_)) {
    throw base::Fault(fmt::format("the checkpoint in {} belongs to another name than \"{}\"", path_.string(), name_),
                      "set `name` back to what it was, or give this name a file of its own");
  }
  Version version{{std::nullopt, {numbers[length], numbers[tail_checksum]}},
                  numbers[sequence],
                  numbers[attachments],
                  numbers[attachment_checksum]};
  if (version.attachments == 0) return version;
  const fs::path path = attachment_path(version.attachments);
  if (!is_present(path)) return std::nullopt;
  auto attachment = std::make_shared<const std::string>(File(path, O_RDONLY).read_all());
  if (checksum(*attachment) != version.attachment_checksum) return std::nullopt;
  version.state.checkpoint = State{std::move(newest->text), std::move(attachment)};
  return version;
}

std::optional<CheckpointDirectory::Version> CheckpointDirectory::read() const {
  if (!is_used()) return std::nullopt;
  // A reader without the lease can be overtaken by its holder.
  constexpr int kAttempts = 10;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (auto version = read_newest()) return version;
  }
  throw Lost(fmt::format("the checkpoint in {} is damaged", path_.string()), "restore that directory from a backup");
}

}  // namespace sinks
