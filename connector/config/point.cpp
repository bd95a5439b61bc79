#include <fmt/format.h>

#include <charconv>

#include "base/words.h"
#include "connector/config/config.h"
#include "connector/config/times.h"

namespace connector {
namespace {

constexpr std::string_view kGtidPrefix = "gtid:";
constexpr std::string_view kBeforePrefix = "before:";
constexpr std::string_view kAgo = "ago";

// The mysql client prints the line ends of a long set as \n.
std::optional<binlog::GtidSet> parse_pasted_gtids(std::string text) {
  for (size_t at = text.find("\\n"); at != std::string::npos; at = text.find("\\n", at)) text.replace(at, 2, "  ");
  return binlog::GtidSet::parse(text);
}

// Reads `binlog.000007:1234,event=2,row=1`.
std::optional<binlog::Within> parse_within(std::string_view text) {
  const std::vector<std::string_view> pieces = base::split(text, ',');
  const auto begin = binlog::FilePosition::parse(base::trim(pieces.front()));
  if (!begin || pieces.size() == 1) return std::nullopt;
  binlog::Within within{*begin};
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    const std::vector<std::string_view> sides = base::split(piece, '=');
    const std::string name = base::lower_case(base::trim(sides.front()));
    if (sides.size() != 2 || (name != "event" && name != "row")) return std::nullopt;
    const std::string_view digits = base::trim(sides.back());
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), name == "row" ? within.rows : within.events);
    if (error != std::errc() || end != digits.end()) return std::nullopt;
  }
  return within;
}

}  // namespace

binlog::Point parse_point(std::string_view text, std::string_view origin) {
  text = base::trim(text);
  const std::string lowered = base::lower_case(text);
  const auto wrong = [&](std::string_view problem, std::string fix) {
    return base::ConfigError(fmt::format("{}: \"{}\" {}", origin, text, problem), std::move(fix));
  };
  if (lowered == "now") return binlog::Now{};
  if (lowered == "earliest") return binlog::Earliest{};
  if (lowered.starts_with(kGtidPrefix)) {
    if (auto gtids = parse_pasted_gtids(lowered.substr(kGtidPrefix.size()))) return *gtids;
    throw wrong("is not a GTID set",
                "write gtid:UUID:1-42, with the set as `SELECT @@gtid_executed` shows it; or for MariaDB, gtid:0-1-42");
  }
  if (lowered.starts_with(kBeforePrefix)) {
    if (auto gtid = binlog::Gtid::parse(lowered.substr(kBeforePrefix.size()))) return binlog::Before{*gtid};
    throw wrong("does not name one transaction", "write before:UUID:42");
  }
  if (lowered.ends_with(kAgo)) {
    const auto age = parse_duration(text.substr(0, text.size() - kAgo.size()));
    if (age) return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()) - *age;
  }
  if (const auto instant = parse_instant(text)) return *instant;
  if (parse_instant(lowered + 'z')) {
    const std::string_view midnight = text.find(':') == std::string_view::npos ? "T00:00:00" : "";
    throw wrong("is ambiguous, as it has no time zone",
                fmt::format("write \"{0}{1}Z\" for UTC, or give the offset, as in \"{0}{1}+08:00\"", text, midnight));
  }
  if (auto within = parse_within(text)) return *within;
  if (auto place = binlog::FilePosition::parse(text)) {
    place->file = std::filesystem::path(place->file).filename();  // the server's index writes ./binlog.000007
    return *place;
  }
  if (auto gtids = parse_pasted_gtids(lowered); gtids && !gtids->empty()) return *gtids;
  if (binlog::FilePosition::parse(lowered + ":4")) {
    throw wrong("has no offset", fmt::format("write {}:4 for the start of that file", text));
  }
  if (parse_duration(text)) throw wrong("is not a position", fmt::format("did you mean \"{} ago\"?", text));
  throw wrong("is not a position",
              "write now, earliest, binlog.000007:1234, gtid:SET, before:GTID, 2025-03-04T05:06:07Z or \"10m ago\"");
}

}  // namespace connector
