#pragma once

#include "sinks/driver.h"
#include "sinks/kafka/handles.h"
#include "sinks/wait.h"

namespace sinks::kafka {

// Keeps one librdkafka instance supplied with the SASL password or token that the options' files have now, since the
// instance reconnects by itself. One thread at a time.
class Login {
 public:
  // Throws as Options::renew does.
  explicit Login(const Options& options) : options_(options.renewed()) {}

  const Options& options() const { return options_; }
  // Call it at least every second, from the instance's start on.
  void supply(rd_kafka_t* handle);

 private:
  void give(rd_kafka_t* handle);

  Options options_;
  Wait::Clock::time_point next_read_;
  Wait::Clock::time_point next_token_;
};

}  // namespace sinks::kafka
