// libFuzzer's entry. AFTERCOMMIT_FUZZ names the target. A parser may refuse its input with the error that its header
// names; any other exception, and any broken `require`, is a finding.

#include <zstd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/error.h"
#include "binlog/schema/catalog.h"
#include "binlog/schema/history.h"
#include "binlog/statements/program.h"
#include "binlog/value/json_diff.h"
#include "binlog/value/rows_reader.h"
#include "binlog/value/table_map.h"
#include "connector/config/config.h"
#include "connector/format/value_json.h"
#include "connector/format/value_text.h"
#include "connector/state/codec.h"
#include "sinks/record.h"
#include "tests/fuzz/expressions.h"
#include "tests/fuzz/inputs.h"
#include "tests/unit/debezium_json.h"

namespace fuzz {
namespace {

using namespace binlog;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

template <typename Refusal = base::Fault, typename Work>
void may_refuse(const Work& work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    require(!refusal.fix().empty(), "a refusal has a fix");
  }
}

void require_json(const std::string& text) {
  if (!nlohmann::json::accept(text)) throw std::logic_error("not JSON: " + text);
}

void events(std::string_view input) {
  may_refuse([&] {
    each_entry(input, [](const LogEntry& entry, std::string_view) {
      if (entry.role == Role::statement) parse_query_settings(entry.query.settings);
      if (entry.role == Role::table_map) parse_table_map_head(entry.event.body);
      if (entry.role == Role::rows) rows_table_id(entry.event.body);
      parse_earlier_gtids(entry.event);
    });
  });
}

void rows(std::string_view input) {
  may_refuse([&] {
    each_cell(input, [](const Row& row, size_t column) {
      std::string value_scratch;
      std::string out = "[";
      const Value value = row.value(column, value_scratch);
      connector::append_json(out, value);
      connector::append_debezium(out += ',', row.table().columns[column], value);
      require_json(out += ']');
      connector::append_text(out, value);
    });
  });
}

void json(std::string_view input) {
  const auto print = [](std::string_view document) {
    static const TableDef table{.columns = {{.type = ColumnType::json}}};
    std::string scratch;
    std::string out;
    connector::append_json(out, Row(table, {&document, 1}, Row::Origin::log).value(0, scratch));
    require_json(out);
  };
  may_refuse([&] { print(split(input).first); });
  may_refuse([&] {
    const auto [document, diffs] = split(input);
    std::string patched;
    apply_json_diffs(document, diffs, patched);
    print(patched);
  });
}

void ddl(std::string_view input) {
  constexpr uint64_t kAnsiQuotesAndNoBackslashEscapes = 4 | 1 << 20;
  const bool fold_case = input.size() % 2 == 0;
  const uint64_t sql_mode = input.size() % 3 == 0 ? kAnsiQuotesAndNoBackslashEscapes : 0;
  may_refuse([&] { read_schema_dump(input, fold_case); });
  Catalog catalog(fold_case);
  while (!input.empty()) {
    const Statement statement{input.substr(0, input.find(';')), "shop", sql_mode, {80402}};
    input.remove_prefix(std::min(input.size(), statement.sql.size() + 1));
    for (const auto& [table, schema] : catalog.apply(statement).schemas) {
      if (!schema) continue;
      for (const size_t column : schema->key_columns()) require(column < schema->columns.size(), "a key has columns");
    }
    read_program(statement, fold_case);
    read_object_changes(statement, fold_case);
  }
}

void check_set(const GtidSet& set) {
  require(GtidSet::parse(set.text()) == set, "a set's text reads back");
  require(set.has_domains() || GtidSet::decode(set.encode()) == set, "the bytes of a set of MySQL's read back");
  require(set.contains(set) && set.minus(set).empty(), "a set is all of itself");
}

void gtids(std::string_view input) {
  std::optional<GtidSet> decoded;
  may_refuse([&] { decoded = GtidSet::decode(input); });
  if (decoded) check_set(*decoded);
  const size_t bar = input.find('|');
  const auto left = GtidSet::parse(input.substr(0, bar));
  const auto right = GtidSet::parse(input.substr(bar + 1));
  if (!left || !right) return;
  GtidSet both = *left;
  both.add(*right);
  check_set(both);
  require(both.contains(*left) && both.minus(*right) == left->minus(*right), "a union holds its parts and no more");
  require(both.count() == right->count() + left->minus(*right).count(), "counts add up");
}

void positions(std::string_view input) {
  may_refuse<base::ConfigError>([&] { connector::parse_point(input, "--from"); });
  const auto position = Position::parse("server", input);
  if (!position) return;
  require(Position::parse("server", position->text()) == position, "a position's text reads back");
  require(position->covers(*position), "a position covers itself");
}

void history(std::string_view bytes) {
  std::string encoded;
  may_refuse([&] { encoded = SchemaHistory::decode(bytes).encode(); });
  if (!encoded.empty()) require(SchemaHistory::decode(encoded).encode() == encoded, "a history reads back");
}

connector::Checkpoint decode_checkpoint(std::string_view head, std::string_view attachment) {
  return connector::decode_state({std::string(head), std::make_shared<const std::string>(attachment)}).checkpoint;
}

void checkpoints(std::string_view input) {
  std::optional<connector::Checkpoint> read;
  may_refuse([&] { read = std::apply(decode_checkpoint, split(input)); });
  if (read) {
    require(decode_checkpoint(encode_head(*read, {}), encode_attachment(*read, "")) == *read,
            "a checkpoint reads back");
  }

  // Each once as it is, and once inside a sound wrapping, which no mutation would get past.
  history(input);
  std::string frame(ZSTD_compressBound(input.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), input.data(), input.size(), 1));
  history(frame);
  const std::string header =
      "aftercommit " + std::to_string(input.size()) + ' ' + std::to_string(sinks::checksum(input)) + '\n';
  may_refuse<base::Fault>([&] { sinks::Record::decode(input, 2); });
  may_refuse<base::Fault>([&] { sinks::Record::decode(header + std::string(input), 2); });
}

auto chosen_target() {
  const std::map<std::string_view, void (*)(std::string_view)> targets{{"events", events},
                                                                       {"rows", rows},
                                                                       {"json", json},
                                                                       {"ddl", ddl},
                                                                       {"gtids", gtids},
                                                                       {"positions", positions},
                                                                       {"checkpoints", checkpoints},
                                                                       {"expressions", expressions}};
  const char* name = std::getenv("AFTERCOMMIT_FUZZ");
  require(name != nullptr && targets.contains(name), "AFTERCOMMIT_FUZZ names a target");
  return targets.at(name);
}

}  // namespace
}  // namespace fuzz

// A run ends at its limit of processor time, by the signal on which libFuzzer finishes in good order.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = fuzz::chosen_target();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
