#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/words.h"
#include "connector/cli/commands.h"
#include "connector/import/import.h"

namespace connector {

void import_debezium(const Arguments& arguments, const base::Shutdown& shutdown) {
  const auto [toml, notes] =
      import_connector(arguments.connector, arguments.worker, arguments.position, shutdown.wind_down);
  fmt::print("{}", toml);
  for (const std::string& warning : notes.warnings) spdlog::warn("{}", warning);
  for (const std::string& uncarried : notes.uncarried) spdlog::error("{}", uncarried);
  if (notes.uncarried.empty()) return;
  throw base::Fault(fmt::format("the config lacks {}, so consumers would get other messages than from Debezium",
                                base::counted(notes.uncarried.size(), "setting")),
                    "each is named above; if its consumers can do without it, remove it and import again");
}

}  // namespace connector
