#include <fmt/format.h>

#include "connector/cli/commands.h"
#include "connector/config/config.h"
#include "connector/pipeline/checkpoint.h"

namespace connector {

void show_offset(const Arguments& arguments, const Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  const auto stored = sinks::make_sink(config.sink)->peek(shutdown.wind_down);
  if (!stored) {
    throw binlog::Fault(fmt::format("no offset is stored for the name {}", config.name),
                        "`aftercommit run` stores one, from source.start");
  }
  fmt::print("{}\n", Checkpoint::decode(stored->head).published.text());
}

}  // namespace connector
