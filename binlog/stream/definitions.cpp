#include "binlog/stream/definitions.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "binlog/client/log_reader.h"
#include "binlog/schema/information_schema.h"
#include "binlog/search/logged_statements.h"
#include "binlog/search/schema_search.h"

namespace binlog {
namespace {

constexpr size_t kIdAndFlagsSize = 8;
// Tables come and go, so the cache starts afresh at a size that no server has at once.
constexpr size_t kMostEntries = 500'000;

constexpr std::string_view kRowIdName = "__#alibaba_rds_row_id#__";

// Format 1 has labels as the DDL wrote them, but the server stores ? for what the character set cannot hold.
bool has_mangled_labels(Session& session, const TableName& table, const TableSchema& schema) {
  const auto is_at_risk = [&](const SchemaColumn& column) {
    return column.charset.empty() && !std::ranges::all_of(column.labels, base::is_ascii);
  };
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

// A neighbour may be renamed to a captured name, as the shadow table of an online schema change is.
bool may_be_shadow(const TableName& table) { return table.table.starts_with('_'); }

bool may_be_sequence(const TableDef& table) {
  constexpr std::array<uint32_t, 8> kSizes{8, 8, 8, 8, 8, 8, 1, 8};
  return std::ranges::equal(table.columns, kSizes, {}, &Column::size);
}

// Returns false if the last column is no BIGINT.
bool hide_last_column(TableDef& table) {
  if (table.columns.size() < 2 || table.columns.back().type != ColumnType::integer || table.columns.back().size != 8) {
    return false;
  }
  table.columns.pop_back();
  if (std::ranges::count(table.key, table.columns.size()) > 0) table.key.clear();
  ++table.hidden_columns;
  return true;
}

// No row needs these names yet. One that does will meet the same fault, and stop the stream in its own place.
void try_early(const std::function<void()>& learn) {
  try {
    learn();
  } catch (const base::Fault& fault) {
    spdlog::debug("column names are left until a row needs them: {}", fault.what());
  }
}

}  // namespace

Definitions::Definitions(Source& source, const StreamOptions& options)
    : source_(source),
      captures_([captures = options.captures, watched = options.watched](const TableName& table) {
        return captures(table) || (watched != nullptr && watched->contains(table));
      }),
      captures_in_(options.captures_in),
      needs_declarations_(options.needs_declarations),
      catalog_(source.settings().fold_case()),
      later_(source),
      later_steps_(options.later_schemas) {
  for (const SchemaChange& change : options.known_schemas) catalog_.set(change);
  Schemas gaps;
  for (const SchemaChange& change : options.dumped_schemas) {
    const SchemaPtr known = catalog_.find(change.table);
    if (!known || !known->is_declared()) apply_change(change, gaps);
  }
  adopt(gaps, options.from);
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
  const bool may_be_stale =
      entry.epoch != epoch_ && (!entry.table || (entry.schema && entry.schema != catalog_.find(name())));
  if (entry.layout != layout || may_be_stale) {
    TableMap map =
        parse_table_map(table_map, source_.dialect().has_row_metadata ? RowMetadata::read : RowMetadata::ignored);
    if (may_be_sequence(map.table) && !catalog_.find(name()) && is_sequence(source_.session(), name())) {
      entry = {.captured = true, .layout = std::string(layout), .epoch = epoch_};
      return nullptr;
    }
    if (map.named && map.table.columns.back().name == kRowIdName && server_hides_row_ids()) hide_last_column(map.table);
    entry.schema = map.named && !needs_declarations_ ? nullptr : complete(map, before, here);
    entry.table = std::make_shared<const TableDef>(std::move(map.table));
    entry.layout = layout;
  }
  entry.epoch = epoch_;
  return entry.table;
}

SchemaPtr Definitions::complete(TableMap& map, const Position& before, const FilePosition& here) {
  const TableName name = map.table.name;
  const auto waiting = source_.waiting_to("tell the column names of " + name.text());
  const auto fitting_schema = [&] {
    const SchemaPtr schema = catalog_.find(name);
    return schema && fits(*schema, map) ? schema : nullptr;
  };
  const auto fitting_among = [&](const Schemas& found) {
    adopt(found, before, name);
    return found.contains(name) ? fitting_schema() : nullptr;
  };
  if (SchemaPtr schema = fitting_schema()) return schema;
  later_.move_to(before, here);
  if (SchemaPtr schema = fitting_among(recall())) return schema;

  // Reading ahead costs the same for one table as for all. A row shows that its own table's DDL has committed.
  std::vector<TableName> wanted = wanted_tables();
  std::erase_if(wanted, [&](const TableName& other) { return other == name || catalog_.find(other); });
  wanted.push_back(name);
  if (SchemaPtr schema = fitting_among(survey(wanted))) return schema;
  if (SchemaPtr schema = fitting_among(pin_schemas(source_, later_, {&name, 1}))) return schema;

  spdlog::info("searching the older logs for the definition of {}", name.text());
  const Schemas older = schemas_made_before(source_, here, database_outlines(wanted));
  Schemas found;
  std::ranges::copy_if(older, std::inserter(found, found.end()),
                       [&](const auto& made) { return captures_(made.first) || may_be_shadow(made.first); });
  if (SchemaPtr schema = fitting_among(found)) return schema;

  if (map.named) {
    throw UnknownColumns(
        fmt::format("the types and defaults that {} was declared with cannot be known for certain: the table has been "
                    "altered or dropped since, or this account cannot see it",
                    name.text()),
        "give the table as it was then with --schema FILE, a `mysqldump --no-data` file, or grant SELECT on it");
  }
  const bool could_have = source_.dialect().has_row_metadata;
  throw UnknownColumns(
      fmt::format("the column names of {} cannot be known for certain: the log has none{}, and the table has been "
                  "altered or dropped since, or this account cannot see it",
                  name.text(), could_have ? " (binlog_row_metadata is MINIMAL)" : ""),
      fmt::format(
          "give the table as it was then with --schema FILE, a `mysqldump --no-data` file, or grant SELECT on it{}",
          could_have ? "; SET PERSIST binlog_row_metadata = 'FULL'; prevents this for later rows" : ""));
}

bool Definitions::fits(const TableSchema& schema, TableMap& map) {
  TableDef& table = map.table;
  if (needs_declarations_ && !schema.is_declared()) return false;
  if (map.named) return apply_declarations(schema, table);
  if (has_mangled_labels(source_.session(), table.name, schema)) return false;
  TableDef visible = table;
  if (table.columns.size() > schema.columns.size()) {
    if (table.columns.size() - schema.columns.size() > most_hidden_columns(schema)) return false;
    while (visible.columns.size() > schema.columns.size()) {
      if (!hide_last_column(visible)) return false;
    }
  }
  if (!apply_schema(schema, visible) || (map.is_bare && !apply_storage(schema, visible))) return false;
  table = std::move(visible);
  return true;
}

size_t Definitions::most_hidden_columns(const TableSchema& schema) {
  const size_t primary_keys = std::ranges::count_if(schema.keys, &UniqueKey::is_primary);
  if (source_.dialect().logs_key_hashes) return schema.keys.size() - primary_keys;
  return primary_keys == 0 && server_hides_row_ids() ? 1 : 0;
}

bool Definitions::server_hides_row_ids() {
  if (!hides_row_ids_) hides_row_ids_ = hides_row_ids(source_.session());
  return *hides_row_ids_;
}

bool Definitions::log_tells_enough() const {
  return !needs_declarations_ && source_.settings()["binlog_row_metadata"] == "FULL";
}

Effect Definitions::apply(const Statement& statement) {
  Effect effect = catalog_.apply(statement);
  if (!effect.entries.empty()) ++epoch_;
  std::ranges::copy(effect.entries, std::back_inserter(changes_));
  for (const auto& [table, schema] : effect.schemas) {
    if (schema) continue;
    const bool captured = captures_(table);
    if (captured || may_be_shadow(table)) unsettled_.insert(table);
    if (captured) lost_.insert(table);
  }
  if (!effect.dropped_databases.empty()) lost_.clear();
  return effect;
}

void Definitions::end_transaction(const Commit& commit, const Position& before) {
  std::ranges::copy(take(later_.pass(commit)), std::back_inserter(changes_));
  if (changes_.empty()) return;
  std::erase_if(lost_, [&](const TableName& table) {
    return catalog_.find(table) || catalog_.is_free(table) || later_.foresees(table);
  });
  if (!lost_.empty() && !log_tells_enough()) {
    const auto waiting = source_.waiting_to("tell the column names of " + lost_.begin()->text());
    Position after = before;
    after.advance(commit);
    later_.move_to(after, {});
    try_early([&] { std::ranges::copy(take(pin({lost_.begin(), lost_.end()})), std::back_inserter(changes_)); });
  }
  lost_.clear();

  // The transaction's own GTID alone, so that the step also holds on a server that logged the others in another order.
  const std::string uuid = source_.settings().uuid();
  Position from = before.gtids() != nullptr ? Position(uuid, GtidSet()) : Position(uuid, commit.start);
  from.advance(commit);
  steps_.push_back({std::move(from), std::exchange(changes_, {})});
}

void Definitions::learn(const Position& at, bool is_behind) {
  if (is_behind && log_tells_enough()) return;
  later_.move_to(at, {});
  try_early([&] {
    const std::vector<TableName> wanted = wanted_tables();
    adopt(survey(wanted), at);
    if (log_tells_enough()) return;
    if (std::ranges::any_of(wanted, [&](const TableName& table) { return is_wanted(table); })) adopt(recall(), at);
    adopt(pin(wanted), at);
  });
}

SchemaStep Definitions::settle_start(Source& source, const StreamOptions& now) {
  Definitions definitions(source, now);
  if (definitions.log_tells_enough()) return {now.from};
  definitions.learn(now.from, false);
  SchemaStep start{now.from, as_changes(definitions.catalog_.entries())};

  // The last statement after which a table is known that was not before.
  std::optional<Commit> last;
  std::set<TableName> known;
  for (const LaterDdl::Ddl& ddl : definitions.later_.statements()) {
    for (const TableName& table : ddl.after | std::views::keys) {
      if (now.captures(table) && !definitions.catalog_.find(table) && known.insert(table).second) last = ddl.commit;
    }
  }
  if (!last) return start;

  LogReader log(source, now.from, Dump::End::stop);
  for (std::string scratch; !start.from.covers(*last);) {
    const LogEntry* entry = log.next();
    if (entry == nullptr) throw Malformed("the log has lost a statement that it had");
    const LogParser& state = log.state();
    if (entry->role == Role::statement && !now.from.place().covers(state.here())) {
      definitions.apply(read_statement(*entry, state, scratch));
    }
    if (entry->ending == Ending::none) continue;
    definitions.end_transaction(state.commit(), start.from);
    start.from.advance(state.commit());
  }
  start.changes = as_changes(definitions.catalog_.entries());
  return start;
}

bool Definitions::is_wanted(const TableName& table) const {
  const SchemaPtr schema = catalog_.find(table);
  return !schema || schema->charset.empty() || !schema->is_declared();
}

std::vector<TableName> Definitions::wanted_tables() const {
  std::vector<TableName> tables = list_tables(source_.session());
  std::set<std::string> databases;
  for (const TableName& table : tables) {
    if (captures_(table)) databases.insert(table.database);
  }
  std::erase_if(tables, [&](const TableName& table) {
    const bool matters = captures_(table) || (databases.contains(table.database) && may_be_shadow(table));
    return !matters || !is_wanted(table) || unsettled_.contains(table);
  });
  return tables;
}

Schemas Definitions::database_outlines(std::span<const TableName> tables) const {
  Schemas outlines;
  for (const TableName& table : tables) {
    const TableName name = database_entry(table.database);
    apply_change({name, catalog_.entry(name)}, outlines);
  }
  return outlines;
}

Schemas Definitions::recall() { return recall_schemas(later_, std::exchange(later_steps_, {})); }

Schemas Definitions::survey(std::span<const TableName> tables) {
  std::vector<SchemaChange> databases = read_databases(source_.session());
  std::erase_if(databases, [&](const SchemaChange& database) {
    return catalog_.entry(database.table) || !captures_in_(database.table.database);
  });
  return survey_schemas(source_, later_, tables, databases);
}

Schemas Definitions::pin(std::vector<TableName> tables) {
  std::erase_if(tables, [&](const TableName& table) { return catalog_.find(table) != nullptr; });
  return pin_schemas(source_, later_, tables);
}

std::vector<SchemaChange> Definitions::take(const Schemas& found, const TableName& contradicted) {
  std::vector<SchemaChange> taken;
  for (const auto& [name, schema] : found) {
    const bool is_better = schema->is_outline() ? !catalog_.entry(name)
                                                : name == contradicted || !catalog_.find(name) ||
                                                      (is_wanted(name) && !schema->charset.empty()) ||
                                                      (schema->is_declared() && !catalog_.find(name)->is_declared());
    if (is_better) catalog_.set(taken.emplace_back(SchemaChange{name, schema}));
  }
  if (!taken.empty()) ++epoch_;
  return taken;
}

void Definitions::adopt(const Schemas& found, const Position& at, const TableName& contradicted) {
  std::vector<SchemaChange> taken = take(found, contradicted);
  if (!taken.empty()) steps_.push_back({at, std::move(taken)});
}

}  // namespace binlog
