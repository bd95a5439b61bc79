#include "connector/pipeline/checkpoint.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "binlog/error.h"

namespace connector {
namespace {

using nlohmann::json;

[[noreturn]] void damaged(std::string_view detail) {
  throw binlog::Fault(fmt::format("the stored checkpoint is damaged: {}", detail),
                      "store a new one with `aftercommit offset CONFIG set POS`");
}

binlog::Position read_position(const json& head, const char* key) {
  auto position = binlog::Position::parse(head.at("server_uuid"), head.at(key).get<std::string>());
  if (!position) damaged(fmt::format("`{}` is not a position", key));
  return *position;
}

}  // namespace

Checkpoint Checkpoint::decode(std::string_view bytes) {
  try {
    const json head = json::parse(bytes);
    if (const int version = head.at("version"); version > kFormatVersion) {
      throw binlog::Fault(fmt::format("the stored checkpoint is from a newer version of aftercommit: it has format {}, "
                                      "and this one reads up to {}",
                                      version, kFormatVersion),
                          "run the newer version again");
    }
    Checkpoint checkpoint{read_position(head, "published"), read_position(head, "resume")};
    for (const json& part : head.at("partial")) {
      checkpoint.partial[part.at("transaction")][{part.at("database"), part.at("table")}] = part.at("rows");
    }
    return checkpoint;
  } catch (const json::exception& error) {
    damaged(error.what());
  }
}

std::string Checkpoint::encode() const {
  json parts = json::array();
  for (const auto& [transaction, counts] : partial) {
    for (const auto& [name, rows] : counts) {
      parts.push_back(
          {{"transaction", transaction}, {"database", name.database}, {"table", name.table}, {"rows", rows}});
    }
  }
  return json{{"version", kFormatVersion},
              {"server_uuid", published.server_uuid()},
              {"published", published.text()},
              {"resume", resume.text()},
              {"partial", parts}}
      .dump();
}

}  // namespace connector
