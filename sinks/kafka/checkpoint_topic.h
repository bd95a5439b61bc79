#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "sinks/driver.h"
#include "sinks/kafka/admin.h"
#include "sinks/kafka/producer.h"
#include "sinks/kafka/started_topic.h"
#include "sinks/lost.h"

namespace sinks::kafka {

// The checkpoint in its compacted topic. Written in the order attachment, head, sweep, the topic is whole after every
// record. A loss is thrown as Lost, and all but `peek` then leave the StartedTopic, since other signs of it fade.
class CheckpointTopic {
 public:
  // Borrows the options.
  explicit CheckpointTopic(const Options& options);

  const std::string& name() const { return name_; }
  void accept_loss() { accepts_loss_ = true; }

  // Creates the topic for a new name. Throws Fault if it is not compacted.
  void prepare(Admin& admin);
  // The last committed checkpoint, past any open transaction. Call it after fencing, and before writing.
  std::optional<State> load(Admin& admin, Wait& wait);
  // The last committed checkpoint that can be read now.
  std::optional<State> peek(Admin& admin, Wait& wait) const;
  // Whether the loss that was accepted would not show any more, until `write_loss` is committed.
  bool hides_loss() const { return hides_loss_; }
  void write_loss(Producer& producer, Wait& wait);

  // Whether this checkpoint needs `write_attachment` and `sweep`.
  bool needs_attachment(const State& checkpoint) const;
  void write_attachment(const State& checkpoint, Producer& producer, Wait& wait);
  void write_head(const State& checkpoint, Producer& producer, Wait& wait);
  // Deletes the chunks of earlier attachments.
  void sweep(Producer& producer, Wait& wait);
  // From now on, a topic without a checkpoint has lost it.
  void note_stored(Admin& admin);

 private:
  bool exists(Admin& admin) const;
  void create(Admin& admin) const;
  bool is_attachment_far_back() const;
  void write(Producer& producer, std::string_view key, Payload value, Wait& wait) const;
  // Throws it, unless it is accepted.
  void note_loss(const Lost& loss, Admin& admin);
  [[noreturn]] void fail_as_lost(std::string_view how) const;

  const Options& options_;
  std::string name_;
  StartedTopic started_;
  bool was_stored_ = false;
  bool accepts_loss_ = false;
  bool has_logged_loss_ = false;
  bool hides_loss_ = false;
  std::shared_ptr<const std::string> attachment_;  // the one that heads refer to
  uint64_t attachment_checksum_ = 0;
  size_t cost_of_heads_ = 0;          // since it was written
  std::set<std::string> chunk_keys_;  // those known to be in the topic
};

}  // namespace sinks::kafka
