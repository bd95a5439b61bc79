#pragma once

#include <functional>

#include "tests/server/common.h"

namespace support {

enum class SinkKind { kafka_exactly_once, kafka_at_least_once, rabbitmq, file };

// For the name of a test.
std::string sink_name(const testing::TestParamInfo<SinkKind>& test);

// A server ends with the thread that starts it, so a test with threads of its own calls this first.
void start_shared_broker(SinkKind kind);

// One new topic on a sink of any kind, which keeps all its messages in one order. For one thread.
class Outlet {
 public:
  // The limit that both brokers have here for a message's headers, and a size that is over it.
  static constexpr const char* kLimit = "131072";
  static constexpr size_t kOversizedBytes = 140'000;

  explicit Outlet(SinkKind kind);

  const std::string& topic() const { return topic_; }
  Config config(const Shop& shop, std::string rules) const;
  // An [[event]] to topic(). `keys` are its further lines.
  std::string event(const Shop& shop, std::string_view type, std::string_view table, std::string_view keys) const;

  // All that a consumer has been able to read so far. On every sink, the headers `id` and `type` have those names.
  Messages read();
  // Waits until `count` different ids have come. If they never do it returns what there is, for the test to compare.
  Messages read(size_t count);
  // The same, without the repeats that this sink may make after a crash. It fails the test if one differs from its
  // first.
  Messages first_copies(size_t count);

 private:
  SinkKind kind_;
  std::string topic_ = unique_name("outlet");
  TempDir dir_;
  Messages taken_;
};

// Like ==, but says where two long sequences part.
testing::AssertionResult same_sequence(const Strings& actual, const Strings& expected);

Messages only(Messages messages, const std::function<bool(const Message&)>& wanted);

}  // namespace support
