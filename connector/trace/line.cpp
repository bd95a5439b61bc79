#include "connector/trace/line.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "connector/config/times.h"

namespace connector {

std::string as_text(const TraceLine& line) {
  std::string text = fmt::format("{}  {}  {} {:6}  {}  {}", instant_text(line.time), line.position, line.table.text(),
                                 line.op, line.rule, name_of(line.standing.fate));
  if (!line.id.empty()) text += "  " + line.id;
  if (const auto& found = line.found) {
    text += fmt::format("  at {} to {}, partition {}, offset {}", instant_text(found->sent), line.topic,
                        found->partition, found->offset);
  }
  if (!line.standing.reason.empty()) text += "  (" + line.standing.reason + ')';
  return base::printable(text) + '\n';
}

std::string as_json(const TraceLine& line) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json{{"time", instant_text(line.time)},
            {"position", line.position},
            {"table", line.table.text()},
            {"op", or_null(line.op)},
            {"rule", line.rule},
            {"outcome", name_of(line.standing.fate)},
            {"id", or_null(line.id)},
            {"reason", or_null(line.standing.reason)}};
  if (const auto& found = line.found) {
    json.update({{"topic", line.topic},
                 {"partition", found->partition},
                 {"offset", found->offset},
                 {"sent_at", instant_text(found->sent)}});
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace connector
