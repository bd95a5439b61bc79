#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tests/benchmark/bench.h"

struct rd_kafka_s;

namespace benchmark {

// A read_committed consumer of a topic of orders. One thread.
class Meter {
 public:
  struct Order {
    int64_t id = 0;
    int64_t appended_ms = 0;  // by the broker's clock
    int32_t partition = 0;
  };

  Meter(const Kafka& kafka, std::string topic);

  // The sum of the partitions' ends, which is about the number of messages.
  int64_t end() const;
  // Fetching begins with the first call. Throws if there is none for a minute.
  Order next();

 private:
  std::string topic_;
  int partitions_;
  std::unique_ptr<rd_kafka_s, void (*)(rd_kafka_s*)> consumer_;
  bool assigned_ = false;
};

// One contestant's run over a backlog.
struct Run {
  double rows_per_second = 0;  // once it is warm: over the last 60% of the rows
  double cpu_us_per_row = 0;   // of the same stretch
  double peak_mib = 0;
  double first_message_seconds = 0;
  double last_message_seconds = 0;
};

enum class Ordering { by_id, none };

// Watches a process that has just been launched until the topic has the orders 1 to `rows`, and kills it.
// Throws unless each is there once, and for Ordering::by_id in order within its partition.
Run watch_backlog(Process& process, const Kafka& kafka, const std::string& topic, int64_t rows,
                  Ordering ordering = Ordering::by_id);

}  // namespace benchmark
