#include "connector/encoding/change_source.h"

#include <algorithm>
#include <charconv>

#include "base/json.h"
#include "connector/format/pieces.h"

namespace connector {
namespace {

using namespace std::string_view_literals;

std::string json_string(std::string_view text) {
  std::string json;
  base::append_json_string(json, text);
  return json;
}

char* write(char* at, std::string_view text) { return std::ranges::copy(text, at).out; }

// With one check of the capacity.
void append_all(std::string& out, const auto&... texts) {
  const size_t start = out.size();
  out.resize(start + (texts.size() + ...));
  char* at = out.data() + start;
  ((at = write(at, texts)), ...);
}

// The envelope's end: the op, and the time now in three units, whose digits are found once.
void append_ending(std::string& out, ChangeOp op, int64_t now_ns) {
  const fmt::format_int digits(now_ns);
  const std::string_view ns(digits.data(), digits.size());
  std::array<char, 4 * binlog::kDigitsRoom> text;
  char* at = text.data();
  *at++ = static_cast<char>(op);
  at = write(write(at, R"(","ts_ms":)"), ns.substr(0, ns.size() - 6));
  at = write(write(at, R"(,"ts_us":)"), ns.substr(0, ns.size() - 3));
  at = write(write(at, R"(,"ts_ns":)"), ns);
  *at++ = '}';
  out.append(text.data(), at - text.data());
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
  append_all(out, connector_, source.time_ms_, snapshot, database_, source.time_us_, table_, source.place_);
  append_written(out, [&](char* at) {
    at = write(std::to_chars(at, at + 20, change.log_offset).ptr, R"(,"row":)");
    return std::to_chars(at, at + 10, change.row_in_event).ptr;
  });
  out += source.thread_;
  append_ending(out, change.op, change.now_ns);
}

}  // namespace connector
