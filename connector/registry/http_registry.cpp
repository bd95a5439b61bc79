#include "connector/registry/http_registry.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/rebuff.h"
#include "base/url.h"

namespace connector {
namespace {

using Answer = nlohmann::json;

constexpr long kNotFound = 404;
constexpr long kConflict = 409;
constexpr size_t kLongestDetail = 500;
constexpr size_t kMostCachedIds = 10'000;
constexpr int kDeepestKey = 8;

std::string subject_path(const std::string& subject) { return "/subjects/" + base::percent_encode(subject); }

// What a registry says of an error, without its stack trace.
std::string detail_of(const std::string& body) {
  const Answer answer = Answer::parse(body, nullptr, false);
  const auto said = answer.contains("messages") ? answer.find("messages") : answer.find("message");
  if (said == answer.end()) return "";
  const Answer& first = said->is_array() && !said->empty() ? said->front() : *said;
  return first.is_string() ? ": " + first.get<std::string>().substr(0, kLongestDetail) : "";
}

// All that decides a value's bytes and their meaning: no names of records, and no defaults.
std::string wire_shape(const Answer& schema, int depth = 0) {
  if (schema.is_string()) return schema;
  if (depth > kDeepestKey) return "?";
  std::string shape = "(";
  if (schema.is_array()) {
    for (const Answer& branch : schema) shape += wire_shape(branch, depth + 1) + '|';
  } else if (schema.contains("fields")) {
    for (const Answer& field : schema.at("fields"))
      shape += field.at("name").get<std::string>() + ':' + wire_shape(field.at("type"), depth + 1) + ',';
  } else {
    const std::string name = schema.value("connect.name", "");
    const bool has_unit = name.find("Time") != std::string::npos || name.ends_with("Date");
    return wire_shape(schema.at("type"), depth + 1) + (has_unit ? name : "") +
           std::string(schema.value("scale", 0) % 256, '0');
  }
  return shape + ')';
}

// Runs `read`, which takes an answer apart.
template <typename Read>
auto understanding(const std::string& label, const Read& read) {
  try {
    return read();
  } catch (const Answer::exception&) {
    throw base::Rebuff(fmt::format("{} does not answer as Confluent's API does", label),
                       "correct `registry` in [sink]; Apicurio has that API under /apis/ccompat/v7");
  }
}

}  // namespace

uint32_t HttpRegistry::id_of(const SubjectSchema& schema) {
  if (const auto known = ids_.find(schema); known != ids_.end()) return known->second;
  std::optional<uint32_t> id = find(schema);
  if (!id) {
    const auto response = ask(subject_path(schema.subject) + "/versions", &schema, kConflict);
    if (response.status == kConflict) throw incompatible(schema, detail_of(response.body));
    id = understanding(label(), [&] { return Answer::parse(response.body).at("id").get<uint32_t>(); });
    spdlog::info("registered schema {} under the subject {}", *id, schema.subject);
  }
  if (ids_.size() == kMostCachedIds) ids_.clear();
  return ids_[schema] = *id;
}

void HttpRegistry::require_compatible(const SubjectSchema& schema) {
  if (find(schema) || versions_of(schema.subject).empty()) return;
  const std::string path = "/compatibility" + subject_path(schema.subject) + "/versions/latest?verbose=true";
  const auto response = ask(path, &schema, kNotFound);
  if (response.status == kNotFound) return;
  if (!understanding(label(), [&] { return Answer::parse(response.body).at("is_compatible").get<bool>(); }))
    throw incompatible(schema, detail_of(response.body));
}

std::optional<base::Fault> HttpRegistry::foresee_key(const SubjectSchema& schema) {
  if (find(schema) || versions_of(schema.subject).empty()) return std::nullopt;
  return base::Fault(fmt::format("the subject {} has only keys of other fields or types, so keys would change their "
                                 "bytes and their partitions",
                                 schema.subject),
                     fmt::format("make the rule's key the same as theirs, with `keys`, `quirks` and the like; or "
                                 "delete that subject, if keys may move (this one is {})",
                                 schema.text));
}

std::optional<uint32_t> HttpRegistry::find(const SubjectSchema& schema) {
  const auto response = ask(subject_path(schema.subject), &schema, kNotFound);
  if (response.status == kNotFound) return schema.is_key ? find_alike(schema) : std::nullopt;
  return understanding(label(), [&] { return Answer::parse(response.body).at("id").get<uint32_t>(); });
}

// A key's bytes start with its schema's id, so a new id would move every key to another partition.
std::optional<uint32_t> HttpRegistry::find_alike(const SubjectSchema& schema) {
  const std::vector<int64_t> versions = versions_of(schema.subject);
  return understanding(label(), [&]() -> std::optional<uint32_t> {
    const std::string shape = wire_shape(Answer::parse(schema.text));
    for (const int64_t version : versions | std::views::reverse) {
      const auto response =
          ask(fmt::format("{}/versions/{}", subject_path(schema.subject), version), nullptr, kNotFound);
      if (response.status == kNotFound) continue;
      const Answer entry = Answer::parse(response.body);
      const Answer theirs = Answer::parse(entry.at("schema").get<std::string>(), nullptr, false);
      if (entry.value("schemaType", "AVRO") == "AVRO" && wire_shape(theirs) == shape)
        return entry.at("id").get<uint32_t>();
    }
    return std::nullopt;
  });
}

std::vector<int64_t> HttpRegistry::versions_of(const std::string& subject) {
  const auto response = ask(subject_path(subject) + "/versions", nullptr, kNotFound);
  // A wrong path is not found either, but its answer has no code of the API's.
  auto versions = understanding(label(), [&] {
    const Answer answer = Answer::parse(response.body);
    if (response.status != kNotFound) return answer.get<std::vector<int64_t>>();
    answer.at("error_code").get<int>();
    return std::vector<int64_t>();
  });
  std::ranges::sort(versions);
  return versions;
}

base::HttpClient::Response HttpRegistry::ask(const std::string& path, const SubjectSchema* schema, long allowed) {
  std::optional<std::string> body;
  if (schema != nullptr) body = Answer{{"schema", schema->text}}.dump(-1, ' ', false, Answer::error_handler_t::replace);
  auto response = client_.request(path, body, "application/vnd.schemaregistry.v1+json");
  const long status = response.status;
  if (status / 100 == 2 || status == allowed) return response;
  const std::string problem = fmt::format("{} answers {} to {}{}", label(), status, path, detail_of(response.body));
  if (status >= 500 || status == 408 || status == 429) throw base::Outage(problem);
  if (status == 401 || status == 403)
    throw base::Rebuff(problem, "put a login that may read and write that subject in the URL of `registry`");
  if (status == 422) throw base::Fault(problem, "let the registry take new schemas for that subject");
  throw base::Rebuff(problem, "correct `registry` in [sink]; Apicurio has Confluent's API under /apis/ccompat/v7");
}

base::Fault HttpRegistry::incompatible(const SubjectSchema& schema, std::string_view detail) const {
  return {
      fmt::format("the schema is incompatible with the subject {} in {}{}", schema.subject, label(), detail),
      fmt::format(
          R"(once consumers can read it, lift the check for one start with PUT /config/{} (on Apicurio, /config) and the body )"
          R"({{"compatibility":"NONE"}}; a new column needs none of that if it has a DEFAULT or allows NULL)",
          base::percent_encode(schema.subject))};
}

}  // namespace connector
