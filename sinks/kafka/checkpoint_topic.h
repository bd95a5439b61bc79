#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "sinks/driver.h"
#include "sinks/kafka/admin.h"
#include "sinks/kafka/producer.h"

namespace sinks::kafka {

// The checkpoint in its compacted topic: the head under the key `checkpoint`, and the attachment in chunks under
// `attachment/CHECKSUM/OFFSET`. Written in the order attachment, head, sweep, the topic is whole after every record.
class CheckpointTopic {
 public:
  // Borrows the options.
  explicit CheckpointTopic(const Options& options);

  const std::string& name() const { return name_; }

  // Throws Fault if the topic was deleted, or is not compacted.
  bool exists(Admin& admin) const;
  void create(Admin& admin) const;

  // The last committed checkpoint, past any open transaction. Call it after fencing, and before writing.
  std::optional<State> load(Wait& wait);
  // The last committed checkpoint that can be read now.
  std::optional<State> peek(Wait& wait) const;

  // Whether this checkpoint needs `write_attachment` and `sweep`.
  bool changes_attachment(const State& checkpoint) const { return checkpoint.attachment != attachment_; }
  void write_attachment(const State& checkpoint, Producer& producer, Wait& wait);
  void write_head(const State& checkpoint, Producer& producer, Wait& wait) const;
  // Deletes the chunks of earlier attachments.
  void sweep(Producer& producer, Wait& wait);
  // From now on, a topic without a checkpoint has lost it.
  void note_stored() { was_stored_ = true; }

 private:
  struct Contents;

  Contents read(bool past_open_transactions, Wait& wait) const;
  std::optional<State> assemble(const Contents& contents) const;
  void write(Producer& producer, std::string_view key, Payload value, Wait& wait) const;
  [[noreturn]] void fail_as_lost(std::string_view how) const;

  const Options& options_;
  std::string name_;
  bool was_stored_ = false;
  std::shared_ptr<const std::string> attachment_;  // the one that heads refer to
  uint64_t attachment_checksum_ = 0;
  std::set<std::string> chunk_keys_;  // all that are in the topic
};

}  // namespace sinks::kafka
