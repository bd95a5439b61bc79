// What the shop does to its tables as a whole.

#include <fmt/format.h>

#include "tests/simulation/application.h"

namespace simulation {

using binlog::TableName;

void Application::alter_table(Server& server) {
  std::vector<Schema> schemas = server.schemas();
  const size_t table = pick_table(server, dice_.one_in(5) ? "stage" : "shop");
  Schema& schema = schemas[table];
  Transaction ddl{.ddl = "ALTER TABLE " + schema.name.table};
  const auto rename_column = [&](std::string& name) {
    ddl.effect.renamed_columns.push_back({schema.name, name, name + "x"});
    name += "x";
  };
  switch (dice_.below(6)) {
    case 0:
      ++schema.added_columns;
      break;
    case 1:
      schema.descending = !schema.descending;
      break;
    case 2:
      if (renames_secrets) rename_column(schema.secret_name);
      break;
    case 3:
      rename_column(schema.key_name);
      break;
    case 4:
      if (renames_named_columns) rename_column(schema.a_name);
      break;
    default: {
      const TableName name{dice_.one_in(2) ? "shop" : "stage", fmt::format("t_{}", next_table_name_++)};
      schemas.push_back(defined({name}));
      return server.append({.ddl = "CREATE TABLE " + name.table, .effect = {.successions = {{std::nullopt, name}}}},
                           schemas);
    }
  }
  schema = defined(schema);
  server.append(std::move(ddl), std::move(schemas));
}

void Application::replace_table(Server& server) {
  std::vector<Schema> schemas = server.schemas();
  const size_t table = pick_table(server, "shop");
  const size_t staged = pick_table(server, "stage");
  const TableName name = schemas[table].name;
  const TableName fresh{"shop", fmt::format("t_{}", next_table_name_++)};
  const TableName gone{"gone", fresh.table};
  Transaction ddl{.ddl = fmt::format("RENAME {} {} {}", name.table, schemas[staged].name.table, fresh.table),
                  .emptied = {name}};
  std::vector<binlog::Succession>& successions = ddl.effect.successions;
  const auto rename = [&](size_t number, const TableName& to) {
    successions.push_back({schemas[number].name, to});
    schemas[number].name = to;
    schemas[number] = defined(schemas[number]);
  };
  const bool stays = table == kFirstOrders;  // some rules name it
  switch (dice_.below(7)) {
    case 0:
      if (stays) return;
      rename(table, fresh);
      break;
    case 1:  // a copy with the same rows takes its place
      successions = {{name, gone}, {TableName{"copy", fresh.table}, name}};
      break;
    case 2:  // the same, by gh-ost
      successions = {{name, TableName{"shop", '_' + name.table + "_del"}},
                     {TableName{"shop", '_' + name.table + "_gho"}, name}};
      ddl.emptied.clear();
      break;
    case 3:
      ddl.effect.truncated = {name};
      ddl.cleared = table;
      break;
    case 4:
      if (stays) return;
      rename(table, gone);
      successions.back().to.reset();
      ddl.cleared = table;
      break;
    case 5:
      if (staged == kUncaptured) return;
      rename(staged, fresh);
      ddl.emptied.clear();
      break;
    default:
      // An event's scan stops if the columns that it goes by are gone.
      if (stays || staged == kUncaptured || schemas[staged].key_name != schemas[table].key_name) return;
      rename(table, gone);
      rename(staged, name);
      ddl.cleared = table;
  }
  schemas[table] = defined(schemas[table]);
  server.append(std::move(ddl), std::move(schemas));
}

void Application::grant_tables(Server& server) {
  std::vector<Schema> schemas = server.schemas();
  for (Schema& schema : schemas) schema.hidden = false;
  server.append({.ddl = "GRANT SELECT ON shop.* TO cdc"}, std::move(schemas));
}

}  // namespace simulation
