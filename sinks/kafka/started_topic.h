#pragma once

#include <string>

#include "sinks/kafka/admin.h"

namespace sinks::kafka {

// The empty topic which shows that a name has had a checkpoint. The lease's group cannot show that for long: its
// offsets go with their topic, and Kafka drops an empty group within minutes.
class StartedTopic {
 public:
  explicit StartedTopic(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  // False also if this user may not ask.
  bool exists(Admin& admin) const;
  // Creates it unless it exists. If Kafka forbids that, it warns once and returns false.
  bool leave(Admin& admin);

 private:
  std::string name_;
  bool has_warned_ = false;
};

}  // namespace sinks::kafka
