#include "connector/encoding/change_source.h"

#include <algorithm>
#include <charconv>

#include "base/json.h"
#include "base/write.h"
#include "connector/format/pieces.h"

namespace connector {
namespace {

using namespace std::string_view_literals;

std::string json_string(std::string_view text) {
  std::string json;
  base::append_json_string(json, text);
  return json;
}

// With one check of the capacity.
void append_all(std::string& out, const auto&... texts) {
  const size_t start = out.size();
  out.resize(start + (texts.size() + ...));
  char* at = out.data() + start;
  ((at = base::write(at, texts)), ...);
}

// The envelope's end: the time now in three units, whose digits are found once.
void write_ending(std::string& out, int64_t now_ns) {
  const fmt::format_int digits(now_ns);
  const std::string_view ns(digits.data(), digits.size());
  out.clear();
  append_all(out, R"(","ts_ms":)"sv, ns.substr(0, ns.size() - 6), R"(,"ts_us":)"sv, ns.substr(0, ns.size() - 3),
             R"(,"ts_ns":)"sv, ns, "}"sv);
}

}  // namespace

void ChangeSource::set(const binlog::Commit& commit) {
  const fmt::format_int time(commit.time_us);
  const std::string_view digits(time.data(), time.size());
  time_ms_ = commit.time_us < 1000 ? "0" : digits.substr(0, digits.size() - 3);
  time_us_.clear();
  append_all(time_us_, digits, R"(,"ts_ns":)"sv, digits, commit.time_us != 0 ? "000"sv : ""sv);

  // From one transaction to the next, mostly the GTID's number alone changes.
  if (file_text_.empty() || file_ != commit.start.file) {
    file_ = commit.start.file;
    file_text_ = R"(,"file":)" + json_string(file_) + R"(,"pos":)";
  }
  if (!commit.gtid || gtid_source_ != commit.gtid->source || server_id_ != commit.server_id) {
    server_id_ = commit.server_id;
    gtid_source_ = commit.gtid ? std::optional(commit.gtid->source) : std::nullopt;
    place_.clear();
    append_integer(place_, commit.server_id);
    place_ += commit.gtid ? R"(,"gtid":")" : R"(,"gtid":null)";
    if (commit.gtid) commit.gtid->append_to(place_);
    origin_size_ = commit.gtid ? place_.find_last_of(":-") + 1 : place_.size();
  }
  place_.resize(origin_size_);
  if (commit.gtid) {
    append_integer(place_, commit.gtid->number);
    place_ += '"';
  }
  place_ += file_text_;

  if (!thread_.empty() && thread_id_ == commit.thread_id) return;
  thread_id_ = commit.thread_id;
  thread_ = R"(,"thread":)";
  commit.thread_id == 0 ? void(thread_ += "null") : append_integer(thread_, commit.thread_id);
  thread_ += R"(,"query":null},"transaction":null,"op":")";
}

EnvelopeTail::EnvelopeTail(std::string_view connector_name, const binlog::TableName& table)
    : connector_(R"(,"source":{"version":")" AFTERCOMMIT_VERSION R"(","connector":"mysql","name":)" +
                 json_string(connector_name) + R"(,"ts_ms":)"),
      database_(R"(","db":)" + json_string(table.database) + R"(,"sequence":null,"ts_us":)"),
      table_(R"(,"table":)" + json_string(table.table) + R"(,"server_id":)") {}

void EnvelopeTail::append(std::string& out, const ChangeFacts& change) const {
  const ChangeSource& source = change.source;
  // Debezium's word for a scan that runs beside the stream.
  const std::string_view snapshot =
      change.op == ChangeOp::read ? R"(,"snapshot":"incremental)" : R"(,"snapshot":"false)";
  if (std::exchange(ending_ns_, change.now_ns) != change.now_ns) write_ending(ending_, change.now_ns);
  const auto op = static_cast<char>(change.op);
  const fmt::format_int offset(change.log_offset);
  const fmt::format_int row(change.row_in_event);
  append_all(out, connector_, source.time_ms_, snapshot, database_, source.time_us_, table_, source.place_,
             std::string_view(offset.data(), offset.size()), R"(,"row":)"sv, std::string_view(row.data(), row.size()),
             source.thread_, std::string_view(&op, 1), ending_);
}

}  // namespace connector
