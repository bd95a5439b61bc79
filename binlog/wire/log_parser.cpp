#include "binlog/wire/log_parser.h"

#include <fmt/format.h>

#include <utility>

#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

constexpr size_t kTypeOffset = 4;

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Event parse_event_after(const FilePosition& place, std::string_view bytes, bool checksummed) {
  try {
    return parse_event(bytes, checksummed);
  } catch (const Malformed& malformed) {
    throw base::Fault(std::string(malformed.what()) + " (the event after " + place.text() + ")", malformed.fix());
  }
}

}  // namespace

const LogEntry* LogParser::next() {
  if (in_payload_) {
    const std::string_view inner = payload_.next();
    in_payload_ = !inner.empty();
    if (!in_payload_) return nullptr;
    entry_.event = parse_event(inner, false);
  } else if (!pushed_.empty()) {
    read_outer(std::exchange(pushed_, {}));
  } else {
    return nullptr;
  }
  entry_.ending = Ending::none;
  classify();
  if (entry_.ending != Ending::none) {
    state_ = State::between;
    commit_.end_offset = here_.offset;
  }
  return &entry_;
}

void LogParser::read_outer(std::string_view bytes) {
  if (bytes.size() > kTypeOffset && static_cast<EventType>(bytes[kTypeOffset]) == EventType::format_description) {
    checksummed_ = announces_checksums(bytes);
  }
  const Event& event = entry_.event = parse_event_after(here_, bytes, checksummed_);
  if (event.type == EventType::rotate) {
    here_ = parse_rotate(event.body);
  } else if (event.type == EventType::heartbeat_v2) {
    here_ = parse_long_heartbeat(event.body);
  } else if (event.end != 0) {
    // The header's position wraps at 4 GiB.
    here_.offset += static_cast<uint32_t>(event.end - here_.offset);
  } else if (event.type != EventType::heartbeat && (state_ != State::between || event.type == EventType::domain_gtid)) {
    // From MariaDB 11.4, the events of a transaction carry no position.
    here_.offset += event.size;
  }
  entry_.offset = here_.offset - event.size;
  expand_event(entry_.event, expanded_);
}

void LogParser::classify() {
  const Event& event = entry_.event;
  switch (event.type) {
    case EventType::gtid:
    case EventType::gtid_tagged:
    case EventType::anonymous_gtid:
      start();
      return parse_gtid_event(event, commit_);
    case EventType::domain_gtid:
      start();
      return start_group();
    case EventType::format_description:
      writer_ = parse_log_writer(event.body);
      [[fallthrough]];
    case EventType::rotate:
    case EventType::stop:
    case EventType::previous_gtids:
      if (state_ != State::between) throw Malformed("a file ends inside a transaction");
      [[fallthrough]];
    case EventType::gtid_list:
    case EventType::checkpoint:
    case EventType::start_encryption:
    case EventType::heartbeat:
    case EventType::heartbeat_v2:
      entry_.role = state_ == State::between ? Role::between : Role::other;
      return;
    default:
      if (state_ != State::between) return classify_inside();
      if (!event.ignorable()) {
        throw Malformed(fmt::format("an event of type {} stands outside any transaction, before {}",
                                    static_cast<int>(event.type), here_.text()));
      }
      entry_.role = Role::between;
  }
}

void LogParser::start() {
  if (state_ != State::between) throw Malformed("a transaction starts inside another");
  if (commit_.start.file != here_.file) commit_.start.file = here_.file;
  commit_.start.offset = entry_.offset;
  commit_.thread_id = 0;
  commit_.branch.clear();
  xid_.clear();
  kind_ = GroupStart::Kind::transaction;
  state_ = State::started;
  entry_.role = Role::start;
}

void LogParser::start_group() {
  using enum GroupStart::Kind;
  GroupStart group = parse_group_start(entry_.event);
  commit_.gtid = std::move(group.gtid);
  commit_.server_id = entry_.event.server_id;
  commit_.time_us = int64_t{entry_.event.timestamp} * 1'000'000;
  kind_ = group.kind;
  xid_ = std::move(group.xid);
  if (kind_ == transaction || kind_ == branch) state_ = State::begun;
}

void LogParser::classify_inside() {
  const Event& event = entry_.event;
  entry_.role = Role::other;
  switch (event.type) {
    case EventType::query:
    case EventType::execute_load_query:
      return classify_query();
    case EventType::table_map:
      entry_.role = Role::table_map;
      return;
    case EventType::write_rows:
    case EventType::update_rows:
    case EventType::delete_rows:
    case EventType::partial_update_rows:
    case EventType::write_rows_v1:
    case EventType::update_rows_v1:
    case EventType::delete_rows_v1:
      entry_.role = Role::rows;
      return;
    case EventType::xid:
      entry_.ending = Ending::commit;
      return;
    case EventType::xa_prepare:
      entry_.ending = ByteReader(event.body).u8() != 0 ? Ending::commit : Ending::xa_prepare;  // ONE PHASE commits
      return;
    case EventType::incident:
      entry_.role = Role::incident;
      entry_.ending = Ending::commit;
      return;
    case EventType::transaction_payload:
      if (in_payload_) throw Malformed("a compressed transaction holds another");
      payload_.open(event.body);
      in_payload_ = true;
      return;
    // These only go with a statement, which is judged by its own event, or hold no changes.
    case EventType::intvar:
    case EventType::rand:
    case EventType::user_var:
    case EventType::begin_load_query:
    case EventType::append_block:
    case EventType::delete_file:
    case EventType::rows_query:
    case EventType::annotate_rows:
    case EventType::ignorable:
    case EventType::transaction_context:
    case EventType::view_change:
      return;
    default:
      if (event.ignorable()) return;
      throw base::Fault(
          fmt::format("the log has an event of unknown type {} before {}", static_cast<int>(event.type), here_.text()),
          "use a version of aftercommit that knows this server's version");
  }
}

void LogParser::classify_query() {
  entry_.query = parse_query(entry_.event);
  std::string_view& sql = entry_.query.sql;
  // The server writes these statements itself, always spelt the same.
  if (state_ == State::started) {
    commit_.thread_id = entry_.query.thread_id;
    if (sql == "BEGIN") {
      state_ = State::begun;
    } else if (remove_prefix(sql, "XA START ")) {
      state_ = State::begun;
      xid_ = sql;
    } else if (remove_prefix(sql, "XA COMMIT ")) {
      entry_.ending = Ending::xa_commit;
      if (xid_.empty()) xid_ = sql;
      commit_.branch = xid_;
    } else if (remove_prefix(sql, "XA ROLLBACK ")) {
      entry_.ending = Ending::xa_rollback;
      if (xid_.empty()) xid_ = sql;
    } else {
      if (kind_ != GroupStart::Kind::idle) entry_.role = Role::statement;
      entry_.query.is_verbatim = kind_ == GroupStart::Kind::statement;
      entry_.ending = Ending::commit;
    }
  } else if (sql == "COMMIT") {
    entry_.ending = Ending::commit;
  } else if (sql == "ROLLBACK" || sql.starts_with("XA ROLLBACK ")) {
    entry_.ending = Ending::rollback;
  } else if (remove_prefix(sql, "SAVEPOINT ")) {
    entry_.role = Role::savepoint;
  } else if (remove_prefix(sql, "ROLLBACK TO ")) {
    entry_.role = Role::rollback_to_savepoint;
  } else if (!sql.starts_with("XA END ") && !sql.starts_with("XA START ")) {
    entry_.role = Role::statement;
  }
}

}  // namespace binlog
