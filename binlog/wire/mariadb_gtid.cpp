#include "binlog/wire/mariadb_gtid.h"

#include <fmt/format.h>

#include <charconv>

namespace binlog {
namespace {

constexpr size_t kServerIdPlace = 12;

std::optional<uint32_t> take_dashed_number(std::string_view& text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end == text.end() || *end != '-') return std::nullopt;
  text.remove_prefix(end + 1 - text.begin());
  return number;
}

}  // namespace

Uuid uuid_of_server_id(uint32_t server_id) {
  Uuid uuid{'M', 'a', 'r', 'i', 'a', 'D', 'B'};
  for (size_t i = uuid.size(); i-- > kServerIdPlace; server_id >>= 8) uuid[i] = static_cast<uint8_t>(server_id);
  return uuid;
}

Gtid domain_gtid(uint32_t domain, uint32_t server_id, int64_t number) {
  return {{uuid_of_server_id(server_id), std::to_string(domain)}, number};
}

std::string domain_prefix(const GtidSource& source) {
  uint32_t server_id = 0;
  for (size_t i = kServerIdPlace; i < source.uuid.size(); ++i) server_id = (server_id << 8) | source.uuid[i];
  return fmt::format("{}-{}-", source.tag, server_id);
}

std::optional<GtidSource> take_domain_prefix(std::string_view& text) {
  std::string_view rest = text;
  const std::optional<uint32_t> domain = take_dashed_number(rest);
  const std::optional<uint32_t> server_id = take_dashed_number(rest);
  // A UUID can begin with digits too.
  if (!domain || !server_id || rest.find('-') != std::string_view::npos) return std::nullopt;
  text = rest;
  return domain_gtid(*domain, *server_id, 0).source;
}

}  // namespace binlog
