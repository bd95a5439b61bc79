#include "tests/soak/tables.h"

#include <fmt/core.h>

namespace soak {
namespace {

constexpr int64_t kStagedRows = 250;

}  // namespace

Scanned Tables::newest(bool event) const {
  const Workload& workload = database_.workload();
  const Scanned last = workload.scanned(workload.rounds);
  return last.is_event() == event ? last : workload.scanned(last.round - 1);
}

void Tables::swap_ledger() {
  const Scanned ledger = newest(false);
  support::MySql& primary = database_.primary();
  ledger.create_as(primary, "soak.staged", kStagedRows, ++database_.workload().tokens);
  database_.hold_writers(
      [&] { primary.sql(fmt::format("RENAME TABLE {0} TO soak.retired, soak.staged TO {0}", ledger.table())); });
  primary.sql("DROP TABLE soak.retired");
  ++replacements_[ledger.round];
}

void Tables::rename_ledger_away_and_back() {
  const Scanned ledger = newest(false);
  database_.hold_writers([&] {
    database_.primary().sql({fmt::format("RENAME TABLE {} TO soak.away", ledger.table()),
                             fmt::format("RENAME TABLE soak.away TO {}", ledger.table())});
  });
  ++replacements_[ledger.round];
}

void Tables::rename_guests() {
  const Scanned from = newest(true);
  const Scanned to{from.round, !from.renamed};
  database_.hold_writers([&] {
    database_.primary().sql(fmt::format("RENAME TABLE {} TO {}", from.table(), to.table()));
    database_.workload().renamed_round = to.renamed ? to.round : 0;
  });
}

void Tables::rename_columns() {
  const Accounts from{database_.workload().column_renames};
  const Accounts to{from.renames + 1};
  database_.hold_writers(
      [&] {
        database_.primary().sql(fmt::format(
            fmt::runtime(support::is_mysql_5() ? "ALTER TABLE {} CHANGE {} {} INT, CHANGE {} {} VARCHAR(30)"
                                               : "ALTER TABLE {} RENAME COLUMN {} TO {}, RENAME COLUMN {} TO {}"),
            Accounts::kTable, from.column("level"), to.column("level"), from.column("secret"), to.column("secret")));
        database_.workload().column_renames = to.renames;
      },
      false);
}

void Tables::swap_for_shadow(uint32_t choice) {
  const std::array<std::string, 4> tables{newest(false).table(), newest(true).table(), "soak.rows_hot",
                                          Accounts::kTable};
  const std::string& table = tables.at(choice % tables.size());
  const std::string shadow = "soak._" + table.substr(table.find('.') + 1);
  support::MySql& primary = database_.primary();
  database_.hold_writers([&] {
    primary.sql({fmt::format("CREATE TABLE {}_gho LIKE {}", shadow, table),
                 fmt::format("INSERT INTO {}_gho SELECT * FROM {}", shadow, table),
                 fmt::format("RENAME TABLE {1} TO {0}_del, {0}_gho TO {1}", shadow, table)});
  });
  primary.sql(fmt::format("DROP TABLE {}_del", shadow));
}

}  // namespace soak
