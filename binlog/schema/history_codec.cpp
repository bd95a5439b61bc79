#include <zstd.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "binlog/schema/history.h"
#include "binlog/schema/stored_number.h"
#include "binlog/wire/malformed.h"

// The stored form is one zstd frame around this JSON, written as CBOR since a label need not be valid UTF-8:
//   {"version": 1, "shapes": [SHAPE...], "base": CHANGES, "floor": POSITION or null, "steps": [[POSITION, CHANGES]...]}
//   SHAPE     [[COLUMN...], [KEY...], index names, charset, generated key, lists tables]
//   KEY       [name, doubt, [[column, prefix]...], inline]
//   COLUMN    [name, type, length, nullable, virtual, labels, charset, label bytes, DECLARED or null]
//   DECLARED  [spelling, unsigned, point, size, scale, default or null]
//   CHANGES   [[database, table, index into "shapes" or null]...]
//   POSITION  [server UUID, text]
// Checkpoints of format 1 lack the members from `charset` on, and `inline`.

namespace binlog {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr size_t kMaxBytes = size_t{1} << 30;

// The numbers of these enumerators are stored.
static_assert(static_cast<int>(ColumnType::fixed_string) == 10 && static_cast<int>(ColumnType::vector) == 17);

[[noreturn]] void damaged() { throw Malformed("the stored table definitions cannot be read"); }

template <class T>
T read_number(const Json& json, T most = std::numeric_limits<T>::max()) {
  const std::optional<T> number = stored_number(json, most);
  if (!number) damaged();
  return *number;
}

size_t read_index(const Json& json, size_t size) {
  if (size == 0) damaged();
  return read_number(json, size - 1);
}

Json write_declaration(const std::optional<Declaration>& declared) {
  if (!declared) return nullptr;
  return Json::array({declared->spelling, declared->is_unsigned, declared->is_point, declared->size, declared->scale,
                      declared->default_value ? Json(*declared->default_value) : Json()});
}

std::optional<Declaration> read_stored_declaration(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Declaration declared{read_number(json.at(0), Declaration::Spelling::inet6), json.at(1), json.at(2),
                       read_number<uint32_t>(json.at(3)), read_number<uint8_t>(json.at(4))};
  if (!json.at(5).is_null()) declared.default_value = json.at(5).get<std::string>();
  return declared;
}

Json write_schema(const TableSchema& schema) {
  Json columns = Json::array();
  for (const SchemaColumn& column : schema.columns) {
    columns.push_back(
        Json::array({column.name, column.type, column.length, column.nullable, column.is_virtual, column.labels,
                     column.charset, column.label_bytes, write_declaration(column.declared)}));
  }
  Json keys = Json::array();
  for (const UniqueKey& key : schema.keys) {
    Json parts = Json::array();
    for (const KeyPart& part : key.parts) parts.push_back(Json::array({part.column, part.prefix}));
    keys.push_back(Json::array({key.name, key.doubt, std::move(parts), key.is_inline}));
  }
  return Json::array({std::move(columns), std::move(keys), schema.index_names, schema.charset, schema.has_generated_key,
                      schema.lists_tables});
}

SchemaPtr read_schema(const Json& json) {
  TableSchema schema;
  for (const Json& column : json.at(0)) {
    schema.columns.push_back({column.at(0), read_number(column.at(1), ColumnType::vector),
                              read_number<uint32_t>(column.at(2)), column.at(3), column.at(4), column.at(5)});
    if (column.size() <= 6) continue;
    column.at(6).get_to(schema.columns.back().charset);
    column.at(7).get_to(schema.columns.back().label_bytes);
    schema.columns.back().declared = read_stored_declaration(column.at(8));
  }
  for (const Json& stored : json.at(1)) {
    UniqueKey key{stored.at(0),
                  {},
                  read_number(stored.at(1), UniqueKey::Doubt::existence),
                  stored.size() > 3 && stored.at(3).get<bool>()};
    for (const Json& part : stored.at(2)) {
      key.parts.push_back({read_index(part.at(0), schema.columns.size()), read_number<uint32_t>(part.at(1))});
    }
    schema.keys.push_back(std::move(key));
  }
  json.at(2).get_to(schema.index_names);
  if (json.size() > 3) {
    json.at(3).get_to(schema.charset);
    json.at(4).get_to(schema.has_generated_key);
    json.at(5).get_to(schema.lists_tables);
  }
  return std::make_shared<const TableSchema>(std::move(schema));
}

Json write_position(const Position& position) { return Json::array({position.server_uuid(), position.text()}); }

Position read_position(const Json& json) {
  auto position = Position::parse(json.at(0), json.at(1).get<std::string>());
  if (!position) damaged();
  return std::move(*position);
}

// Numbers each distinct schema as it is first met.
class ChangeWriter {
 public:
  Json write(const std::vector<SchemaChange>& changes) {
    Json list = Json::array();
    for (const auto& [table, schema] : changes) {
      list.push_back(Json::array({table.database, table.table, schema ? Json(number(*schema)) : Json()}));
    }
    return list;
  }
  Json take_schemas() { return std::move(schemas_); }

 private:
  size_t number(const TableSchema& schema) {
    const auto [known, is_new] = by_address_.try_emplace(&schema);
    if (!is_new) return known->second;
    Json json = write_schema(schema);
    const auto [same, is_distinct] = by_content_.try_emplace(Json::to_cbor(json), schemas_.size());
    if (is_distinct) schemas_.push_back(std::move(json));
    return known->second = same->second;
  }

  Json schemas_ = Json::array();
  std::unordered_map<const TableSchema*, size_t> by_address_;
  std::map<std::vector<uint8_t>, size_t> by_content_;
};

std::vector<SchemaChange> read_changes(const Json& list, const std::vector<SchemaPtr>& schemas) {
  std::vector<SchemaChange> changes;
  for (const Json& change : list) {
    const Json& number = change.at(2);
    changes.push_back(
        {{change.at(0), change.at(1)}, number.is_null() ? nullptr : schemas[read_index(number, schemas.size())]});
  }
  return changes;
}

std::string compress(const std::vector<uint8_t>& plain) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string bytes(ZSTD_compressBound(plain.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), bytes.data(), bytes.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  bytes.resize(size);
  return bytes;
}

std::vector<uint8_t> decompress(std::string_view bytes) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > kMaxBytes) damaged();
  std::vector<uint8_t> plain(size);
  if (ZSTD_decompress(plain.data(), plain.size(), bytes.data(), bytes.size()) != size) damaged();
  return plain;
}

}  // namespace

SchemaHistory SchemaHistory::decode(std::string_view bytes) {
  try {
    const Json json = Json::from_cbor(decompress(bytes));
    if (json.at("version") != kVersion) damaged();
    std::vector<SchemaPtr> schemas;
    for (const Json& schema : json.at("shapes")) schemas.push_back(read_schema(schema));
    SchemaHistory history;
    for (const SchemaChange& change : read_changes(json.at("base"), schemas)) apply_change(change, history.base_);
    if (!json.at("floor").is_null()) history.floor_ = read_position(json.at("floor"));
    for (const Json& step : json.at("steps"))
      history.append({read_position(step.at(0)), read_changes(step.at(1), schemas)});
    return history;
  } catch (const Json::exception&) {
    damaged();
  }
}

std::string SchemaHistory::encode() const {
  ChangeWriter writer;
  Json json;
  json["version"] = kVersion;
  json["base"] = writer.write(as_changes(base_));
  json["floor"] = floor_ ? write_position(*floor_) : Json();
  Json& steps = json["steps"] = Json::array();
  for (const SchemaStep& step : steps_)
    steps.push_back(Json::array({write_position(step.from), writer.write(step.changes)}));
  json["shapes"] = writer.take_schemas();
  return compress(Json::to_cbor(json));
}

}  // namespace binlog
