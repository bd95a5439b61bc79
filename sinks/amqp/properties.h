#pragma once

#include <amqp.h>

#include <optional>
#include <string>
#include <vector>

#include "sinks/batch.h"

namespace sinks::amqp {

// The AMQP properties of a message. They borrow from it, and from this object until its next call.
class Properties {
 public:
  const amqp_basic_properties_t& of(const Message& message);

  // What keeps AMQP from carrying the message, as in "it has ...". Empty if nothing does.
  std::optional<std::string> misfit(const Message& message, size_t frame_bytes);

 private:
  amqp_basic_properties_t properties_{};
  std::vector<amqp_table_entry_t> fields_;
};

}  // namespace sinks::amqp
