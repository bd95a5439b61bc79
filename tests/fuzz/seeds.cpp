// `fuzz_seeds DIR BINLOG...` writes each target's first inputs to DIR/TARGET. The logs must have no checksums, which a
// mutation would break.

#include <fmt/core.h>
#include <zstd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "binlog/schema/catalog.h"
#include "binlog/schema/history.h"
#include "connector/state/codec.h"
#include "sinks/record.h"
#include "tests/fuzz/inputs.h"

namespace {

using namespace binlog;
using namespace std::string_literals;

constexpr size_t kMagicSize = 4;
constexpr size_t kLargestSeed = 8192;
constexpr std::string_view kServer = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

void sow(const std::filesystem::path& target, std::string_view seed) {
  if (seed.size() > kLargestSeed) return;
  std::filesystem::create_directories(target);
  std::ofstream(target / std::to_string(sinks::checksum(seed)), std::ios::binary) << seed;
}

void sow_json(const Row& row, size_t column) {
  if (row.table().columns[column].type != ColumnType::json || row.is_null(column)) return;
  // An insert, a replacement and a removal, in an object and in an array.
  sow("json", fuzz::join(row.cell(column), "\1\3$.z\2\4\1\0\5$.\"z\"\3\5\7\0\2\3$.z"s));
  sow("json", fuzz::join(row.cell(column), "\1\4$[0]\2\4\1\0\4$[0]\3\5\7\0\2\7$[last]"s));
}

void sow_history(const std::vector<SchemaChange>& changes) {
  SchemaHistory history;
  history.append({Position(std::string(kServer), FilePosition{"binlog.000001", 4}), changes});
  const std::string frame = history.encode();
  std::string plain(ZSTD_getFrameContentSize(frame.data(), frame.size()), '\0');
  ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size());
  sow("checkpoints", frame);
  sow("checkpoints", plain);
}

void sow_log(std::string_view log) {
  Catalog catalog(false);
  std::string group;
  std::string statements;
  std::string map;
  fuzz::each_entry(log.substr(kMagicSize), [&](const LogEntry& entry, std::string_view outer) {
    if (!group.ends_with(outer)) group += outer;
    if (entry.ending != Ending::none) sow("events", std::exchange(group, ""));
    if (entry.event.type == EventType::previous_gtids) sow("gtids", entry.event.body);
    if (entry.role == Role::statement) {
      statements.append(entry.query.sql).append(";\n");
      sow_history(catalog.apply({entry.query.sql, entry.query.database}).schemas);
    }
    if (entry.role == Role::table_map) map = entry.event.body;
    if (entry.role == Role::rows) {
      const std::string seed = fuzz::join(map, static_cast<char>(entry.event.type) + std::string(entry.event.body));
      sow("rows", seed);
      fuzz::each_cell(seed, sow_json);
    }
  });
  sow("events", group);
  sow("ddl", statements);
}

void sow_texts() {
  const std::string set = fmt::format("{0}:1-5:9:tag:3-4,\n{0}:7", kServer);
  sow("gtids", fmt::format("{}|{}:4-8", set, kServer));
  sow("gtids", GtidSet::parse(set)->encode());
  for (const std::string& text : {"now"s, "earliest"s, "./binlog.000007:1234"s, "gtid:" + set, "1h 10m ago"s,
                                  "2025-03-04T05:06:07.5Z"s, "2025-03-04 05:06:07+08:00"s}) {
    sow("positions", text);
  }
  for (const char* text :
       {"i + u * k - d / w > -f OR NOT g <=> NULL AND y BETWEEN 1999 AND 2025", "ROUND(ABS(w * w / d), 2) / 1.5e0",
        "CASE k WHEN 1 THEN d WHEN 3 THEN u ELSE NULLIF(i, TRUE) END", "IF(p IS NOT NULL, COALESCE(a, m), z)",
        "CONCAT(LEFT(s, k), RIGHT(l, 1), SUBSTRING(s, -2, u), d, z, t, j, 'ä\\n''')", "IFNULL(old.`n`, @id)",
        "z > '2025-03-04 05:06:07.5+08:00' AND m NOT IN ('2025-03-04', a) AND t < '-05:06'",
        "SHA2(UPPER(h), 256) LIKE LOWER(x)", "CHAR_LENGTH(b) = (c LIKE '%a_')", "j->'$.a[last-1]' < d",
        R"(s->>'$."a"[2].b')", "c->'$' = j"}) {
    sow("expressions", text + "\0"s + R"({"b":null,"a":[1,-2.5E3,{"b":"\ud83d\ude00İ"}],"b":true})");
  }
  sow("ddl",
      "-- Host: h    Database: shop\nUSE `shop`; /*!40101 SET x = 1 */; CREATE TABLE a (i INT, e ENUM('x'), UNIQUE k "
      "(i));"
      "CREATE TABLE b LIKE a; RENAME TABLE b TO c; CREATE VIEW v AS SELECT * FROM a JOIN (SELECT 1) d; CALL p();"
      "CREATE TRIGGER t AFTER INSERT ON a FOR EACH ROW UPDATE a, c SET i = f(1); DELETE a FROM a, c; DROP DATABASE "
      "shop");
  const std::string head = fmt::format(
      R"({{"version":1,"server_uuid":"{0}","published":"gtid:{0}:1-9","resume":"gtid:{0}:1-5",)"
      R"("partial":[{{"transaction":"{0}:10","database":"d","table":"t","rows":7}}],)"
      R"("scans":[{{"rule":"r","condition":"TRUE","include":[["d","*"]],"exclude":[],)"
      R"("at":{{"database":"d","table":"t","key":["id"],"after":[[49]],"last":[[57]]}}}}],)"
      R"("marks":[{{"rule":"r","database":"d","table":"t","key":["id"],"resent":false,"expected":[["s","0"]],"rows":["1"]}}]}})",
      kServer);
  sow("checkpoints", fuzz::join(head, ""));
  connector::Checkpoint checkpoint = connector::decode_state({head, std::make_shared<const std::string>()}).checkpoint;
  const connector::PatternScan old = checkpoint.pattern_scans.front();
  const connector::Trigger trigger{.when = {{{"s"}, {"0"}}}};
  checkpoint.rules = {{"r", 1, "name", trigger, old.tables}};
  checkpoint.scans = {{"r",
                       "TRUE",
                       {old.tables},
                       {{old.table, {false, old.cursor}}, {{"d", "u"}, {true}}},
                       {{checkpoint.resume, checkpoint.partial, trigger, old.tables, {old.tables}}}}};
  checkpoint.scans[0].tables[old.table].cursor.earlier = {{{{"k", ColumnType::enumeration, 0, {"a"}}}, {"1"}}};
  checkpoint.skipped = checkpoint.partial;
  sow("checkpoints", fuzz::join(encode_head(checkpoint, {{0, old.table}}), encode_attachment(checkpoint, "")));
  sow("checkpoints", sinks::Record{{1, 2}, "text"}.encode());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: fuzz_seeds DIR BINLOG...");
  std::filesystem::current_path(argv[1]);
  for (const char* path : std::span(argv + 2, argv + argc)) {
    std::ostringstream log;
    log << std::ifstream(path, std::ios::binary).rdbuf();
    sow_log(log.view());
  }
  sow_texts();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
