// Stored state with a number that no release writes.

#include <gtest/gtest.h>
#include <zstd.h>

#include <nlohmann/json.hpp>

#include "binlog/schema/history.h"
#include "binlog/wire/malformed.h"
#include "connector/state/checkpoint.h"

namespace {

using nlohmann::json;

json with(json document, const std::string& path, const json& value) {
  document.at(json::json_pointer(path)) = value;
  return document;
}

json no_counts() { return {-3.66973e+250, 1e30, 0.5, -1, true}; }

binlog::SchemaHistory decode_history(const json& document) {
  const std::vector<uint8_t> plain = json::to_cbor(document);
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), plain.data(), plain.size(), 1));
  return binlog::SchemaHistory::decode(frame);
}

TEST(StoredState, AHistoryWithAnImpossibleNumberIsRefused) {
  const json sound = json::parse(R"({
    "version": 1, "floor": null, "steps": [], "base": [["shop", "orders", 0]],
    "shapes": [[[["id", 0, 4, false, false, []]], [["primary", 0, [[0, 0]]]], []]]})");
  ASSERT_EQ(decode_history(sound).latest().size(), 1);

  const std::map<std::string, uint64_t> least_too_large{
      {"/base/0/2", 1},       {"/shapes/0/0/0/1", 18},    {"/shapes/0/0/0/2", 1UL << 32},
      {"/shapes/0/1/0/1", 3}, {"/shapes/0/1/0/2/0/0", 1}, {"/shapes/0/1/0/2/0/1", 1UL << 32}};
  for (const auto& [path, too_large] : least_too_large) {
    json values = no_counts();
    values.push_back(too_large);
    for (const json& value : values) {
      EXPECT_THROW(decode_history(with(sound, path, value)), binlog::Malformed) << path << " = " << value;
    }
  }
}

TEST(StoredState, ACheckpointWithAnImpossibleNumberIsRefused) {
  const json sound = json::parse(R"({
    "version": 1, "server_uuid": "3e11fa47-71ca-11e1-9e33-c80aa9429562", "published": "binlog.000001:4",
    "resume": "binlog.000001:4", "marks": [],
    "scans": [{"rule": "r", "condition": "", "include": [], "exclude": [],
               "at": {"database": "shop", "table": "orders", "key": ["id"], "after": [[0]], "last": [[255]]}}],
    "partial": [{"transaction": "t", "database": "shop", "table": "orders", "rows": 7}]})");
  ASSERT_EQ(json::parse(connector::Checkpoint::decode(sound.dump()).encode()), sound);

  for (const char* path : {"/version", "/partial/0/rows", "/scans/0/at/after/0/0"}) {
    for (const json& value : no_counts()) {
      EXPECT_THROW(connector::Checkpoint::decode(with(sound, path, value).dump()), base::Fault)
          << path << " = " << value;
    }
  }
}

}  // namespace
