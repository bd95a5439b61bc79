#include "sinks/sink.h"

#include <unistd.h>

#include "sinks/file/file_sink.h"
#include "sinks/file/stdout_sink.h"

namespace sinks {

std::unique_ptr<Sink> make_sink(const Options& options) {
  if (options.kind == Options::Kind::kafka) throw Fault("this build has no Kafka sink", "use file: or stdout:");
  if (options.kind == Options::Kind::file) return std::make_unique<FileSink>(options);
  return std::make_unique<StdoutSink>(options, STDOUT_FILENO);
}

}  // namespace sinks
