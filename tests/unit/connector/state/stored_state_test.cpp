#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <zstd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "binlog/schema/history.h"
#include "binlog/wire/malformed.h"
#include "connector/state/codec.h"

namespace {

using namespace connector;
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

const std::string kServer = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

json format_one() {
  return json::parse(R"({
    "version": 1, "server_uuid": "3e11fa47-71ca-11e1-9e33-c80aa9429562", "published": "binlog.000001:4",
    "resume": "binlog.000001:4", "marks": [],
    "scans": [{"rule": "r", "condition": "", "include": [], "exclude": [],
               "at": {"database": "shop", "table": "orders", "key": ["id"], "after": [[0]], "last": [[255]]}}],
    "partial": [{"transaction": "t", "database": "shop", "table": "orders", "rows": 7}]})");
}

sinks::State state_of(std::string head, std::string attachment) {
  return {std::move(head), std::make_shared<const std::string>(std::move(attachment))};
}

TEST(StoredState, ACheckpointWithAnImpossibleNumberIsRefused) {
  for (const char* path : {"/version", "/partial/0/rows", "/scans/0/at/after/0/0"}) {
    for (const json& value : no_counts()) {
      EXPECT_THROW(decode_state(state_of(with(format_one(), path, value).dump(), "")), base::Fault)
          << path << " = " << value;
    }
  }
}

TEST(StoredState, FormatOneMigratesAndLosesNothing) {
  const binlog::Position position(kServer, binlog::FilePosition{"binlog.000001", 4});
  const Checkpoint expected{
      .published = position,
      .resume = position,
      .partial = {{"t", {{{"shop", "orders"}, 7}}}},
      .named_ids = false,
      .pattern_scans = {
          {.rule = "r",
           .table = {"shop", "orders"},
           .cursor = {.scanned = {.order = {{.name = "id"}}, .after = {std::string(1, '\0')}}, .last = {"\xff"}}}}};
  const std::string history("his\0tory", 8);
  const sinks::State old = state_of(format_one().dump(), history);
  const DecodedState migrated = decode_state(old);
  EXPECT_TRUE(migrated.checkpoint == expected);
  EXPECT_EQ(migrated.history, history);

  const sinks::State stored = state_of(encode_head(expected, {}), encode_attachment(expected, history));
  EXPECT_EQ(json::parse(stored.head).at("version"), 2);
  EXPECT_TRUE(decode_state(stored).checkpoint == expected);
  EXPECT_EQ(decode_state(stored).history, history);
}

// Random parts of a checkpoint, for use within a property.

template <typename T>
T any() {
  return *rc::gen::arbitrary<T>();
}

size_t below(size_t end) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, end)); }

template <typename T>
std::vector<T> some(T (*make)()) {
  std::vector<T> values;
  for (size_t left = below(3); left > 0; --left) values.push_back(make());
  return values;
}

std::string any_name() {
  const std::array<std::string, 6> names{"", "a", "b", "备注", "\"\\\n", std::string("x\0y", 3)};
  return names[below(names.size())];
}

binlog::TableName any_table() { return {any_name(), any_name()}; }
binlog::TablePattern any_pattern() { return {any_name(), any_name()}; }
binlog::TableFilter any_filter() { return {some(any_pattern), some(any_pattern)}; }
Condition any_condition() { return {{any_name()}, some(any_name), any<bool>(), any<bool>()}; }
Trigger any_trigger() { return {{any<bool>(), any<bool>(), any<bool>()}, some(any_condition), some(any_condition)}; }

binlog::Position position_at(size_t number, bool gtids) {
  const std::string prefix = gtids ? "gtid:" + kServer + ":1-" : "binlog.000001:";
  return binlog::Position::parse(kServer, prefix + std::to_string(number + 4)).value();
}

PartialCounts any_counts() {
  PartialCounts counts;
  for (const std::string& transaction : some(any_name)) {
    RowCounts& rows = counts[transaction];
    for (const binlog::TableName& table : some(any_table)) rows[table] = any<uint64_t>();
  }
  return counts;
}

binlog::KeyColumn any_key_column() {
  if (any<bool>()) return {any_name()};
  const auto type = static_cast<binlog::ColumnType>(below(static_cast<size_t>(binlog::ColumnType::vector) + 1));
  return {any_name(), type, any<uint32_t>(), some(any_name), any<uint32_t>(), any<bool>()};
}

binlog::ScanKey any_key(size_t columns) {
  binlog::ScanKey key(any<bool>() ? columns : 0);
  for (std::string& cell : key) cell = any<std::string>();
  return key;
}

binlog::KeyRange any_range() {
  const auto order = some(any_key_column);
  return {order, any_key(order.size())};
}

TableProgress any_progress() {
  if (any<bool>()) return {any<bool>()};
  const binlog::KeyRange scanned = any_range();
  return {false, {scanned, any_key(scanned.order.size()), some(any_range)}};
}

Epoch any_epoch() {
  return {position_at(below(9), any<bool>()), any_counts(), any_trigger(), any_filter(), some(any_filter), any<bool>()};
}

ScanRecord any_scan() {
  ScanRecord scan{any_name(), any_name(), some(any_filter), {}, some(any_epoch)};
  for (const binlog::TableName& table : some(any_table)) scan.tables[table] = any_progress();
  return scan;
}

RuleRecord any_rule() {
  return {any_name(), any<uint32_t>(), any_name(), any_trigger(), any_filter(), any<uint64_t>(), any<bool>()};
}

MarkGroup any_marks() {
  return {any_name(), any_table(), {any_name()}, any<bool>(), {{any_name(), "NULL"}}, {"7", "'a'"}, any<bool>()};
}

Checkpoint any_checkpoint() {
  const bool gtids = any<bool>();
  const size_t resume = below(9);
  Checkpoint checkpoint{position_at(resume + below(2), gtids),
                        position_at(resume, gtids),
                        any_counts(),
                        {},
                        {},
                        {},
                        any<bool>(),
                        any<bool>() ? "" : "0f1e2d3c",
                        some(any_rule),
                        some(any_scan),
                        {},
                        any_counts()};
  for (const MarkGroup& group : some(any_marks)) checkpoint.marks.add(group);
  return checkpoint;
}

TEST(StoredState, AnyCheckpointReadsBackWithItsJournal) {
  EXPECT_TRUE(rc::check([] {
    Checkpoint checkpoint = any_checkpoint();
    const auto history = any<std::string>();
    const std::string attachment = encode_attachment(checkpoint, history);
    ScanJournal journal;
    for (size_t scan = 0; scan < checkpoint.scans.size(); ++scan) {
      for (const binlog::TableName& table : some(any_table)) {
        const ScanUpdate update{scan, table, any<bool>() ? std::optional(any_progress()) : std::nullopt};
        update.apply_to(checkpoint.scans[scan]);
        journal.emplace(scan, table);
      }
    }
    const sinks::State stored = state_of(encode_head(checkpoint, journal), attachment);
    const DecodedState decoded = decode_state(stored);
    const bool is_same = decoded.checkpoint == checkpoint && decoded.history == history;
    RC_ASSERT(is_same);
  }));
}

}  // namespace
