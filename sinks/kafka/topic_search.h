#pragma once

#include "sinks/finder.h"
#include "sinks/kafka/reader.h"

namespace sinks::kafka {

// Reads all partitions of a topic from a time on, until it meets the header `id`.
class TopicSearch final : public Finder {
 public:
  explicit TopicSearch(const Options& options) : client_(RD_KAFKA_CONSUMER, options, reader_settings()) {}

  std::optional<Found> find(const std::string& topic, std::string_view id, base::Instant since,
                            const std::stop_token& stop) override;

 private:
  Client client_;
};

}  // namespace sinks::kafka
