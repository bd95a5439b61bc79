#include "connector/import/offset.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/http_client.h"
#include "base/letter_case.h"
#include "connector/config/variables.h"

namespace connector {
namespace {

constexpr const char* kOffsetSubject = "--offset";
constexpr const char* kOffsetFix = "give the URL http://WORKER:8083/connectors/NAME/offsets, or a file with its answer";

std::string fetch_offsets(const std::string& url, const std::stop_token& stop) {
  constexpr std::string_view kLastPart = "/offsets";
  base::HttpAddress address = base::HttpAddress::parse(url, kOffsetSubject);
  if (address.url.ends_with(kLastPart)) address.url.resize(address.url.size() - kLastPart.size());
  base::HttpClient client(std::move(address), "the connector", stop);
  const auto get = [&](std::string_view path) {
    auto [status, body] = client.request(path);
    if (status != 200) throw base::Fault(fmt::format("{} answers {} to {}", client.label(), status, path), kOffsetFix);
    return std::move(body);
  };
  // A paused connector, or one whose task is still stopping, can yet move its offset.
  const auto status = nlohmann::json::parse(get("/status"));
  if (status.at("connector").at("state") != "STOPPED" || !status.at("tasks").empty()) {
    throw base::Fault(fmt::format("{} is not stopped, so its offset can still move", client.label()),
                      "stop it with PUT /connectors/NAME/stop, and wait until its status lists no task");
  }
  return get(kLastPart);
}

nlohmann::json offset_of(const nlohmann::json& answer, const std::string& server) {
  if (!answer.contains("offsets")) return answer;
  for (const nlohmann::json& entry : answer.at("offsets")) {
    if (entry.at("partition").at("server") == server && !entry.at("offset").is_null()) return entry.at("offset");
  }
  throw base::Fault(fmt::format("{} has no offset for the topic.prefix {}", kOffsetSubject, server),
                    "give that of this connector; if it has never run, leave --offset out");
}

bool says_true(const nlohmann::json& offset, const char* key) {
  const auto value = offset.find(key);
  return value != offset.end() && *value != false && *value != "false" && *value != "FALSE";
}

}  // namespace

std::string import_offset(const std::string& place, const std::string& server, const std::stop_token& stop) try {
  const bool is_url = base::lower_case(place).starts_with("http") && place.find("://") != std::string::npos;
  const auto answer =
      nlohmann::json::parse(is_url ? fetch_offsets(place, stop) : read_small_file(place, kOffsetSubject));
  const nlohmann::json& offset = offset_of(answer, server);
  if ((says_true(offset, "snapshot") && !says_true(offset, "snapshot_completed")) ||
      offset.contains("incremental_snapshot_collections")) {
    throw base::Fault("Debezium has stopped in the middle of a snapshot",
                      "let it finish, and stop it again; or leave --offset out, and aftercommit sends all rows");
  }
  std::string position = fmt::format("{}:{}", offset.at("file").get<std::string>(), offset.at("pos").get<uint64_t>());
  for (const char* count : {"event", "row"}) {
    if (offset.contains(count)) position += fmt::format(",{}={}", count, offset.at(count).get<uint64_t>());
  }
  return position;
} catch (const nlohmann::json::exception&) {
  throw base::ConfigError(fmt::format("{} is not the offset of a Debezium connector for MySQL", kOffsetSubject),
                          kOffsetFix);
}

}  // namespace connector
