// Checkpoints that earlier releases stored, put back into each sink. See tests/fixtures/README.md.

#include <filesystem>
#include <map>

#include "connector/config/config.h"
#include "connector/state/progress.h"
#include "sinks/record.h"
#include "tests/server/common.h"
#include "tests/sink_calls.h"

namespace support {
namespace {

namespace fs = std::filesystem;

// Bytes by their path within a sink's folder.
using Files = std::map<std::string, std::string>;

const std::string kServer = "7aad5ccc-04d5-11f2-9848-02fc00000001";

std::string gtids_up_to(int last) { return fmt::format("gtid:{}:1-{}", kServer, last); }

connector::Checkpoint expected_checkpoint() {
  connector::Checkpoint checkpoint{.published = binlog::Position::parse(kServer, gtids_up_to(7)).value(),
                                   .resume = binlog::Position::parse(kServer, gtids_up_to(5)).value()};
  checkpoint.partial[kServer + ":8"][{"shop", "orders"}] = 3;
  checkpoint.named_ids = false;
  checkpoint.pattern_scans.push_back(
      {.rule = "event CustomerAdded out",
       .condition = "EXP(id * 10) > 0",
       .tables = {.include = {{"shop", "customer"}}},
       .table = {"shop", "customer"},
       .cursor = {.scanned = {.order = {{.name = "id"}}, .after = {"64"}}, .last = {"100"}}});
  checkpoint.marks.add({.rule = "event TaskAdded out",
                        .table = {"shop", "task"},
                        .key_columns = {"id"},
                        .expected = {{"status", "'NEW'"}},
                        .keys = {"7"}});
  return checkpoint;
}

// Such as "shop.task id* status|NEW|SENT", where * is the key.
Strings describe(const std::vector<binlog::SchemaChange>& tables) {
  Strings lines;
  for (const auto& [table, schema] : tables) {
    std::string& line = lines.emplace_back(table.text());
    for (size_t i = 0; i < schema->columns.size(); ++i) {
      line += ' ' + schema->columns[i].name + (schema->key_columns() == std::vector{i} ? "*" : "");
      for (const std::string& label : schema->columns[i].labels) line += '|' + label;
    }
  }
  return lines;
}

class StoredCheckpoint : public testing::TestWithParam<const char*> {
 protected:
  static Files fixture() {
    const fs::path folder = fs::path(project_file("tests/fixtures/format-1")) / GetParam();
    Files files;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry.path());
    }
    return files;
  }

  void put_back(const Files& files) {
    const std::string_view sink = GetParam();
    if (sink == "kafka") return put_in_kafka(files);
    if (sink == "rabbitmq") return put_in_rabbitmq(files);
    program_.config.name = "fixture";
    if (sink == "stdout") program_.config.sink = "stdout:";
    const fs::path folder = sink == "stdout" ? options().state_dir : fs::path(program_.file()).parent_path();
    for (const auto& [path, bytes] : files) {
      fs::create_directories((folder / path).parent_path());
      write_file(folder / path, bytes);
    }
    if (sink == "file") run_tool({"gzip", "--decompress", program_.file() + ".gz"});
  }

  // Puts the fixture back with one text replaced in its records, under checksums that are right.
  void expect_refusal_after_replacing(std::string_view text, std::string_view newer) {
    Files files = fixture();
    for (auto& [path, bytes] : files) {
      if (!bytes.starts_with("aftercommit ")) continue;
      std::string body = bytes.substr(bytes.find('\n'));
      if (const size_t at = body.find(text); at != std::string::npos) body.replace(at, text.size(), newer);
      body.erase(0, 1);
      bytes = fmt::format("aftercommit {} {}\n{}", body.size(), sinks::checksum(body), body);
    }
    put_back(files);
    expect_fault(program_.run(), {"newer"});
    // That run has not replaced it.
    expect_fault(program_.command("offset", {"show"}), {"newer"});
  }

  sinks::Options options() const { return connector::load_config(program_.write_config()).sink; }

  Connector program_{{.source = shared_gtid_mysql().url(), .rules = "[[changes]]\ntables = [\"shop.*\"]"}};

 private:
  std::string store() const { return "aftercommit." + program_.config.name; }

  void put_in_kafka(const Files& files) {
    program_.config.sink = shared_kafka().url();
    shared_kafka().create_topic(store(), 1, {{"cleanup.policy", "compact"}});
    sinks::Batch records;
    for (const auto& [key, bytes] : files) {
      records.add({.topic = store(), .key = {sinks::Content::text, key}, .body = {sinks::Content::binary, bytes}});
    }
    send(records);
  }

  void put_in_rabbitmq(const Files& files) {
    program_.config.sink = shared_rabbitmq().url();
    shared_rabbitmq().declare_queue(store() + ".checkpoint",
                                    {{"x-queue-type", "classic"}, {"x-max-length", 3}, {"x-overflow", "drop-head"}});
    for (const char* suffix : {".tables-0", ".tables-1"}) {
      shared_rabbitmq().declare_queue(store() + suffix, {{"x-queue-type", "classic"}});
    }
    sinks::Batch messages;
    for (const auto& [path, bytes] : files) {
      messages.add({.topic = store() + '.' + path.substr(0, path.find('/')), .body = {sinks::Content::binary, bytes}});
    }
    send(messages);
  }

  void send(const sinks::Batch& batch) const { sink_calls::deliver(*sinks::make_sink(options()), batch); }
};

INSTANTIATE_TEST_SUITE_P(, StoredCheckpoint, testing::Values("file", "stdout", "kafka", "rabbitmq"),
                         [](const auto& run) { return std::string(run.param); });

TEST_P(StoredCheckpoint, OfFormatOneOpensWhole) {
  put_back(fixture());
  EXPECT_EQ(program_.offset(), gtids_up_to(7));

  const sinks::State stored = sink_calls::take_over(*sinks::make_sink(options())).value();
  const connector::Progress progress(stored);
  EXPECT_TRUE(progress.checkpoint() == expected_checkpoint()) << stored.head;
  EXPECT_THAT(describe(binlog::SchemaHistory::decode(*stored.attachment).latest()),
              ElementsAre("shop.customer id*", "shop.orders id* buyer note total", "shop.task id* status|NEW|SENT"));
  EXPECT_THAT(describe(progress.schemas_at_resume()),
              ElementsAre("shop.customer id*", "shop.orders id* buyer note", "shop.task id* status|NEW|SENT"));
}

TEST_P(StoredCheckpoint, OfANewerFormatIsRefused) {
  expect_refusal_after_replacing(R"("version":1)", R"("version":999)");
}

TEST_P(StoredCheckpoint, InANewerRecordIsRefused) { expect_refusal_after_replacing("\n1 ", "\n999 "); }

}  // namespace
}  // namespace support
