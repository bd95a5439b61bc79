#include "connector/writeback/due_rows.h"

#include <fmt/format.h>

#include "binlog/sql/literal.h"
#include "connector/config/times.h"
#include "connector/expression/columns.h"
#include "connector/writeback/statements.h"

namespace connector {
namespace {

constexpr size_t kProbesPerQuery = 200;

}  // namespace

DueRows::DueRows(const Config& config, size_t rule, const Resend& resend, binlog::TablePtr table,
                 binlog::Session& session, RuleSet& rules, const std::stop_token& stop)
    : rule_(rule),
      resend_(resend),
      table_(std::move(table)),
      session_(session),
      rules_(rules),
      condition_(due_condition(resend, *table_)),
      scan_(session, table_, {condition_, sql_time_zone(config.source.time_zone), true}) {
  if (resend.unless) partners_.emplace(resend.unless->endpoint.value_or(writer_endpoint(config.source)), stop);
}

DueRows::Page DueRows::next(binlog::ScanCursor& cursor, bool& more) {
  binlog::Chunk chunk = scan_.read(cursor);
  more = chunk.end.has_value();
  if (more) cursor.after = *chunk.end;
  return sift(std::move(chunk.rows));
}

DueRows::Page DueRows::again(const Page& page) {
  const std::string keys = binlog::sql_in(table_->key_names(), key_literals(page.rows, page.due));
  return sift({session_, table_, fmt::format("WHERE {} AND {} {}", keys, condition_, binlog::order_by_key(*table_))});
}

bool DueRows::exhausted(const binlog::Row& row) const {
  if (!resend_.limit) return false;
  const size_t column = find_column(*table_, *resend_.count);
  return !row.is_null(column) && std::stod(std::string(row.cell(column))) >= static_cast<double>(*resend_.limit);
}

DueRows::Page DueRows::sift(binlog::Selection rows) {
  Page page{std::move(rows)};
  for (size_t i = 0; i < page.rows.size(); ++i) {
    if (rules_.passes_scanned(rule_, table_, page.rows[i])) page.due.push_back(i);
  }
  if (partners_) drop_partnered(page);
  return page;
}

// The other server answers for each row, as only it knows what its columns take for equal.
void DueRows::drop_partnered(Page& page) {
  const Unless& unless = *resend_.unless;
  std::vector<size_t> alone;
  for (std::span<const size_t> rest = page.due; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kProbesPerQuery));
    rest = rest.subspan(some.size());
    std::vector<std::string> probes;
    for (const size_t row : some) {
      std::vector<std::string> tests;
      tests.reserve(unless.match.size());
      for (const auto& [theirs, ours] : unless.match) {
        tests.push_back(fmt::format("{} = {}", binlog::quote_name(theirs.name),
                                    binlog::comparable_literal(page.rows[row], find_column(*table_, ours))));
      }
      probes.push_back(
          fmt::format("EXISTS (SELECT 1 FROM {} WHERE {})", quote_name(unless.table), fmt::join(tests, " AND ")));
    }
    const binlog::Result found = partners_->query(fmt::format("SELECT {}", fmt::join(probes, ", ")));
    for (size_t i = 0; i < some.size(); ++i) {
      if (found.rows[0][i] == "0") alone.push_back(some[i]);
    }
  }
  page.due = std::move(alone);
}

std::vector<std::string> key_literals(const binlog::Selection& rows, std::span<const size_t> which) {
  std::vector<std::string> literals;
  std::string scratch;
  for (const size_t row : which) {
    for (const size_t column : rows.table()->key)
      literals.push_back(binlog::sql_literal(rows[row].value(column, scratch)));
  }
  return literals;
}

}  // namespace connector
