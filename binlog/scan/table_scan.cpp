#include "binlog/scan/table_scan.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/sql/literal.h"

namespace binlog {
namespace {

// Other tables show no one moment to two statements.
bool is_transactional(Session& session, const TableName& table) {
  return session.value(fmt::format("SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND "
                                   "TABLE_NAME = {}",
                                   quote_text(table.database), quote_text(table.table))) == "InnoDB";
}

constexpr const char* kUtc = "'+00:00'";

KeyIndex key_index(const TableDef& table, std::vector<Index> indexes) {
  if (table.key.empty()) throw keyless_fault(table.name);
  return find_key_index(table, std::move(indexes));
}

bool select_can_walk(const KeyIndex& index) {
  return index.ordered && std::ranges::all_of(index.order, [](const KeyColumn& column) {
           return column.prefix == 0 && column.type != ColumnType::enumeration && column.type != ColumnType::set;
         });
}

ScanKey final_key(const RowSet& rows) { return scan_key(rows[rows.size() - 1]); }

}  // namespace

TableScan::TableScan(Session& session, TablePtr table, std::vector<Index> indexes, ScanFilter filter, Pace pace)
    : session_(session),
      table_(std::move(table)),
      filter_(std::move(filter)),
      index_(key_index(*table_, std::move(indexes))),
      sql_(*table_, index_.order, KeySql::Instants::in_utc),
      pace_(pace) {
  filter_.time_zone = scan_time_zone(*table_, filter_.time_zone);
  if (filter_.selective) {
    method_ = Method::search;
  } else if (!select_can_walk(index_)) {
    if (index_.ordered) handler_ = IndexHandler::open(session_, table_, index_, filter_.time_zone == kUtc);
    method_ = handler_ ? Method::handler : Method::sort;
  }
}

Chunk TableScan::read(const ScanCursor& cursor) {
  const ScanCursor start = continued_in(index_.order, cursor, *table_);
  Chunk chunk{RowSet(table_, Row::Origin::select), start};
  std::string condition = outside(chunk.cursor.earlier, *table_, KeySql::Instants::any_zone);
  if (!filter_.condition.empty())
    condition += (condition.empty() ? "" : " AND ") + enclose_condition(filter_.condition);

  try {
    if (method_ != Method::handler) {
      select(chunk, condition);
    } else if (condition.empty() && handler_->has_whole_rows()) {
      walk(chunk, condition);
    } else {
      walk_and_fetch(chunk, condition);
    }
  } catch (const SqlError& error) {
    if (!pace_.slow_down(error)) throw;
    return {RowSet(table_, Row::Origin::select), start, true};
  }
  // Not before now, since most tables fit in one chunk.
  if (chunk.more && chunk.cursor.last.empty()) chunk.cursor.last = last_key();
  return chunk;
}

void TableScan::select(Chunk& chunk, const std::string& condition) {
  ScanKey& after = chunk.cursor.scanned.after;
  const size_t span = pace_.rows();
  const auto start = Pace::Clock::now();
  // However few rows match, one read looks at no more than so many.
  const bool bounded = !condition.empty() && method_ != Method::search;
  const ScanKey bound =
      bounded
          ? key_at(fmt::format("{} {} LIMIT 1 OFFSET {}", where(after, chunk.cursor.last), sql_.order_by(), span - 1))
          : ScanKey();
  const auto middle = Pace::Clock::now();
  chunk.rows = select_rows(session_, table_,
                           fmt::format("{} AND {} {} LIMIT {}", where(after, bound.empty() ? chunk.cursor.last : bound),
                                       condition.empty() ? "TRUE" : condition, sql_.order_by(), span),
                           Pace::kMostBytes, hints());
  // Fewer rows would not shorten a search or a sort, so only the time that the condition adds to a sort counts.
  Pace::Clock::duration taken = Pace::Clock::now() - middle;
  if (method_ != Method::range) taken = bounded ? taken - 2 * (middle - start) : Pace::Clock::duration::zero();

  const bool cut_short = chunk.rows.bytes() > Pace::kMostBytes;
  const bool full = cut_short || chunk.rows.size() == span;
  chunk.more = full || !bound.empty();
  if (!full && !bound.empty()) {
    after = bound;
  } else if (!chunk.rows.empty()) {
    after = final_key(chunk.rows);
  }
  if (chunk.more) pace_.adapt(cut_short ? chunk.rows.size() : span, chunk.rows.bytes(), taken);
}

void TableScan::walk(Chunk& chunk, const std::string& condition) {
  ScanKey& after = chunk.cursor.scanned.after;
  const auto start = Pace::Clock::now();
  size_t bytes = 0;
  chunk.rows = handler_->read(after.empty() ? ScanKey() : sql_.literals(after), pace_.rows(), Pace::kMostBytes, bytes);
  if (chunk.rows.empty()) return;
  const size_t examined = chunk.rows.size();
  chunk.more = examined == pace_.rows() || bytes > Pace::kMostBytes;
  after = final_key(chunk.rows);

  if (!condition.empty() || !handler_->has_whole_rows()) {
    chunk.rows = fetch(chunk.rows, condition);
    bytes = std::max(bytes, chunk.rows.bytes());
    if (chunk.rows.bytes() > Pace::kMostBytes) {
      chunk.more = true;
      after = final_key(chunk.rows);
    }
  }
  if (!chunk.more) return;
  pace_.adapt(examined, bytes, Pace::Clock::now() - start);
  // The chunk may have run past `last`, which does no harm.
  if (!chunk.cursor.last.empty())
    chunk.more = session_.value("SELECT " + sql_.is_after(chunk.cursor.last, after)) == "1";
}

RowSet TableScan::fetch(const RowSet& keys, const std::string& condition) {
  const std::string hints = fmt::format("{} {}", pace_.time_limit(), IndexHandler::kFetchHint);
  RowSet rows = select_rows(session_, table_, handler_->fetch_clauses(keys, condition), Pace::kMostBytes, hints);
  if (rows.size() == keys.size() || rows.bytes() > Pace::kMostBytes) return rows;

  // A key that the server does not take for its own literal would lose its row without a word.
  const auto count_all = [&] {
    return std::stoull(session_.value(fmt::format("SELECT /*+ {} */ COUNT(*) FROM {} {}", hints,
                                                  quote_name(table_->name), handler_->fetch_clauses(keys, ""))));
  };
  const size_t found = condition.empty() ? rows.size() : count_all();
  if (found == keys.size() || !is_transactional(session_, table_->name)) return rows;
  throw base::Fault(fmt::format("{} cannot be scanned for a snapshot: the server finds {} rows by {} of their keys",
                                table_->name.text(), found, keys.size()),
                    "give it a primary key without a prefix, ENUM or SET, exclude it, or set snapshot = false");
}

// Both steps see one moment, or the fetch would miss a row whose key has just changed beyond its prefix.
void TableScan::walk_and_fetch(Chunk& chunk, const std::string& condition) {
  session_.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  session_.execute("START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT");
  const auto finish = [&] { session_.execute("ROLLBACK AND NO CHAIN NO RELEASE"); };
  try {
    walk(chunk, condition);
  } catch (const base::Fault&) {
    finish();
    throw;
  }
  finish();
}

std::string TableScan::where(const ScanKey& after, const ScanKey& last) const {
  return fmt::format("{} WHERE {} AND {}",
                     method_ == Method::range ? "FORCE INDEX (" + quote_name(index_.name) + ")" : "",
                     after.empty() ? "TRUE" : sql_.after(after), last.empty() ? "TRUE" : sql_.up_to(last));
}

std::string TableScan::hints() const {
  if (method_ == Method::range) return std::string(pace_.time_limit());
  // A key has at most 3,072 bytes, but a collation can make many weights of each.
  return fmt::format("{} SET_VAR(max_sort_length = 262144)", kWithinPatience);
}

ScanKey TableScan::key_at(const std::string& clauses) {
  TableDef key_only{table_->name};
  for (const size_t column : table_->key) {
    key_only.key.push_back(key_only.columns.size());
    key_only.columns.push_back(table_->columns[column]);
  }
  const RowSet rows =
      select_rows(session_, std::make_shared<const TableDef>(std::move(key_only)), clauses, Pace::kMostBytes, hints());
  return rows.empty() ? ScanKey() : scan_key(rows[0]);
}

// Empty if it cannot be found in time. The next chunk tries again.
ScanKey TableScan::last_key() {
  // To find the very last key, a search would have to sort the whole table.
  const bool among_matches = method_ == Method::search && !filter_.condition.empty() && !select_can_walk(index_);
  try {
    if (handler_) return handler_->last_key();
    return key_at(fmt::format("{} AND {} {} LIMIT 1", where({}, {}),
                              among_matches ? enclose_condition(filter_.condition) : "TRUE", sql_.order_by(true)));
  } catch (const SqlError& error) {
    if (!error.timed_out()) throw;
    return {};
  }
}

std::string scan_time_zone(const TableDef& table, const std::string& configured) {
  const auto is_timestamp = [&](size_t column) { return table.columns[column].type == ColumnType::timestamp; };
  return std::ranges::any_of(table.key, is_timestamp) ? kUtc : configured;
}

base::Fault keyless_fault(const TableName& table) {
  return base::Fault(
      fmt::format("{} cannot be scanned for a snapshot: it has no primary key, and no unique key of NOT NULL "
                  "columns",
                  table.text()),
      "give it a primary key, exclude it, or set snapshot = false");
}

}  // namespace binlog
