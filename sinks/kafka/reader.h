#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "sinks/kafka/client.h"

namespace sinks::kafka {

// For a consumer that `read_topic` is to use.
Settings reader_settings();

// The offsets from `first` up to `end`.
struct Span {
  int64_t first = 0;
  int64_t end = 0;
};

// Hands over the committed records of these partitions, outside any consumer group, until `visit` returns false.
// `task` reads on from "cannot".
void read_topic(Client& client, const std::string& topic, std::map<int32_t, Span> partitions, const std::string& task,
                Wait& wait, const std::function<bool(const rd_kafka_message_t&)>& visit);

inline std::string_view view(const void* bytes, size_t size) { return {static_cast<const char*>(bytes), size}; }

}  // namespace sinks::kafka
