#include "binlog/statements/server_objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/letter_case.h"
#include "binlog/sql/lexer.h"

namespace binlog {
namespace {

using Kind = Object::Kind;

constexpr unsigned kNoDatabaseSelected = 1046;
constexpr unsigned kNoSuchRoutine = 1305;
constexpr unsigned kNotAView = 1347;
constexpr unsigned kNoSuchTrigger = 1360;
// From this version a table's triggers are loaded when it is first written, and no longer when it is first opened.
constexpr unsigned kLazyTriggersVersion = 90100;

template <typename Map, typename Ask>
const typename Map::mapped_type& remembered(Map& answers, const typename Map::key_type& key, Ask ask) {
  const auto found = answers.find(key);
  return found != answers.end() ? found->second : answers.emplace(key, ask()).first->second;
}

uint64_t mode_bits(std::string_view sql_mode) {
  const auto has = [&](std::string_view mode) { return sql_mode.find(mode) != std::string_view::npos; };
  return (has("ANSI_QUOTES") ? kAnsiQuotes : 0) | (has("NO_BACKSLASH_ESCAPES") ? kNoBackslashEscapes : 0);
}

}  // namespace

Session& ServerObjects::session() {
  asked_ = true;
  return connect_();
}

const Grants& ServerObjects::grants() {
  if (!answers_.grants) answers_.grants.emplace(session());
  return *answers_.grants;
}

std::vector<Object> ServerObjects::ask_for(Kind kind, const std::string& query) {
  std::vector<Object> objects;
  for (const auto& row : session().query(query).rows) {
    const TableName name{row[0], kind == Kind::relation ? row[1] : base::lower_case(row[1])};
    objects.push_back({kind, stored_name(name, fold_case_)});
    if (kind == Kind::trigger) spellings_[objects.back()] = row[1];
  }
  return objects;
}

const std::set<Object>& ServerObjects::listed() {
  if (answers_.listed) return *answers_.listed;
  const std::string routines =
      "SELECT ROUTINE_SCHEMA, ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = ";
  std::set<Object> objects;
  for (const auto& [kind, query] : std::initializer_list<std::pair<Kind, std::string>>{
           {Kind::relation, "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW'"},
           {Kind::function, routines + "'FUNCTION'"},
           {Kind::procedure, routines + "'PROCEDURE'"}}) {
    for (Object& object : ask_for(kind, query)) objects.insert(std::move(object));
  }
  return answers_.listed.emplace(std::move(objects));
}

bool ServerObjects::may_hide(const Object& routine) {
  if (grants().allow_everywhere("select") || grants().allow_everywhere("show_routine")) return false;
  return routine.kind == Kind::procedure || !is_built_in(routine.name.table);
}

// The session has no database, and the server complains of that only for a name that must be a stored function's.
bool ServerObjects::is_built_in(const std::string& function) {
  return remembered(answers_.built_in, function, [&] {
    if (!std::ranges::all_of(function, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) return false;
    try {
      session().query(fmt::format("SELECT {}() LIMIT 0", function));
      return true;
    } catch (const SqlError& error) {
      return error.code() != kNoDatabaseSelected && error.code() != kNoSuchRoutine;
    }
  });
}

const std::optional<std::vector<Object>>& ServerObjects::triggers_near(const TableName& table) {
  return remembered(answers_.triggers, table, [&]() -> std::optional<std::vector<Object>> {
    if (!grants().allow("trigger", table)) return loaded_triggers(table);
    return ask_for(Kind::trigger, fmt::format("SELECT TRIGGER_SCHEMA, TRIGGER_NAME FROM information_schema.TRIGGERS "
                                              "WHERE EVENT_OBJECT_SCHEMA = {} AND EVENT_OBJECT_TABLE = {}",
                                              quote_text(table.database), quote_text(table.table)));
  });
}

// performance_schema names every trigger that the server has loaded, though not its table.
std::optional<std::vector<Object>> ServerObjects::loaded_triggers(const TableName& table) {
  try {
    session().query(fmt::format("SELECT 1 FROM {} LIMIT 0", quote_name(table)));
    if (session().dialect().version >= kLazyTriggersVersion &&
        session()
            .value(fmt::format("SELECT 1 FROM performance_schema.table_io_waits_summary_by_table WHERE "
                               "OBJECT_SCHEMA = {} AND OBJECT_NAME = {} AND COUNT_WRITE > 0",
                               quote_text(table.database), quote_text(table.table)))
            .empty()) {
      return std::nullopt;
    }
    auto triggers = ask_for(Kind::trigger,
                            "SELECT OBJECT_SCHEMA, OBJECT_NAME FROM performance_schema."
                            "events_statements_summary_by_program WHERE OBJECT_TYPE = 'TRIGGER' AND OBJECT_SCHEMA = " +
                                quote_text(table.database));
    for (Object& trigger : triggers) trigger.name.database = table.database;
    const bool whole = session().value(
                           "SELECT @@performance_schema AND VARIABLE_VALUE = 0 FROM performance_schema.global_status "
                           "WHERE VARIABLE_NAME = 'Performance_schema_program_lost'") == "1";
    return whole ? std::optional(std::move(triggers)) : std::nullopt;
  } catch (const SqlError& error) {
    if (error.missing()) return std::vector<Object>();
    if (!error.denied()) throw;
    return std::nullopt;
  }
}

ProgramPtr ServerObjects::program(const Object& object) {
  return remembered(answers_.programs, object, [&]() -> ProgramPtr {
    try {
      return show_create(object);
    } catch (const SqlError& error) {
      const bool gone = error.code() == kNoSuchRoutine || error.code() == kNoSuchTrigger || error.code() == kNotAView;
      if (!gone && !error.missing() && !error.denied()) throw;
      return nullptr;
    }
  });
}

// The bodies in information_schema have lost their escapes, so they do not read as SQL.
ProgramPtr ServerObjects::show_create(const Object& object) {
  const std::map<Kind, std::string_view> words{{Kind::relation, "VIEW"},
                                               {Kind::trigger, "TRIGGER"},
                                               {Kind::function, "FUNCTION"},
                                               {Kind::procedure, "PROCEDURE"}};
  const TableName name{object.name.database, object.kind == Kind::trigger ? spellings_[object] : object.name.table};
  const Result shown = session().query(fmt::format("SHOW CREATE {} {}", words.at(object.kind), quote_name(name)));
  if (shown.rows.empty()) return nullptr;
  const std::string& sql = shown.rows[0].at(object.kind == Kind::relation ? 1 : 2);
  const auto changes = read_object_changes(
      {.sql = sql, .database = name.database, .sql_mode = mode_bits(shown.at(0, "sql_mode")), .has_xid = true},
      fold_case_);
  return changes.empty() ? nullptr : changes.front().program;
}

bool ServerObjects::has_column(const TableName& table, const std::string& column) {
  return remembered(answers_.columns, {table, column}, [&] {
    try {
      session().query(fmt::format("SELECT {} FROM {} LIMIT 0", quote_name(column), quote_name(table)));
      return true;
    } catch (const SqlError& error) {
      if (!error.missing() && !error.denied()) throw;
      return false;
    }
  });
}

}  // namespace binlog
