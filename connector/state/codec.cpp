#include "connector/state/codec.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "binlog/sql/literal.h"
#include "connector/state/record_codec.h"

namespace connector {
namespace {

using namespace stored;

binlog::Position read_position(const json& in, const char* key) {
  auto position = binlog::Position::parse(in.at("server_uuid"), in.at(key).get<std::string>());
  if (!position) damaged(fmt::format("`{}` is not a position", key));
  return *position;
}

json write_counts(const PartialCounts& partial) {
  json parts = json::array();
  for (const auto& [transaction, counts] : partial) {
    if (counts.empty()) parts.push_back({{"transaction", transaction}});
    for (const auto& [name, rows] : counts) {
      parts.push_back(
          {{"transaction", transaction}, {"database", name.database}, {"table", name.table}, {"rows", rows}});
    }
  }
  return parts;
}

PartialCounts read_counts(const json& parts) {
  PartialCounts partial;
  for (const json& part : items(parts)) {
    RowCounts& counts = partial[part.at("transaction")];
    if (part.contains("rows")) counts[read_table(part)] = read_number<uint64_t>(part.at("rows"));
  }
  return partial;
}

json write_filter(const binlog::TableFilter& filter) {
  return {{"include", write_all(filter.include, write_pattern)}, {"exclude", write_all(filter.exclude, write_pattern)}};
}
binlog::TableFilter read_filter(const json& in) {
  return {read_all(in.at("include"), read_pattern), read_all(in.at("exclude"), read_pattern)};
}

json write_condition(const Condition& condition) {
  return json::array({condition.column.name, condition.any_of, condition.or_null, condition.or_not_null});
}
Condition read_condition(const json& in) { return {{in.at(0), "the checkpoint"}, in.at(1), in.at(2), in.at(3)}; }

json write_expression(const ExpressionText& expression) { return expression.text; }
ExpressionText read_expression(const json& in) { return {in, "the checkpoint"}; }

json write_trigger(const Trigger& trigger) {
  return {{"on", {trigger.on.insert, trigger.on.update, trigger.on.remove}},
          {"when", write_all(trigger.when, write_condition)},
          {"was", write_all(trigger.was, write_condition)},
          {"expressions", json::array({trigger.when_expression.text, trigger.was_expression.text})},
          {"changed", write_all(trigger.changed, write_expression)}};
}
Trigger read_trigger(const json& in) {
  const json& on = in.at("on");
  return {{on.at(0), on.at(1), on.at(2)},
          read_all(in.at("when"), read_condition),
          read_all(in.at("was"), read_condition),
          read_expression(in.at("expressions").at(0)),
          read_expression(in.at("expressions").at(1)),
          read_all(in.at("changed"), read_expression)};
}

json write_rule(const RuleRecord& rule) {
  return {{"identity", rule.identity},
          {"twin", rule.twin},
          {"name", rule.name},
          {"trigger", write_trigger(rule.trigger)},
          {"tables", write_filter(rule.tables)},
          {"digest", rule.digest},
          {"retired", rule.retired}};
}
RuleRecord read_rule(const json& in) {
  return {in.at("identity"),
          read_number<uint32_t>(in.at("twin")),
          in.at("name"),
          read_trigger(in.at("trigger")),
          read_filter(in.at("tables")),
          read_number<uint64_t>(in.at("digest")),
          in.at("retired")};
}

// A key's cells are not text, so each is a list of bytes.
json write_cell(const std::string& cell) { return std::vector<uint8_t>(cell.begin(), cell.end()); }
std::string read_cell(const json& bytes) {
  std::string cell;
  for (const json& byte : items(bytes)) cell += static_cast<char>(read_number<uint8_t>(byte));
  return cell;
}

json write_key_column(const binlog::KeyColumn& column) {
  if (!column.type) return column.name;
  return json::array({column.name, *column.type, column.collation, column.labels, column.prefix, column.descending});
}
binlog::KeyColumn read_key_column(const json& in) {
  if (in.is_string()) return {in};
  const auto type = static_cast<binlog::ColumnType>(read_number<uint8_t>(in.at(1)));
  if (type > binlog::ColumnType::vector) damaged("a key has an unknown type");
  return {in.at(0), type, read_number<uint32_t>(in.at(2)), in.at(3), read_number<uint32_t>(in.at(4)), in.at(5)};
}

json write_range(const binlog::KeyRange& range) {
  return {{"key", write_all(range.order, write_key_column)}, {"after", write_all(range.after, write_cell)}};
}
binlog::ScanKey read_key(const json& cells, size_t columns) {
  binlog::ScanKey key = read_all(cells, read_cell);
  if (!key.empty() && key.size() != columns) damaged("a key does not have its columns");
  return key;
}
binlog::KeyRange read_range(const json& in) {
  return {read_all(in.at("key"), read_key_column), read_key(in.at("after"), in.at("key").size())};
}

json write_cursor(const binlog::TableName& table, const binlog::ScanCursor& cursor) {
  json out = write_range(cursor.scanned);
  out.update({{"database", table.database}, {"table", table.table}, {"last", write_all(cursor.last, write_cell)}});
  if (!cursor.earlier.empty()) out["earlier"] = write_all(cursor.earlier, write_range);
  return out;
}
binlog::ScanCursor read_cursor(const json& in) {
  return {read_range(in), read_key(in.at("last"), in.at("key").size()),
          read_all(in.value("earlier", json::array()), read_range)};
}

json write_progress(const binlog::TableName& table, const TableProgress& progress) {
  json out = write_cursor(table, progress.cursor);
  out.update({{"done", progress.done}, {"cause", progress.cause}});
  return out;
}

TableProgress read_progress(const json& in) {
  return {in.at("done"), read_cursor(in), read_number<uint64_t>(in.at("cause"))};
}

json write_epoch(const Epoch& epoch) {
  return {{"server_uuid", epoch.from.server_uuid()}, {"from", epoch.from.text()},
          {"partial", write_counts(epoch.partial)},  {"trigger", write_trigger(epoch.trigger)},
          {"tables", write_filter(epoch.tables)},    {"marked", write_all(epoch.marked, write_filter)},
          {"announces_moves", epoch.announces_moves}};
}
Epoch read_epoch(const json& in) {
  return {read_position(in, "from"),    read_counts(in.at("partial")),          read_trigger(in.at("trigger")),
          read_filter(in.at("tables")), read_all(in.at("marked"), read_filter), in.at("announces_moves")};
}

// There can be many thousands of tables, so those without a cursor are mere names, by database.
json write_scan(const ScanRecord& scan) {
  json out{{"rule", scan.rule},
           {"condition", scan.condition},
           {"reach", write_all(scan.reach, write_filter)},
           {"epochs", write_all(scan.epochs, write_epoch)},
           {"backfill", scan.backfill},
           {"done", json::object()},
           {"waiting", json::object()},
           {"begun", json::array()}};
  for (const auto& [table, progress] : scan.tables) {
    if (progress.cursor == binlog::ScanCursor() && progress.cause == 0) {
      out[progress.done ? "done" : "waiting"][table.database].push_back(table.table);
    } else {
      out["begun"].push_back(write_progress(table, progress));
    }
  }
  return out;
}
ScanRecord read_scan(const json& in) {
  ScanRecord scan{in.at("rule"), in.at("condition"), read_all(in.at("reach"), read_filter)};
  scan.epochs = read_all(in.at("epochs"), read_epoch);
  scan.backfill = in.at("backfill");
  for (const bool done : {true, false}) {
    for (const auto& [database, tables] : in.at(done ? "done" : "waiting").items()) {
      for (const json& table : items(tables)) scan.tables[{database, table}] = {done};
    }
  }
  for (const json& at : items(in.at("begun"))) scan.tables[read_table(at)] = read_progress(at);
  return scan;
}

json write_pattern_scan(const PatternScan& scan) {
  json out = write_filter(scan.tables);
  out.update({{"rule", scan.rule}, {"condition", scan.condition}});
  if (!scan.done) out["at"] = write_cursor(scan.table, scan.cursor);
  return out;
}
PatternScan read_pattern_scan(const json& in) {
  if (!in.contains("at")) return {in.at("rule"), in.at("condition"), read_filter(in), true};
  return {in.at("rule"), in.at("condition"), read_filter(in), false, read_table(in.at("at")), read_cursor(in.at("at"))};
}

json write_marks(const MarkGroup& group) {
  json expected = json::array();
  for (const auto& [column, literal] : group.expected) expected.push_back({column, literal});
  json out{{"rule", group.rule},       {"database", group.table.database}, {"table", group.table.table},
           {"key", group.key_columns}, {"resent", group.resent},           {"expected", expected},
           {"rows", group.keys}};
  if (group.ambiguous) out["ambiguous"] = true;
  return out;
}
MarkGroup read_marks(const json& in) {
  MarkGroup group{in.at("rule"), read_table(in), in.at("key"), in.at("resent"), {}, in.at("rows")};
  group.ambiguous = in.value("ambiguous", false);
  // The literals go into SQL, and others may be able to write to the broker.
  bool sound = std::ranges::all_of(group.keys, binlog::is_sql_literal);
  for (const json& pair : in.at("expected")) {
    group.expected.push_back({pair.at(0), pair.at(1)});
    sound &= binlog::is_sql_literal(group.expected.back().literal);
  }
  if (!sound || group.key_columns.empty() || group.keys.size() % group.key_columns.size() != 0) {
    damaged("it has marks that are not keys");
  }
  return group;
}

json write_journal(const Checkpoint& checkpoint, const ScanJournal& journal) {
  json entries = json::array();
  for (const auto& [scan, table] : journal) {
    const auto& tables = checkpoint.scans[scan].tables;
    const auto found = tables.find(table);
    json entry = found == tables.end() ? write_cursor(table, {}) : write_progress(table, found->second);
    entry["scan"] = scan;
    entries.push_back(std::move(entry));
  }
  return entries;
}
void read_journal(const json& entries, Checkpoint& checkpoint) {
  for (const json& entry : items(entries)) {
    ScanUpdate update{read_number<size_t>(entry.at("scan")), read_table(entry)};
    if (update.scan >= checkpoint.scans.size()) damaged("it has the progress of an unknown snapshot");
    if (entry.contains("done")) update.progress = read_progress(entry);
    update.apply_to(checkpoint.scans[update.scan]);
  }
}

}  // namespace

std::string encode_head(const Checkpoint& checkpoint, const ScanJournal& journal) {
  return json{{"version", kCheckpointFormat},
              {"server_uuid", checkpoint.published.server_uuid()},
              {"published", checkpoint.published.text()},
              {"resume", checkpoint.resume.text()},
              {"partial", write_counts(checkpoint.partial)},
              {"log", write_log_record(checkpoint.log)},
              {"empty_branches", write_branches(checkpoint.empty_branches)},
              {"scanning", write_journal(checkpoint, journal)},
              {"marks", write_all(checkpoint.marks.groups(), write_marks)}}
      .dump();
}

std::string encode_attachment(const Checkpoint& checkpoint, std::string_view history) {
  const json rest{{"named_ids", checkpoint.named_ids},
                  {"id_secret", checkpoint.id_secret},
                  {"rules", write_all(checkpoint.rules, write_rule)},
                  {"scans", write_all(checkpoint.scans, write_scan)},
                  {"pattern_scans", write_all(checkpoint.pattern_scans, write_pattern_scan)},
                  {"skipped", write_counts(checkpoint.skipped)},
                  {"unfollowed", checkpoint.unfollowed},
                  {"tables", write_table_records(checkpoint.tables)},
                  {"rule_starts", checkpoint.rule_starts},
                  {"offset_moves", write_all(checkpoint.offset_moves, write_offset_move)},
                  {"started", checkpoint.started},
                  {"backfills", write_backfills(checkpoint.backfills)},
                  {"dead_letters", write_dead_letters(checkpoint.dead_letters)},
                  {"last_fault", checkpoint.last_fault ? write_fault(*checkpoint.last_fault) : json()}};
  // A fault can quote a server, whose words need not be UTF-8.
  return rest.dump(-1, ' ', false, json::error_handler_t::replace).append(1, '\0').append(history);
}

DecodedState decode_state(const sinks::State& state) try {
  const json head = json::parse(state.head);
  const int version = read_number<int>(head.at("version"));
  if (version > kCheckpointFormat) {
    throw base::Fault(fmt::format("the stored checkpoint is from a newer version of aftercommit: it has format {}, "
                                  "and this one reads up to {}",
                                  version, kCheckpointFormat),
                      "run the newer version again");
  }
  DecodedState decoded{
      {read_position(head, "published"), read_position(head, "resume"), read_counts(head.at("partial"))},
      *state.attachment};
  Checkpoint& checkpoint = decoded.checkpoint;
  if (!checkpoint.published.covers(checkpoint.resume)) damaged("`resume` lies beyond `published`");
  for (const json& group : items(head.at("marks"))) checkpoint.marks.add(read_marks(group));
  if (version == 1) {
    checkpoint.named_ids = false;
    checkpoint.pattern_scans = read_all(head.at("scans"), read_pattern_scan);
    return decoded;
  }

  const size_t end = decoded.history.find('\0');
  if (end == std::string_view::npos) damaged("its attachment is cut short");
  const json rest = json::parse(decoded.history.substr(0, end));
  decoded.history.remove_prefix(end + 1);
  checkpoint.named_ids = rest.at("named_ids");
  checkpoint.id_secret = rest.at("id_secret");
  checkpoint.rules = read_all(rest.at("rules"), read_rule);
  checkpoint.scans = read_all(rest.at("scans"), read_scan);
  checkpoint.pattern_scans = read_all(rest.at("pattern_scans"), read_pattern_scan);
  checkpoint.skipped = read_counts(rest.at("skipped"));
  rest.at("unfollowed").get_to(checkpoint.unfollowed);
  checkpoint.tables = read_table_records(rest.at("tables"));
  rest.at("rule_starts").get_to(checkpoint.rule_starts);
  checkpoint.offset_moves = read_all(rest.at("offset_moves"), read_offset_move);
  if (!rest.at("last_fault").is_null()) checkpoint.last_fault = read_fault(rest.at("last_fault"));
  checkpoint.started = rest.at("started");
  checkpoint.backfills = read_backfills(rest.at("backfills"));
  checkpoint.dead_letters = read_dead_letters(rest.at("dead_letters"));
  checkpoint.log = read_log_record(head.at("log"));
  checkpoint.empty_branches = read_branches(head.at("empty_branches"));
  read_journal(head.at("scanning"), checkpoint);
  return decoded;
} catch (const json::exception& error) {
  damaged(error.what());
}

}  // namespace connector
