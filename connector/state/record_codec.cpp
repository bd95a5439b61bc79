#include "connector/state/record_codec.h"

namespace connector::stored {
namespace {

using binlog::ForeignKey;
using binlog::TableName;

template <typename T>
T parsed(const json& text, const char* what) {
  std::optional<T> value = T::parse(text.get<std::string>());
  if (!value) damaged(fmt::format("it has {} that cannot be read", what));
  return std::move(*value);
}

int64_t write_time(base::Instant time) { return time.time_since_epoch().count(); }
base::Instant read_time(const json& in) { return base::Instant(std::chrono::microseconds(read_number<int64_t>(in))); }

json write_landmark(const std::optional<binlog::Landmark>& landmark) {
  if (!landmark) return {};
  return json::array({landmark->gtid ? json(landmark->gtid->text()) : json(), landmark->server_uuid,
                      landmark->start.text(), landmark->time_us});
}

std::optional<binlog::Landmark> read_landmark(const json& in) {
  if (in.is_null()) return std::nullopt;
  binlog::Landmark landmark{std::nullopt, in.at(1), parsed<binlog::FilePosition>(in.at(2), "a position"),
                            read_number<int64_t>(in.at(3))};
  if (!in.at(0).is_null()) landmark.gtid = parsed<binlog::Gtid>(in.at(0), "a GTID");
  return landmark;
}

json write_name(const TableName& name) { return json::array({name.database, name.table}); }
TableName read_name(const json& in) { return {in.at(0), in.at(1)}; }

// There can be many thousands of names, so they are grouped by database.
json write_names(const std::set<TableName>& names) {
  json out = json::object();
  for (const auto& [database, table] : names) out[database].push_back(table);
  return out;
}

std::set<TableName> read_names(const json& in) {
  std::set<TableName> names;
  for (const auto& [database, tables] : in.items()) {
    for (const json& table : items(tables)) names.insert({database, table});
  }
  return names;
}

json write_foreign_key(const ForeignKey& key) {
  return json::array({key.name, write_name(key.table), key.columns, write_name(key.parent), key.parent_columns,
                      key.on_delete, key.on_update});
}

ForeignKey::Action read_action(const json& in) {
  const auto action = static_cast<ForeignKey::Action>(read_number<uint8_t>(in));
  if (action > ForeignKey::Action::set_null) damaged("a foreign key has an unknown action");
  return action;
}

ForeignKey read_foreign_key(const json& in) {
  return {in.at(0),
          read_name(in.at(1)),
          in.at(2),
          read_name(in.at(3)),
          in.at(4),
          read_action(in.at(5)),
          read_action(in.at(6))};
}

json write_aliases(const Aliases& aliases) {
  json out{{"tables", json::array()}, {"columns", json::object()}, {"renames", json::array()}};
  for (const auto& [table, columns] : aliases.renames.tables)
    out["renames"].push_back(json::array({write_name(table), columns}));
  for (const auto& [pattern, names] : aliases.tables)
    out["tables"].push_back(json::array({write_pattern(pattern), write_names(names)}));
  for (const auto& [column, names] : aliases.columns) {
    out["columns"][column] = write_all(
        names, [](const Aliases::Column& name) { return json::array({write_name(name.first), name.second}); });
  }
  if (!aliases.all_names) return out;
  out["all_tables"] = write_all(aliases.all_names->tables, [](const auto& table) {
    return json::array({write_name(table.first), write_names(table.second)});
  });
  out["all_columns"] = write_all(aliases.all_names->columns, [](const auto& column) {
    return json::array({write_name(column.first.first), column.first.second, column.second});
  });
  return out;
}

Aliases read_aliases(const json& in) {
  Aliases aliases;
  for (const json& each : items(in.at("tables")))
    aliases.tables.push_back({read_pattern(each.at(0)), read_names(each.at(1))});
  for (const auto& [column, list] : in.at("columns").items()) {
    std::set<Aliases::Column>& names = aliases.columns[column];
    for (const json& name : items(list)) names.emplace(read_name(name.at(0)), name.at(1).get<std::string>());
  }
  for (const json& each : items(in.at("renames"))) each.at(1).get_to(aliases.renames.tables[read_name(each.at(0))]);
  if (!in.contains("all_tables")) return aliases;
  Aliases::AllNames& all = aliases.all_names.emplace();
  for (const json& each : items(in.at("all_tables"))) all.tables[read_name(each.at(0))] = read_names(each.at(1));
  for (const json& each : items(in.at("all_columns")))
    each.at(2).get_to(all.columns[{read_name(each.at(0)), each.at(1)}]);
  return aliases;
}

}  // namespace

json write_log_record(const LogRecord& log) {
  return {{"last", write_landmark(log.last)},
          {"last_sent", write_landmark(log.last_sent)},
          {"silent", log.silent.text()},
          {"untouched", log.untouched.text()}};
}

LogRecord read_log_record(const json& in) {
  return {read_landmark(in.at("last")), read_landmark(in.at("last_sent")),
          parsed<binlog::GtidSet>(in.at("silent"), "GTIDs"), parsed<binlog::GtidSet>(in.at("untouched"), "GTIDs")};
}

json write_branches(const binlog::EmptyBranches& branches) {
  json out = json::object();
  for (const auto& [xid, tables] : branches) out[xid] = write_names(tables);
  return out;
}

binlog::EmptyBranches read_branches(const json& in) {
  binlog::EmptyBranches branches;
  for (const auto& [xid, tables] : in.items()) branches[xid] = read_names(tables);
  return branches;
}

json write_table_records(const TableRecords& records) {
  const auto write_departure = [](const auto& each) {
    return json::array({write_name(each.first), write_name(each.second)});
  };
  return {{"filled", write_names(records.filled)},
          {"departed", write_all(records.departed, write_departure)},
          {"cascading_keys", write_all(records.cascading_keys, write_foreign_key)},
          {"aliases", write_aliases(records.aliases)}};
}

TableRecords read_table_records(const json& in) {
  TableRecords records{.filled = read_names(in.at("filled")),
                       .cascading_keys = read_all(in.at("cascading_keys"), read_foreign_key),
                       .aliases = read_aliases(in.at("aliases"))};
  for (const json& each : items(in.at("departed"))) records.departed[read_name(each.at(0))] = read_name(each.at(1));
  return records;
}

json write_offset_move(const OffsetMove& move) {
  return {{"time_us", write_time(move.time)}, {"from", move.from}, {"to", move.to}, {"skipped", move.skipped}};
}

OffsetMove read_offset_move(const json& in) {
  return {read_time(in.at("time_us")), in.at("from"), in.at("to"), in.at("skipped")};
}

json write_fault(const StoredFault& fault) {
  return {{"time_us", write_time(fault.time)},
          {"cause", fault.cause},
          {"fix", fault.fix},
          {"holds", fault.holds},
          {"is_past", fault.is_past}};
}

StoredFault read_fault(const json& in) {
  return {read_time(in.at("time_us")), in.at("cause"), in.at("fix"), in.at("holds"), in.at("is_past")};
}

json write_backfill(const Backfill& backfill) {
  return {{"id", backfill.id},        {"time_us", write_time(backfill.time)},
          {"rule", backfill.rule},    {"tables", write_pattern(backfill.tables)},
          {"where", backfill.where},  {"state", backfill.state},
          {"reason", backfill.reason}};
}

Backfill read_backfill(const json& in) {
  const auto state = static_cast<Backfill::State>(read_number<uint8_t>(in.at("state")));
  if (state > Backfill::State::failed) damaged("a backfill has an unknown state");
  return {
      in.at("id"),    read_time(in.at("time_us")), in.at("rule"), read_pattern(in.at("tables")), in.at("where"), state,
      in.at("reason")};
}

json write_backfills(const Backfills& backfills) {
  return {{"list", write_all(backfills.list, write_backfill)},
          {"forgotten_up_to_us", write_time(backfills.forgotten_up_to)}};
}

Backfills read_backfills(const json& in) {
  return {read_all(in.at("list"), read_backfill), read_time(in.at("forgotten_up_to_us"))};
}

json write_dead_letters(const DeadLetters& letters) {
  const auto write = [](const DeadLetterRecord& letter) {
    return json::array({write_time(letter.time), letter.transaction, write_name(letter.table), letter.ordinal,
                        letter.rule, letter.text, letter.is_refusal});
  };
  return {{"latest", write_all(letters.latest, write)},
          {"refusals_forgotten_up_to_us", write_time(letters.refusals_forgotten_up_to)}};
}

DeadLetters read_dead_letters(const json& in) {
  DeadLetters letters{.refusals_forgotten_up_to = read_time(in.at("refusals_forgotten_up_to_us"))};
  for (const json& each : items(in.at("latest"))) {
    letters.latest.push_back({read_time(each.at(0)), each.at(1), read_name(each.at(2)),
                              read_number<uint64_t>(each.at(3)), each.at(4), each.at(5), each.at(6)});
  }
  return letters;
}

}  // namespace connector::stored
