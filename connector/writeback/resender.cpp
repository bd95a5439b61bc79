#include "connector/writeback/resender.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "binlog/schema/information_schema.h"
#include "connector/expression/columns.h"
#include "connector/monitor/retry.h"
#include "connector/writeback/statements.h"

namespace connector {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kSlice = 200ms;
constexpr auto kPoll = 5ms;

// Whether a replica has all that its primary had committed when `applied` was made.
std::function<bool()> replication_check(binlog::Session& replica, binlog::Session& primary,
                                        const binlog::ServerSettings& settings) {
  if (settings.gtids()) {
    return [&replica, gtids = executed_gtids(primary)] { return wait_until_executed(replica, gtids, kSlice); };
  }
  return [&replica, &primary, uuid = settings.uuid(), end = log_status(primary).end] {
    const auto channels = replica_channels(replica);
    const auto channel = std::ranges::find(channels, uuid, &binlog::Channel::source_uuid);
    if (channel != channels.end()) return wait_until_applied(replica, *channel, end, kSlice);
    throw base::Fault(fmt::format("with gtid_mode OFF, resend needs {} to be a direct replica of the writer {}",
                                  replica.endpoint().label(), primary.endpoint().label()),
                      "correct source.writer, or set gtid_mode = ON");
  };
}

}  // namespace

std::vector<ResendTurn> resend_turns(const Config& config) {
  std::vector<ResendTurn> turns;
  for (size_t rule = 0; rule < config.rules.size(); ++rule) {
    for (const Resend& resend : config.rules[rule].resends) turns.push_back({rule, &resend});
  }
  return turns;
}

Resender::Resender(const Config& config, const binlog::Source& source, const Refusals& refusals, BatchQueue& handoff,
                   Marker& marker, Status& status, const std::stop_token& stop)
    : config_(config),
      source_(source),
      handoff_(handoff),
      marker_(marker),
      status_(status),
      stop_(stop),
      source_rows_(source, status, stop),
      rules_(config, {source.settings().uuid(), source.settings().fold_case(), stop, std::nullopt, &source_rows_}) {
  for (const auto& [id, fault] : refusals) rules_.refuse(id, fault);
}

void Resender::run(std::vector<ResendTurn>& turns, bool once) {
  while (!once || !std::ranges::all_of(turns, &ResendTurn::has_run)) {
    ResendTurn& turn = *std::ranges::min_element(turns, {}, &ResendTurn::due);
    if (!base::pause(stop_, turn.due - Clock::now())) return;
    try {
      if (!outlast_outages(status_, Status::Part::resend, stop_, [&] { round(turn); })) return;
    } catch (const binlog::SqlError& error) {
      if (!error.contended()) {
        throw base::Fault(fmt::format("{}: cannot resend: {}", turn.resend->origin, error.what()), error.fix());
      }
      spdlog::warn("{}: a lock is in the way of this round of resend", turn.resend->origin);
    }
    status_.flowing(Status::Part::resend);
    turn.due = Clock::now() + turn.resend->every;
    turn.has_run = true;
  }
}

void Resender::round(ResendTurn& turn) {
  // A round has connections and definitions of its own, so that none goes stale in between.
  Writer writer(config_, stop_);
  binlog::Session session(writer_endpoint(config_.source), stop_);
  prepare_for_selection(session);
  source_rows_.forget_tables();
  std::vector<binlog::TableName> names = list_tables(writer.session());
  std::erase_if(names, [&](const binlog::TableName& name) {
    return name < turn.table || !config_.rules[turn.rule].tables.matches(name, source_.settings().fold_case());
  });
  std::vector<binlog::TablePtr> tables = read_tables(writer.session(), names);
  std::ranges::sort(tables, {}, &binlog::TableDef::name);

  uint64_t sent = 0;
  for (const binlog::TablePtr& table : tables) {
    if (std::exchange(turn.table, table->name) != table->name) turn.cursor = {};
    DueRows finder(config_, turn.rule, *turn.resend, table, session, rules_, stop_);
    for (bool more = true; more;) {
      if (sent == turn.resend->max_rows) return;
      binlog::ScanCursor cursor = turn.cursor;
      DueRows::Page page = finder.next(cursor, more);
      if (const uint64_t room = turn.resend->max_rows - sent; page.due.size() > room) {
        page.due.resize(room);
        cursor.after = scan_key(page.rows[page.due.back()]);
        more = true;
      }
      if (!page.due.empty()) sent += resend(turn, finder, page, writer);
      turn.cursor = more ? cursor : binlog::ScanCursor();
    }
  }
  turn.table = {};
}

uint64_t Resender::resend(const ResendTurn& turn, DueRows& finder, const DueRows::Page& page, Writer& writer) {
  catch_up(writer.session());
  const RuleConfig& rule = config_.rules[turn.rule];
  const DueRows::Page fresh = finder.again(page);
  const auto& [rows, due] = fresh;
  const binlog::TableDef& table = *rows.table();
  const binlog::Commit at{.time_us = wall_clock().time_since_epoch().count()};
  std::vector<size_t> counter;
  if (turn.resend->count) counter.push_back(find_column(table, *turn.resend->count));

  std::vector<size_t> exhausted;
  output_.clear();
  rules_.begin_scanned(at, output_);
  for (const size_t index : due) {
    if (finder.exhausted(rows[index])) {
      exhausted.push_back(index);
      continue;
    }
    output_.marks.add(rule.identity, rows[index], true, counter);
    rules_.render_scanned(turn.rule, rows.table(), rows[index], output_);
    if (output_.bytes() >= RuleSet::kPartBytes) hand_off();
  }
  hand_off();

  const uint64_t sent = due.size() - exhausted.size();
  if (sent > 0) spdlog::info("{}: resending {} rows of {}", turn.resend->origin, sent, table.name.text());
  status_.update([&](StatusReport& figures) { figures.rules[turn.rule].resends += sent; });
  if (!exhausted.empty()) {
    spdlog::warn("{}: giving up on {} rows of {}", turn.resend->origin, exhausted.size(), table.name.text());
    writer.change(table.name, table.key_names(), key_literals(rows, exhausted), give_up_statement(*turn.resend, table));
  }
  return sent;
}

void Resender::catch_up(binlog::Session& writer) {
  const binlog::FilePosition end = source_end(writer);
  uint64_t parcel_number = 0;
  const auto note_if_read = [&](PendingBatch& parcel) {
    if (!parcel.progress.here.covers(end)) return;
    parcel_number = parcel.number;
    parcel.urgent = true;
  };
  for (;;) {
    handoff_.put(stop_, note_if_read);
    if (parcel_number != 0) break;
    if (!base::pause(stop_, kPoll)) throw base::Stopped();
  }
  while (!marker_.wait_until_settled(parcel_number, Clock::now() + kSlice)) {
    if (stop_.stop_requested()) throw base::Stopped();
  }
}

// The end of the source's log, once that has all that the writer has now.
binlog::FilePosition Resender::source_end(binlog::Session& writer) {
  const binlog::ServerSettings settings(writer);
  if (settings.uuid() == source_.settings().uuid()) return log_status(writer).end;
  binlog::Session source = source_.connect(stop_, binlog::Session::kPatience);
  for (const auto has_all = replication_check(source, writer, settings); !has_all();) {
    if (!base::pause(stop_, kSlice)) throw base::Stopped();
  }
  return log_status(source).end;
}

void Resender::hand_off() {
  if (output_.messages.empty()) return;
  handoff_.put(stop_, [&](PendingBatch& parcel) {
    parcel.has_selected_rows = true;
    parcel.output.take_from(output_);
  });
}

}  // namespace connector
