#include "connector/tables/table_watch.h"

#include <algorithm>
#include <utility>

#include "connector/rules/compile.h"

namespace connector {

using binlog::TableName;

TableWatch::TableWatch(const WatchOptions& options, const TableRecords& stored, SharedAliases& aliases,
                       Cascades::ReadKeys read_keys, const std::stop_token& stop)
    : options_(options),
      aliases_(aliases),
      hides_cascades_(read_keys != nullptr),
      arrivals_(options),
      copies_(options, stored.filled),
      departures_(options, aliases, stored.departed, stop),
      cascades_(options, hides_cascades_ ? stored.cascading_keys : std::vector<binlog::ForeignKey>(),
                std::move(read_keys)) {}

TableRecords TableWatch::start(std::span<const TableName> captured) {
  Copies::refuse_clashes(options_, captured);
  arrivals_.add(captured);
  copies_.add(captured);
  if (hides_cascades_) cascades_.look_up(captured);
  with_known_keys_.insert(captured.begin(), captured.end());
  return {copies_.filled(), departures_.departed(), cascades_.keys(), *aliases_.get()};
}

bool TableWatch::captures(const TableName& table) const {
  return connector::captures(options_.config, table, options_.fold_case) || departures_.departed().contains(table);
}

const TableName* TableWatch::name_since_departure(const TableName& former) const {
  const Departed& departed = departures_.departed();
  const auto found = std::ranges::find(departed, former, &Departed::value_type::second);
  return found == departed.end() ? nullptr : &found->first;
}

std::unique_ptr<TableNews> TableWatch::follow(const binlog::Transaction& transaction, bool is_skipped) {
  std::unique_ptr<TableNews> news;
  if (!transaction.ddl.empty()) {
    news = std::make_unique<TableNews>();
    follow_ddl(transaction.effect, is_skipped, *news);
  }
  if (is_skipped) return news;

  for (const binlog::RowLog::Table& table : transaction.rows.tables()) {
    if (table.definition.get() == std::exchange(last_noticed_, table.definition.get())) continue;
    if (!noticed_.try_emplace(table.definition.get(), table.definition).second) continue;
    if (!news) news = std::make_unique<TableNews>();
    const TableName& name = news->noticed.emplace_back(table.definition->name);
    arrivals_.notice(name);
    copies_.notice(name, news->update);
    look_up_keys(name, news->update);
  }
  departures_.check_rows(transaction);
  cascades_.check_rows(transaction);
  return news;
}

void TableWatch::follow_ddl(const binlog::Effect& effect, bool is_skipped, TableNews& news) {
  noticed_.clear();
  last_noticed_ = nullptr;
  news.turnovers = turnovers_of(effect);
  arrivals_.follow(news.turnovers);
  // Skipping the statement would not keep the table's later rows back.
  copies_.keep_excluded(news.turnovers, *aliases_.get());
  if (Aliases aliases = *aliases_.get(); aliases.follow(effect, options_.fold_case)) {
    news.update.aliases = aliases;
    aliases_.set(std::move(aliases));
  }
  news.emptied = copies_.follow(effect, news.turnovers, is_skipped, news.update);
  if (departures_.follow(effect, news.turnovers)) news.update.departed = departures_.departed();
  if (!hides_cascades_) return;

  if (cascades_.follow(effect, is_skipped)) news.update.cascading_keys = cascades_.keys();
  for (const Turnover& turnover : news.turnovers) {
    with_known_keys_.erase(turnover.name);
    if (turnover.is_taken && !turnover.came_from) with_known_keys_.insert(turnover.name);
    if (turnover.came_from && !is_skipped) look_up_keys(turnover.name, news.update);
  }
}

// For a table that has come into view since the start, and was not created in the log.
void TableWatch::look_up_keys(const TableName& table, TableUpdate& update) {
  if (!hides_cascades_ || !connector::captures(options_.config, table, options_.fold_case)) return;
  if (with_known_keys_.insert(table).second && cascades_.look_up({&table, 1})) update.cascading_keys = cascades_.keys();
}

}  // namespace connector
