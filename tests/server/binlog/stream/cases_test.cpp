// Runs tests/cases through `aftercommit tail`.

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/server/binlog/value/exact_json.h"
#include "tests/server/common.h"

namespace support {
namespace {

using Json = nlohmann::ordered_json;

std::string case_file(const std::string& name) { return project_file("tests/cases/" + name); }

std::set<std::string> case_names() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(case_file(""))) {
    if (entry.path().extension() != ".sql") continue;
    const std::string sql = read_file(entry.path());
    const std::string first_line = sql.substr(0, sql.find('\n'));
    const auto excludes = [&](const char* server) { return occurrences(first_line, server) > 0; };
    if (!(is_mysql_5() && excludes("not on 5.7")) && !(is_mariadb() && excludes("not on mariadb")))
      names.insert(entry.path().stem());
  }
  return names;
}

Strings exact_lines(const std::string& text) {
  Strings lines;
  for (const std::string& line : lines_of(text)) lines.push_back(exact_json(line));
  return lines;
}

// The messages of `orders`, in the schema of a case's file.
Strings as_case(const std::string& output, const std::string& format) {
  Strings lines;
  for (const std::string& line : exact_lines(output)) {
    const Json message = Json::parse(line);
    if (!message.at("topic").get<std::string>().ends_with(".orders")) continue;
    const Json& value = message.at("value");
    Json change;
    if (!value.is_null())
      change = {{"op", value.at("op")}, {"before", value.at("before")}, {"after", value.at("after")}};
    if (format == "debezium") {
      lines.push_back(Json{{"key", message.at("key")}, {"value", change}}.dump());
    } else if (!change.is_null()) {
      lines.push_back(change.dump());
    }
  }
  return lines;
}

void expect_case(const std::string& name, const std::string& format, const std::string& output) {
  const std::string file = name + (format == "json" ? ".jsonl" : ".debezium.jsonl");
  EXPECT_EQ(as_case(output, format), exact_lines(read_file(case_file(file)))) << file;
}

struct Server {
  std::string name;
  Strings flags;
};

class Cases : public testing::TestWithParam<Server> {
 protected:
  // A row of `finish.line` shows a live reader that it has seen all of a case.
  Cases() { server_.sql({"CREATE DATABASE finish", "CREATE TABLE finish.line (id SERIAL)"}); }

  void run(const std::string& name) {
    const std::string database = "case_" + name;
    server_.sql("CREATE DATABASE " + database);
    const auto tail = [&](const std::string& format) {
      return aftercommit({"tail", server_.url(), "--table", database + ".orders", "--format", format});
    };
    const std::string start = server_.file_position();
    std::map<std::string, Process> live;
    for (const char* format : {"json", "debezium"})
      live.emplace(format, tail(format) + Strings{"--table", "finish.line"});
    for (auto& [format, reader] : live) reader.wait_for_log("streaming from");

    server_.run_file(case_file(name + ".sql"), {database});
    server_.sql("INSERT INTO finish.line VALUES ()");

    for (auto& [format, process] : live) {
      Process& reader = process;
      reader.wait_until("the last row", [&] {
        const std::string output = reader.out();
        return occurrences(output, ".finish.line") > 0 && output.ends_with('\n');
      });
      {
        SCOPED_TRACE("read live");
        expect_case(name, format, reader.out());
      }
      expect_case(name, format, run_tool(tail(format) + Strings{"--from", start, "--to", "now"}));
    }
  }

 private:
  // Its own, because cases rotate the log and name XA transactions.
  MySql server_{GetParam().flags};
};

TEST_P(Cases, GiveTheirMessagesLiveAndAfterwards) {
  const auto names = case_names();
  ASSERT_THAT(names, testing::Not(testing::IsEmpty()));
  for (const std::string& name : names) EXPECT_NO_THROW(run(name)) << name;
}

INSTANTIATE_TEST_SUITE_P(, Cases,
                         testing::Values(Server{"Defaults", {}}, Server{"Gtids", kGtids},
                                         Server{"FullMetadata", kFullMetadata},
                                         Server{"GtidsAndFullMetadata", kGtids + kFullMetadata}),
                         [](const auto& setup) { return setup.param.name; });

// Keeps the place and the type of a field whose value depends on the run.
void blank(Json& object, const Strings& names) {
  for (const std::string& name : names) object.at(name) = object.at(name).type_name();
}

Strings comparable(const std::string& output) {
  Strings lines;
  for (const std::string& line : lines_of(output)) {
    Json message = Json::parse(line);
    blank(message, {"topic"});
    message.at("headers").erase("id");
    if (Json& value = message.at("value"); !value.is_null()) {
      blank(value, {"ts_ms", "ts_us", "ts_ns"});
      blank(value.at("source"),
            {"version", "db", "ts_ms", "ts_us", "ts_ns", "server_id", "gtid", "file", "pos", "thread"});
    }
    lines.push_back(message.dump());
  }
  return lines;
}

class Envelope : public testing::Test {
 protected:
  Envelope() { session_.execute("CREATE DATABASE " + database_); }

  std::string now_us() { return session_.value("SELECT CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED)"); }

  MySql& server_ = shared_gtid_mysql();
  binlog::Session session_ = server_.session();
  std::string database_ = unique_name("envelope");
  Connector connector_{
      {.source = server_.url(),
       .rules = fmt::format("[[changes]]\ntables = ['{}.*']\nformat = 'debezium'\nsnapshot = false\n", database_),
       .source_keys = fmt::format("start = '{}'", server_.gtid_position()),
       .name = "shop"}};
};

TEST_F(Envelope, IsDebeziumsFieldForField) {
  server_.run_file(case_file("order_lifecycle.sql"), {database_});
  connector_.catch_up();
  EXPECT_EQ(comparable(read_file(connector_.file())), comparable(read_file(case_file("debezium_envelope.jsonl"))));
  EXPECT_THAT(connector_.messages(), testing::Each(testing::Field(&Message::topic, "shop." + database_ + ".orders")));
}

TEST_F(Envelope, SaysWhereAndWhenTheRowWasCommitted) {
  session_.execute(fmt::format("CREATE TABLE {}.orders (id INT PRIMARY KEY)", database_));
  const int64_t began = std::stoll(now_us());
  session_.execute(fmt::format("INSERT INTO {}.orders VALUES (1), (2)", database_));
  const int64_t committed = std::stoll(now_us());
  connector_.catch_up();

  const Messages messages = connector_.messages();
  ASSERT_EQ(values_at(messages, "/source/row"), numbers(0, 1));
  const Json value = Json::parse(*messages[0].value);
  const Json& source = value.at("source");
  EXPECT_EQ(source.at("db"), database_);
  EXPECT_EQ(source.at("server_id").dump(), session_.value("SELECT @@server_id"));
  EXPECT_EQ(source.at("thread").dump(), session_.value("SELECT CONNECTION_ID()"));
  EXPECT_THAT(source.at("gtid").get<std::string>(), testing::StartsWith(session_.value("SELECT @@server_uuid") + ':'));
  const auto event = session_.query(fmt::format("SHOW BINLOG EVENTS IN '{}' FROM {} LIMIT 1",
                                                source.at("file").get<std::string>(), source.at("pos").dump()));
  EXPECT_EQ(event.at(0, "Event_type"), "Write_rows");

  EXPECT_THAT(source.at("ts_us").get<int64_t>(), testing::AllOf(testing::Ge(began), testing::Le(committed)));
  EXPECT_GE(value.at("ts_us").get<int64_t>(), committed);
  for (const Json* times : {&source, &value}) {
    EXPECT_EQ(times->at("ts_ms"), times->at("ts_us").get<int64_t>() / 1000);
    EXPECT_EQ(times->at("ts_us"), times->at("ts_ns").get<int64_t>() / 1000);
  }
}

}  // namespace
}  // namespace support
