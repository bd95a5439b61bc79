#include <array>
#include <cstdlib>

#include "connector/config/addresses.h"
#include "connector/config/times.h"
#include "tests/unit/config_file.h"

namespace connector {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string kChanges = "[[changes]]\ntables = ['shop.*']\n";
const std::string kEvent = kConfigHead + "[[event]]\ntype = 'T'\ntable = 'shop.orders'\ntopic = 't'\n";

std::string problem(const std::string& text) {
  return error_of([&] { load_text(text); });
}

std::string with_source(const std::string& lines) {
  return "name = 'n'\n[source]\n" + lines + "\n[sink]\nurl = 'stdout:'\n" + kChanges;
}

binlog::Endpoint endpoint(std::string_view url) { return parse_mysql_url(url, "fallback", "url").endpoint; }

TEST(Config, ReadsEveryKeyAsWindowsSavesIt) {
  const Config config = load_text(
      "\xEF\xBB\xBFname = \"orders\"\r\nstate_dir = 'state'\r\n[source]\r\nurl = 'MySQL://cdc@db'\r\npassword = "
      "'pw'\r\n"
      "start = 2025-03-04T05:06:07Z\r\nreaders = ['mysql://a@r1:1', 'mysql://b:own@r2']\r\ngate = false\r\n"
      "gate_timeout = '1.5s'\r\n[sink]\r\nurl = 'kafka://a, [::1]:9093'\r\ndelivery = 'At_Least_Once'\r\n"
      "options = { client.id = 'me', 'socket.keepalive.enable' = true }\r\ntopic_prefix = 'p.'\r\n"
      "[[changes]]\r\ntables = 'shop.`a.b`'\r\nformat = 'Debezium'\r\n");
  EXPECT_EQ(config.sink.name, "orders");
  EXPECT_EQ(config.sink.state_dir, "state");
  EXPECT_EQ(config.source.endpoint.label(), "db:3306");
  EXPECT_EQ(std::get<binlog::Instant>(config.source.start).time_since_epoch(), 1741064767s);
  EXPECT_EQ(config.source.readers.at(0).password, "pw");
  EXPECT_EQ(config.source.readers.at(1).password, "own");
  EXPECT_FALSE(config.source.gate);
  EXPECT_EQ(config.source.gate_timeout, 1500ms);
  EXPECT_EQ(config.sink.address, "a:9092,[::1]:9093");
  EXPECT_FALSE(config.sink.exactly_once);
  EXPECT_EQ(config.sink.client,
            (decltype(config.sink.client){{"client.id", "me"}, {"socket.keepalive.enable", "true"}}));
  EXPECT_EQ(config.topic_prefix, "p.");
  EXPECT_EQ(config.rules.at(0).tables.include.at(0), (binlog::TablePattern{"shop", "a.b"}));
  EXPECT_TRUE(config.rules.at(0).encoding.debezium);
}

TEST(Config, SnapshotsDefaultByKind) {
  const Config config = load_text(kEvent + "fields = '*'\n" + kChanges + kChanges + "snapshot = false\n" + kChanges +
                                  "snapshot = 'id > 5'\n");
  EXPECT_EQ(config.rules.at(0).snapshot, std::nullopt);
  EXPECT_EQ(config.rules.at(1).snapshot, "");
  EXPECT_EQ(config.rules.at(2).snapshot, std::nullopt);
  EXPECT_EQ(config.rules.at(3).snapshot, "id > 5");
  EXPECT_EQ(config.rules.at(0).identity, "event T t");
  EXPECT_EQ(config.rules.at(1).identity, "changes");
}

TEST(Config, ErrorsNameTheLineAndTheFix) {
  const std::string event = kEvent + "fields = '*'\n";
  const std::pair<std::string, std::string> cases[] = {
      {kEvent + "feilds = '*'", ":10: `event.feilds` is an unknown key . did you mean `fields`"},
      {kEvent, ":6: `event` has no `fields`"},
      {kEvent + "fields = ['id']", ":10: .* must be a table"},
      {kEvent + "fields = { a = 'id' }\nexclude = ['b']", ":11: .* has no \"\\*\""},
      {kEvent + "fields = { a = 'at | epoch_m' }", ":10: .* unknown conversion.*`epoch_ms`"},
      {event + "on = ['insert',\n'updtae']", ":12: .* did you mean `update`"},
      {event + "was = { a = 1 }", ":11: .* add on = \"update\""},
      {event + "on = 'delete'\nsnapshot = true", ":12: `event.snapshot` would send rows that still exist.* remove it"},
      {event + "when = { a = [] }", ":11: .* empty list"},
      {event + "key = '{id'", ":11: .* brace"},
      {event + "id = 'id'", ":11: .* the same for every message"},
      {event + "headers = { type = 'x' }", ":11: .* own header"},
      {event + "resend = {}", ":11: .* has no `where`"},
      {event + "resend = { where = 'a', limit = 5 }", ":11: .* has no `count`"},
      {event + "resend = { where = 'a', max_rows = 0 }", ":11: .* must be a whole number"},
      {event + "mark_sent = 'remove'", ":11: .*delete"},
      {event + "mark_sent = { set = { a = [1, 2] } }", ":11: .* one value"},
      {event + "payload = 'a'", ":11: .* cannot go with `fields`"},
      {event + "include.a = { table = 'a.b_*', match = { a = 'b' }, one = true }", ":11: .* no partner"},
      {kConfigHead + "[[events]]", ":6: .* did you mean `event`"},
      {kConfigHead + "[[outbox]]", ":6: .* has no `table`"},
      {kConfigHead + "topic_prefix = 'a b'\n" + kChanges, ":6: .* topic's name"},
      {kConfigHead + "options.acks = 0\n" + kChanges, ":6: `sink.options.acks` is refused"},
      {kConfigHead + "[[changes]]\ntables = ['orders']", ":7: .* not DATABASE.TABLE"},
      {kConfigHead + kChanges + "exclude = ['customer.phone']", ":8: .* not in `tables`"},
      {kConfigHead, "has no rule"},
      {"name = '../x'", ":1: `name`"},
      {with_source("url = 'mysql://u@h'\ngate_timeout = 5"), ":4: .* not a duration"},
      {with_source("url = 'mysql://u@h?ssl_mode=verify_ca'"), ":3: .* add &ssl-ca"},
      {with_source("url = 'mysql://u@h?sslMode=required'"), ":3: .* did you mean `ssl-mode`"},
      {with_source("url = 'mysql://h'"), ":3: .* names no user"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(problem(text), ContainsRegex("c.toml.*" + expected)) << text;
  EXPECT_THAT(error_of([] { load_config("/no/such.toml"); }), HasSubstr("/no/such.toml: No such file"));
}

TEST(Config, ARuleOnDeletesCanSendRowsThatItPicks) {
  const auto rule = [](const char* keys) { return load_text(kEvent + "fields = '*'\n" + keys).rules.at(0); };
  EXPECT_EQ(rule("on = 'delete'\nsnapshot = 'deleted = 1'").snapshot, "deleted = 1");
  EXPECT_EQ(rule("on = 'delete'\nsnapshot = false").snapshot, std::nullopt);
  EXPECT_EQ(rule("on = 'delete'\nresend = { where = 'deleted = 1' }").resends.size(), 1);
  EXPECT_EQ(rule("on = ['update', 'delete']\nsnapshot = true").snapshot, "");
}

TEST(Config, RefusesDeepNestingQuickly) {
  for (const int depth : {100, 500'000}) {
    std::string key = "a";
    for (int i = 0; i < depth; ++i) key += ".a";
    EXPECT_THAT(problem(key + " = 1"), HasSubstr("more than"));
    EXPECT_THAT(problem("a = " + std::string(depth, '[') + std::string(depth, ']')), HasSubstr("c.toml:1:"));
  }
}

TEST(Config, NoErrorShowsAPassword) {
  for (const char* lines :
       {"url = 'mysql://u:99/777@h'", "url = 'mysql://u:777 777@h'", "url = 'mysql://u:a@b?777@h'",
        "url = 'mysql://u:777#777@h'", "url = 'mysql://u:a@777@h'", "url = 'u:777@h'", "url = 'pg://u:777@h'",
        "url = 'mysql://u:777'", "url = 'mysql://u@h?password=777'", "url = mysql://u:777@h", "password = t777",
        "password = 777", "password = 777777777777777777777777", "password = 777e777", "password = \"777\\777\"",
        "password = \"777", "password = '${777 777'", "password = 777-77-77"}) {
    const std::string error = problem(with_source(lines));
    EXPECT_THAT(error.substr(error.find("c.toml:3")), Not(HasSubstr("77"))) << lines;
  }
  sinks::Options sink;
  EXPECT_THAT(error_of([&] { sinks::parse_url("kafka://u:777@h", "url", sink); }),
              AllOf(HasSubstr("options"), Not(HasSubstr("777"))));
}

TEST(Config, FillsInVariablesAndFiles) {
  const std::string odd = "p@s:/?#%41 &+é${X}";
  setenv("AFTERCOMMIT_ODD", odd.c_str(), 1);
  setenv("AFTERCOMMIT_HOST", "db:7", 1);
  setenv("AFTERCOMMIT_URL", "mysql://u:a%40b@db:8", 1);
  const auto source = [](const std::string& lines) { return load_text(with_source(lines)).source.endpoint; };

  const auto pieces = source("url = 'mysql://u:${AFTERCOMMIT_ODD}@${AFTERCOMMIT_HOST}?ssl-ca=${AFTERCOMMIT_ODD}'");
  EXPECT_EQ(pieces.password, odd);
  EXPECT_EQ(pieces.ssl_ca, odd);
  EXPECT_EQ(pieces.label(), "db:7");
  EXPECT_EQ(source("url = '${AFTERCOMMIT_URL}'").password, "a@b");
  EXPECT_EQ(source("url = 'mysql://u@h'\npassword = '$${A}$$b'").password, "${A}$$b");
  const ScratchFile secret("secret", odd + "\r\n");
  EXPECT_EQ(source("url = 'mysql://u:${file:" + secret.path() + "}@h'").password, odd);
  EXPECT_THAT(problem(with_source("url = '${AFTERCOMMIT_ULR}'")),
              ContainsRegex(":3: .* did you mean `AFTERCOMMIT_URL`"));
}

TEST(Config, ReadsUrls) {
  const auto full = endpoint("mysql://a%40b:@[::1]:3307/?SSL_MODE=Verify-Identity&ssl-ca=a&ssl-cert=b&ssl-key=c%20d");
  EXPECT_EQ(std::tie(full.user, full.password, full.host, full.port), std::tuple("a@b", "", "::1", 3307));
  EXPECT_EQ(std::tie(full.ssl_ca, full.ssl_cert, full.ssl_key), std::tuple("a", "b", "c d"));
  EXPECT_EQ(full.ssl_mode, binlog::SslMode::verify_identity);
  EXPECT_EQ(endpoint("mysql://u@h").ssl_mode, binlog::SslMode::preferred);
  EXPECT_EQ(endpoint("mysql://u@h?ssl-ca=a").ssl_mode, binlog::SslMode::verify_ca);
  EXPECT_TRUE(endpoint("mysql://u@h?get-server-public-key").get_server_public_key);
  EXPECT_FALSE(endpoint("mysql://u@h?get-server-public-key=0").get_server_public_key);
  EXPECT_EQ(endpoint("mysql://u@my_db?server-public-key-path=k").server_public_key_path, "k");

  sinks::Options sink;
  for (const char* url : {"file:/a b.jsonl", "FILE:///a b.jsonl"}) {
    sinks::parse_url(url, "url", sink);
    EXPECT_EQ(sink.address, "/a b.jsonl");
  }
}

TEST(Config, TailWatchesTheDatabaseOfItsUrlOrAll) {
  setenv("MYSQL_PWD", "from-env", 1);
  const Config config = tail_config("mysql://u@h", {}, "json");
  unsetenv("MYSQL_PWD");
  EXPECT_EQ(config.source.endpoint.password, "from-env");
  EXPECT_FALSE(config.source.gate);
  EXPECT_EQ(config.rules.at(0).snapshot, std::nullopt);
  EXPECT_EQ(config.rules.at(0).tables.include.at(0).text(), "*.*");
  EXPECT_EQ(tail_config("mysql://u@h/shop", {}, "json").rules.at(0).tables.include.at(0).text(), "shop.*");
}

TEST(Point, ReadsEveryForm) {
  const auto point = [](std::string_view text) { return parse_point(text, "--from"); };
  EXPECT_TRUE(std::holds_alternative<binlog::Now>(point(" NOW ")));
  EXPECT_TRUE(std::holds_alternative<binlog::Earliest>(point("Earliest")));
  EXPECT_EQ(std::get<binlog::FilePosition>(point("./Bin-Log.000007:1234")).text(), "Bin-Log.000007:1234");
  const std::string uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  const std::array spellings = {"gtid:" + uuid + ":1-5", "GTID: " + uuid + ":1-3,\\n" + uuid + ":4-5", uuid + ":1-5"};
  for (const std::string& text : spellings) {
    EXPECT_EQ(std::get<binlog::GtidSet>(point(text)).text(), uuid + ":1-5");
  }
  EXPECT_TRUE(std::get<binlog::GtidSet>(point("gtid:")).empty());
  for (const char* text : {"2025-03-04T05:06:00Z", "2025-03-04t05:06:00.000z", "2025-03-04 13:06+08:00",
                           "2025-03-04 05:06:00 UTC", "2025-03-04T00:06:00-0500"}) {
    EXPECT_EQ(std::get<binlog::Instant>(point(text)).time_since_epoch(), 1741064760s) << text;
  }
  const auto earlier = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) - 10min;
  const auto instant = std::get<binlog::Instant>(point("10 Minutes ago"));
  EXPECT_TRUE(earlier <= instant && instant <= std::chrono::system_clock::now() - 10min);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
}

TEST(Point, SaysWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"2025-03-04 05:06:07", "no time zone"},
      {"2025-03-04T05:06:07.5", "no time zone"},
      {"2025-03-04", "2025-03-04T00:00:00Z"},
      {"2025-02-30T00:00:00Z", "not a position"},
      {"binlog.000007", "binlog.000007:4"},
      {"10m", "10m ago"},
      {"-5m ago", "not a position"},
      {"9999999999999w ago", "not a position"},
      {"gtid:nonsense", "not a GTID set"},
      {"", "not a position"},
      {"nonsense", "before:GTID"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(error_of([&] { parse_point(entry.first, "--to"); }),
                AllOf(HasSubstr("--to: "), HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace connector
