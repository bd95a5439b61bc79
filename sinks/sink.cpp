#include "sinks/sink.h"

#include <unistd.h>

#include "sinks/amqp/amqp_sink.h"
#include "sinks/file/file_sink.h"
#include "sinks/file/stdout_sink.h"
#include "sinks/kafka/kafka_sink.h"

namespace sinks {

std::unique_ptr<Sink> make_sink(const Options& options) {
  if (options.kind == Options::Kind::kafka) return std::make_unique<kafka::KafkaSink>(options);
  if (options.kind == Options::Kind::amqp) return std::make_unique<amqp::AmqpSink>(options);
  if (options.kind == Options::Kind::file) return std::make_unique<FileSink>(options);
  return std::make_unique<StdoutSink>(options, STDOUT_FILENO);
}

}  // namespace sinks
