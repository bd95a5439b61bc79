#include "connector/config/unsupported.h"

#include <fmt/format.h>

#include <utility>

#include "connector/config/error.h"

namespace connector {
namespace {

constexpr std::pair<std::string_view, std::string_view> kUnsupported[] = {
    {"", "outbox"},          {"", "http"},
    {"source", "writer"},    {"source", "time_zone"},
    {"sink", "dead_letter"}, {"sink.url", "amqp"},
    {"sink.url", "amqps"},   {"event", "include"},
    {"event", "mark_sent"},  {"event", "resend"},
    {"event", "exchange"},   {"event", "content_type"},
    {"event", "payload"},    {"column", "| conversion"},
};

}  // namespace

void refuse_if_unsupported(std::string_view place, std::string_view name, std::string_view subject) {
  for (const auto& entry : kUnsupported) {
    if (entry == std::pair(place, name)) {
      throw ConfigError(fmt::format("{}: `{}` is not supported yet", subject, name),
                        "remove it; docs/config.md lists what this version can do");
    }
  }
}

}  // namespace connector
