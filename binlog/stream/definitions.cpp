#include "binlog/stream/definitions.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "binlog/schema/information_schema.h"
#include "binlog/search/schema_search.h"
#include "binlog/value/table_map.h"

namespace binlog {
namespace {

constexpr size_t kIdAndFlagsSize = 8;
// Tables come and go, so the cache starts afresh at a size that no server has at once.
constexpr size_t kMostEntries = 500'000;

// DDL does not tell which character set a column inherits, and the server stores ? for what that cannot hold.
bool has_mangled_labels(Session& session, const TableName& table, const TableSchema& schema) {
  const auto is_foreign = [](const std::string& label) {
    return std::ranges::any_of(label, [](char byte) { return (byte & 0x80) != 0; });
  };
  const auto is_at_risk = [&](const SchemaColumn& column) { return std::ranges::any_of(column.labels, is_foreign); };
  if (std::ranges::none_of(schema.columns, is_at_risk)) return false;
  for (const SchemaChange& today : read_schemas(session, {&table, 1})) {
    for (const SchemaColumn& stored : today.schema->columns) {
      const auto written = std::ranges::find(schema.columns, stored.name, &SchemaColumn::name);
      for (size_t i = 0; written != schema.columns.end() && i < std::min(stored.labels.size(), written->labels.size());
           ++i) {
        if (std::ranges::count(stored.labels[i], '?') > std::ranges::count(written->labels[i], '?')) return true;
      }
    }
  }
  return false;
}

}  // namespace

Definitions::Definitions(Source& source, Captures captures, std::span<const SchemaChange> known,
                         std::span<const SchemaChange> dumped, const Position& start)
    : source_(source),
      captures_(std::move(captures)),
      uses_gtids_(start.gtids() != nullptr),
      catalog_(source.settings().fold_case()) {
  for (const SchemaChange& change : known) catalog_.set(change);
  std::vector<SchemaChange> gaps;
  std::ranges::copy_if(dumped, std::back_inserter(gaps),
                       [&](const auto& schema) { return !catalog_.find(schema.table); });
  adopt(std::move(gaps), start);
}

TablePtr Definitions::resolve(std::string_view table_map, const Position& before, const FilePosition& here) {
  const TableMapHead head = parse_table_map_head(table_map);
  const auto name = [&] { return TableName{std::string(head.database), std::string(head.table)}; };
  if (entries_.size() > kMostEntries) entries_.clear();
  const auto [found, is_new] = entries_.try_emplace(key_.assign(head.database).append(1, '\0').append(head.table));
  Entry& entry = found->second;
  if (is_new) entry.captured = captures_(name());
  if (!entry.captured) return nullptr;

  const std::string_view layout = table_map.substr(kIdAndFlagsSize);
  if (entry.layout != layout || (entry.schema && entry.epoch != epoch_ && entry.schema != catalog_.find(name()))) {
    TableMap map = parse_table_map(table_map);
    entry.schema = map.named ? nullptr : name_columns(map.table, before, here);
    entry.table = std::make_shared<const TableDef>(std::move(map.table));
    entry.layout = layout;
  }
  entry.epoch = epoch_;
  return entry.table;
}

SchemaPtr Definitions::name_columns(TableDef& table, const Position& before, const FilePosition& here) {
  const auto waiting = source_.waiting_to("tell the column names of " + table.name.text());
  const auto fitting_schema = [&] {
    const SchemaPtr schema = catalog_.find(table.name);
    return schema && !has_mangled_labels(source_.session(), table.name, *schema) && apply_schema(*schema, table)
               ? schema
               : nullptr;
  };
  if (SchemaPtr schema = fitting_schema()) return schema;

  // Reading ahead costs the same for one table as for all.
  std::vector<TableName> wanted = unknown_tables();
  if (std::ranges::find(wanted, table.name) == wanted.end()) wanted.push_back(table.name);
  adopt(schemas_unchanged_since(source_, before, wanted, here), before);
  if (SchemaPtr schema = fitting_schema()) return schema;

  spdlog::info("searching the older logs for the definition of {}", table.name.text());
  const Catalog older = schemas_made_before(source_, here);
  std::vector<SchemaChange> found;
  for (const TableName& name : wanted) {
    const SchemaPtr schema = older.find(name);
    if (schema && (name == table.name || !catalog_.find(name))) found.push_back({name, schema});
  }
  adopt(std::move(found), before);
  if (SchemaPtr schema = fitting_schema()) return schema;

  throw base::Fault(
      fmt::format("the column names of {} cannot be known for certain: the log has none (binlog_row_metadata is "
                  "MINIMAL), and the table has been altered or dropped since, or this account cannot see it",
                  table.name.text()),
      "give the table as it was then with --schema FILE, a `mysqldump --no-data` file, or grant SELECT on it; "
      "SET PERSIST binlog_row_metadata = 'FULL'; prevents this for later rows");
}

Effect Definitions::apply(const Statement& statement) {
  Effect effect = catalog_.apply(statement);
  for (const SchemaChange& change : effect.schemas) {
    ++epoch_;
    changes_.push_back(change);
    if (!change.schema && captures_(change.table)) unsettled_.insert(change.table);
  }
  return effect;
}

void Definitions::end_transaction(const Commit& commit) {
  if (changes_.empty()) return;
  // Its own GTID alone, so that the step also holds on a server that logged the others in another order.
  const std::string uuid = source_.settings().uuid();
  Position from = uses_gtids_ ? Position(uuid, GtidSet()) : Position(uuid, commit.start);
  from.advance(commit);
  steps_.push_back({std::move(from), std::exchange(changes_, {})});
}

void Definitions::learn(const Position& at) { adopt(schemas_unchanged_since(source_, at, unknown_tables()), at); }

std::vector<TableName> Definitions::unknown_tables() const {
  // A neighbour may be renamed to a captured name, as the shadow table of an online schema change is.
  std::vector<TableName> tables = list_tables(source_.session());
  std::set<std::string> databases;
  for (const TableName& table : tables) {
    if (captures_(table)) databases.insert(table.database);
  }
  std::erase_if(tables, [&](const TableName& table) {
    const bool wanted = captures_(table) || (databases.contains(table.database) && table.table.starts_with('_'));
    return !wanted || catalog_.find(table) || unsettled_.contains(table);
  });
  return tables;
}

void Definitions::adopt(std::vector<SchemaChange> schemas, const Position& at) {
  if (schemas.empty()) return;
  ++epoch_;
  for (const SchemaChange& schema : schemas) catalog_.set(schema);
  steps_.push_back({at, std::move(schemas)});
}

}  // namespace binlog
