// SELECTs, on the source and on the writer.

#include <algorithm>

#include "binlog/client/session.h"
#include "tests/simulation/fakes.h"

namespace simulation {
namespace {

constexpr unsigned kLockWaitTimeout = 1205;
constexpr unsigned kNoSuchColumn = 1054;
constexpr unsigned kNoSuchTable = 1146;

void add_selected(binlog::RowSet& rows, const Row& row) {
  std::vector<std::string> texts(rows.table()->columns.size(), "0");
  std::ranges::transform(row, texts.begin(), [](int32_t value) { return std::to_string(value); });
  std::vector<std::string_view> cells(texts.begin(), texts.end());
  if (row[route] == kNull) cells[route] = {};
  rows.add(cells);
}

int64_t number_in(const binlog::Row& row, Column column) {
  std::string scratch;
  return std::get<int64_t>(row.value(column, scratch));
}

bool meets(const std::string& condition, int64_t value) { return condition.empty() || value < kLowV; }

bool holds(const binlog::KeyRange& range, bool descending, int64_t key) {
  return !range.after.empty() && (descending ? key >= std::stoi(range.after[0]) : key <= std::stoi(range.after[0]));
}

bool is_in_earlier_range(const binlog::ScanCursor& cursor, int64_t key) {
  return std::ranges::any_of(cursor.earlier,
                             [&](const auto& range) { return holds(range, range.order[0].descending, key); });
}

void require_columns(const binlog::ScanCursor& cursor, const binlog::TableDef& table) {
  std::vector<binlog::KeyRange> ranges = cursor.earlier;
  ranges.push_back(cursor.scanned);
  for (const binlog::KeyRange& range : ranges) {
    if (!range.after.empty() && !table.find(range.order[0].name)) throw binlog::CursorLost("a key column is gone", "");
  }
}

// What both kinds of reader do.
class Selector {
 public:
  explicit Selector(Link shared) : link(std::move(shared)) {}

  binlog::TablePtr remember(const Schema& schema) {
    descending_[schema.definition.get()] = schema.descending;
    return schema.definition;
  }

  // The number of the table, once a SELECT of the definition's columns has got past locks and DDL.
  size_t open(const binlog::TableDef& table) const {
    link.query();
    auto found = find_table(link.server.readable_schemas(), table.name);
    if (found && link.server.is_table_locked(*found)) {
      link.fibers.pause(link.stop, 1ms * link.dice.pick({20, 1000}));
      link.query();
      found = find_table(link.server.readable_schemas(), table.name);
      if (found && link.server.is_table_locked(*found)) throw binlog::SqlError(kLockWaitTimeout, "a lock", "");
    }
    if (!found) throw binlog::SqlError(kNoSuchTable, "no such table", "");
    const Schema& schema = link.server.readable_schemas()[*found];
    if (!table.find(schema.key_name) || !table.find(schema.secret_name) || !table.find(schema.a_name)) {
      throw binlog::SqlError(kNoSuchColumn, "no such column", "");
    }
    return *found;
  }

  // The server compares keys in the order that it has now, whatever the definition says.
  binlog::Chunk read(const binlog::TablePtr& table, binlog::ScanCursor cursor,
                     const std::function<bool(const Row&)>& wanted) const {
    require_columns(cursor, *table);
    const size_t number = open(*table);
    const bool descending = link.server.readable_schemas()[number].descending;
    std::vector<Row> rows;
    for (const auto& [key, row] : link.server.readable_rows()[number]) rows.push_back(row);
    if (descending) std::ranges::reverse(rows);

    const std::vector<binlog::KeyColumn> order{{.name = table->columns[id].name,
                                                .type = binlog::ColumnType::integer,
                                                .descending = descending_.at(table.get())}};
    if (cursor.scanned.order != order) {
      if (!cursor.scanned.after.empty()) cursor.earlier.push_back(cursor.scanned);
      cursor.scanned = {order};
      cursor.last = rows.empty() ? binlog::ScanKey() : binlog::ScanKey{std::to_string(rows.back()[id])};
    }
    std::erase_if(rows, [&](const Row& row) {
      return holds(cursor.scanned, descending, row[id]) || !holds({order, cursor.last}, descending, row[id]);
    });
    const size_t examined = 1 + link.dice.below(8);
    binlog::Chunk chunk{{table, binlog::Row::Origin::select}, cursor, rows.size() >= examined};
    for (const Row& row : std::span(rows).first(std::min(examined, rows.size()))) {
      if (wanted(row) && !is_in_earlier_range(cursor, row[id])) add_selected(chunk.rows, row);
      chunk.cursor.scanned.after = {std::to_string(row[id])};
    }
    link.query();
    return chunk;
  }

  binlog::FilePosition log_end() const {
    link.query();
    return link.server.place_before(link.server.log().size());
  }

  const Link link;

 private:
  std::map<const binlog::TableDef*, bool> descending_;
};

class FakeTableReader final : public binlog::TableReader {
 public:
  explicit FakeTableReader(const Link& link) : selector_(link), link_(selector_.link) {}

  binlog::TablePtr definition(const binlog::TableName& table) override {
    link_.query();
    const std::vector<Schema>& schemas = link_.server.readable_schemas();
    const auto found = find_table(schemas, table);
    return found && !schemas[*found].hidden ? selector_.remember(schemas[*found]) : nullptr;
  }

  bool is_hidden(const binlog::TableName& table) override {
    link_.query();
    const std::vector<Schema>& schemas = link_.server.readable_schemas();
    const auto found = find_table(schemas, table);
    return found && schemas[*found].hidden;
  }

  std::vector<binlog::TableName> list_tables() override {
    link_.query();
    std::vector<binlog::TableName> names;
    for (const Schema& schema : link_.server.readable_schemas()) {
      if (!schema.hidden) names.push_back(schema.name);
    }
    std::ranges::sort(names);
    return names;
  }

  std::map<binlog::TableName, Description> describe(std::span<const binlog::TableName> tables) override {
    std::map<binlog::TableName, Description> described;
    for (const binlog::TableName& name : tables) {
      if (binlog::TablePtr table = definition(name)) described[name] = {std::move(table)};
    }
    return described;
  }
  binlog::FilePosition log_end() override { return selector_.log_end(); }

  binlog::Chunk read_chunk(const binlog::TablePtr& table, const std::string& condition,
                           const binlog::ScanCursor& cursor) override {
    link_.process.hang_while(link_.freezes.chunks, link_.stop);
    // Slow enough for the application to write while a table is scanned.
    link_.fibers.pause(link_.stop, 1ms * link_.dice.pick({0, 30, 200}));
    binlog::Chunk chunk = selector_.read(table, cursor, [&](const Row& row) { return meets(condition, row[v]); });
    link_.fibers.pause(link_.stop, 1ms * link_.dice.pick({0, 30, 200}));
    return chunk;
  }

  std::vector<bool> awaits_scan(const binlog::RowSet& before, const binlog::RowSet& after, const std::string& condition,
                                const binlog::ScanCursor& cursor) override {
    require_columns(cursor, *before.table());
    link_.query();
    std::vector<bool> awaits;
    for (size_t i = 0; i < before.size(); ++i) {
      const int64_t key = number_in(before[i], id);
      const bool is_scanned =
          !cursor.scanned.order.empty() && holds(cursor.scanned, cursor.scanned.order[0].descending, key);
      awaits.push_back(!is_scanned && !is_in_earlier_range(cursor, key) && meets(condition, number_in(after[i], v)));
    }
    return awaits;
  }

  binlog::RowSet find(const Lookup& lookup) override {
    const size_t table = selector_.open(*lookup.table);
    binlog::RowSet rows(lookup.table, binlog::Row::Origin::select);
    for (const auto& [key, row] : link_.server.readable_rows()[table]) {
      if (std::ranges::count(lookup.literals, std::to_string(row.at(lookup.columns[0]))) > 0) add_selected(rows, row);
    }
    return rows;
  }

 private:
  Selector selector_;
  const Link& link_;
};

class FakeDueRows final : public connector::DueRows {
 public:
  explicit FakeDueRows(const Link& link) : selector_(link), link_(selector_.link) {}

  std::vector<binlog::TablePtr> tables(const binlog::TableFilter& filter) override {
    link_.query();
    std::vector<binlog::TablePtr> tables;
    for (const Schema& schema : link_.server.readable_schemas()) {
      if (filter.matches(schema.name, false)) tables.push_back(selector_.remember(schema));
    }
    std::ranges::sort(tables, {}, &binlog::TableDef::name);
    return tables;
  }

  binlog::Chunk read(const connector::Resend& /*resend*/, const binlog::TablePtr& table,
                     const binlog::ScanCursor& cursor) override {
    return selector_.read(table, cursor, [](const Row& row) { return row[status] == 0; });
  }

  binlog::RowSet read_again(const connector::Resend& /*resend*/, const binlog::TablePtr& table,
                            std::span<const std::string> keys) override {
    const size_t number = selector_.open(*table);
    binlog::RowSet rows(table, binlog::Row::Origin::select);
    for (const auto& [key, row] : link_.server.readable_rows()[number]) {
      if (row[status] == 0 && std::ranges::count(keys, std::to_string(key)) > 0) add_selected(rows, row);
    }
    link_.query();
    return rows;
  }

  std::vector<size_t> without_partner(const connector::Unless& /*unless*/, const binlog::RowSet& /*rows*/,
                                      std::span<const size_t> /*which*/) override {
    throw Violation("no rule has an `unless`");
  }

  binlog::FilePosition source_end() override { return selector_.log_end(); }

 private:
  Selector selector_;
  const Link& link_;
};

}  // namespace

std::unique_ptr<binlog::TableReader> fake_table_reader(const Link& link) {
  return std::make_unique<FakeTableReader>(link);
}

std::unique_ptr<connector::DueRows> fake_due_rows(const Link& link) { return std::make_unique<FakeDueRows>(link); }

}  // namespace simulation
