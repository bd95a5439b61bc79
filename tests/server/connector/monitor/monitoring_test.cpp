// /metrics, /healthz, /status, the page, `status` and the log.

#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "tests/server/connector/common.h"
#include "tests/support/load.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;
using nlohmann::json;
using testing::AllOf;
using testing::EndsWith;

class Watched : public Connector {
 public:
  explicit Watched(Config initial) : Connector(std::move(initial)) {
    config.rules += fmt::format("\n[http]\nlisten = '127.0.0.1:{}'\n", port);
  }

  std::string url(const std::string& path) const { return fmt::format("http://127.0.0.1:{}{}", port, path); }
  // The body, and then the status code.
  std::string get(const std::string& path, const Strings& flags = {}) const {
    return Process(Strings{"curl", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", url(path)} + flags)
        .wait()
        .out;
  }
  json status() const {
    const std::string reply = get("/status");
    return json::parse(reply.substr(0, reply.size() - 3));
  }
  double metric(const std::string& name, const std::string& label = "") const {
    const std::string text = get("/metrics");
    const std::string series = fmt::format("\naftercommit_{}{{name=\"{}\"{}}} ", name, config.name, label);
    const size_t at = text.find(series);
    return at == std::string::npos ? -1 : std::stod(text.substr(at + series.size()));
  }

  const uint16_t port = free_port();
};

TEST(Monitoring, CountsWhatFlowsAndSaysWhichReaderHoldsIt) {
  MySql server(kGtids + Strings{"--binlog-expire-logs-seconds=7200"});
  MySql replica(kGtids);
  replica.replicate_from(server);
  Shop shop(server);
  Watched connector(orders_to_file(shop, read_by(replica.url())));
  connector.start();
  shop.place_each(1, 3);
  shop.sql({"XA START 'a'", "INSERT INTO orders (id) VALUES (9)", "XA END 'a'", "XA PREPARE 'a'"});
  eventually("the branch to be counted", [&] { return connector.metric("open_xa_branches") == 1; });
  EXPECT_EQ(connector.metric("messages_total", R"(,rule="OrderCreated")"), 3);
  EXPECT_GE(connector.metric("batch_lag_seconds_count"), 1);
  EXPECT_THAT(connector.metric("log_purge_seconds"), AllOf(testing::Gt(7000), testing::Le(7200)));
  EXPECT_EQ(connector.get("/healthz"), "streaming\n200");

  replica.sql("STOP REPLICA");
  shop.place(4);
  eventually("ill health", [&] { return connector.get("/healthz").ends_with("503"); });
  EXPECT_THAT(connector.get("/healthz"), HasSubstr(replica.label()));
  EXPECT_GT(connector.metric("gate_wait_seconds_total", fmt::format(",server=\"{}\"", replica.label())), 9);
  EXPECT_GT(connector.metric("lag_seconds"), 9);
  EXPECT_GT(connector.metric("queue_bytes"), 0);
  const json told = json::parse(connector.command("status", {"--json"}).out);
  EXPECT_EQ(told.at("state"), "waiting");
  EXPECT_GE(told.at("transactions_behind"), 1);
  EXPECT_THAT(connector.command("status").out, testing::ContainsRegex("waiting for +" + replica.label()));

  replica.sql("START REPLICA");
  eventually("good health", [&] { return connector.get("/healthz") == "streaming\n200"; });
  connector.stop();
  EXPECT_THAT(connector.command("status").out, AllOf(HasSubstr("not running"), HasSubstr(connector.offset())));
}

TEST(Monitoring, AStandbyIsHealthyAndAHalfOpenSourceIsNot) {
  Shop shop(shared_mysql());
  Proxy proxy(shop.server().port());
  const Config config{.source = mysql_url(proxy.port()), .rules = shop.order_created(), .sink = shared_kafka().url()};
  Watched active(config);
  Watched standby(config);
  active.start();
  standby.launch().wait_for_log("standing by");
  EXPECT_EQ(standby.get("/healthz"), "standby\n200");
  EXPECT_EQ(standby.metric("active"), 0);
  EXPECT_EQ(active.metric("active"), 1);

  proxy.stall();
  eventually("ill health", [&] { return active.get("/healthz").ends_with("503"); }, 15s);
  proxy.resume();
  eventually("good health", [&] { return active.get("/healthz") == "streaming\n200"; });
}

// The waits overlap, since each takes 10 s to become ill health.
TEST(Monitoring, EveryWaitSaysWhatItWaitsForAndBecomesIllHealth) {
  MySql server(kGtids + kFullMetadata);
  Shop locked(server);
  Shop frozen(server);
  Shop due(server);
  Shop old(server);
  locked.place_together(1, 1000);
  frozen.place_together(1, 1000);
  old.place_together(1, 40'000);  // some 700 kB for the search to read
  old.sql({"XA START 'x'", "INSERT INTO orders (id) VALUES (0)", "XA END 'x'", "XA PREPARE 'x'", "FLUSH BINARY LOGS"});
  due.sql("GRANT UPDATE ON " + due.orders() + " TO cdc");

  Proxy to_search(server.port());
  to_search.stall_each_after(300'000);
  Watched search({.source = mysql_url(to_search.port()), .rules = old.order_created()});
  search.launch().wait_until(
      "the stream", [&] { return to_search.has_stalled_one() || occurrences(search.log(), "streaming from") > 0; });
  old.sql("XA COMMIT 'x'");
  search.process().wait_until("the search to stall", [&] { return to_search.has_stalled_one(); });

  Watched resend({.source = server.url(),
                  .rules = due.order_created() + "resend = { where = \"status = 'due'\", every = '50ms' }"});
  resend.start();
  due.sql("LOCK TABLES orders WRITE");

  Watched locked_scan({.source = server.url(), .rules = changes_of(locked.orders())});
  locked_scan.freeze_at(Step::chunk_read);
  locked.sql("LOCK TABLES orders WRITE");
  locked_scan.thaw();

  Proxy to_scan(server.port());
  Watched frozen_scan({.source = mysql_url(to_scan.port()), .rules = changes_of(frozen.orders())});
  frozen_scan.freeze_at(Step::chunk_read);
  to_scan.stall();
  frozen_scan.thaw();

  struct Wait {
    const char* what;
    Watched& connector;
    std::string reason;  // a pattern
    bool explained = false;
    bool ill = false;
  };
  std::vector<Wait> waits{
      {"a search of older logs", search, "search|older log|XA"},
      {"a resend", resend, "resend|" + due.orders()},
      {"a scan of a locked table", locked_scan, locked.orders()},
      {"a scan of a frozen source", frozen_scan, fmt::format(":{}|{}", to_scan.port(), frozen.orders())}};
  within(30s, [&] {
    for (Wait& wait : waits) {
      // A wait on a silent server may end as an outage, which has another reason.
      wait.explained = wait.explained || testing::Value(wait.connector.status().at("waiting_for").dump(),
                                                        testing::ContainsRegex(wait.reason));
      wait.ill = wait.ill || wait.connector.get("/healthz").ends_with("503");
    }
    std::this_thread::sleep_for(250ms);  // each look starts a process
    return std::ranges::all_of(waits, [](const Wait& wait) { return wait.explained && wait.ill; });
  });
  for (const Wait& wait : waits) {
    SCOPED_TRACE(fmt::format("{}, now with {}", wait.what, wait.connector.get("/status")));
    EXPECT_TRUE(wait.explained) << "waiting_for never matched " << wait.reason;
    EXPECT_TRUE(wait.ill) << "/healthz was never 503";
  }

  to_search.resume();
  to_scan.resume();
  locked.sql("UNLOCK TABLES");
  due.sql("UNLOCK TABLES");
  EXPECT_THAT(keys(search.wait_for(1)), ElementsAre("0"));
  for (Watched* scan : {&locked_scan, &frozen_scan})
    EXPECT_EQ(values_at(scan->wait_for(1000), "/after/id"), numbers(1, 1000));
  for (const Wait& wait : waits) {
    wait.connector.process().wait_until(fmt::format("good health after {}", wait.what),
                                        [&] { return wait.connector.get("/healthz") == "streaming\n200"; });
  }
}

TEST(Monitoring, ARulesNameIsItsLabel) {
  Shop shop(shared_mysql());
  Watched connector({.source = shop.server().url(),
                     .rules = shop.order_created() + "name = 'all'\n" + shop.order_created() +
                              "name = 'paid'\nwhen = { status = 'paid' }\n" + shop.changes() + "name = 'mirror'\n"});
  connector.start();
  shop.sql(
      {"INSERT INTO orders (id, status) VALUES (1, 'new'), (2, 'paid')", "UPDATE orders SET total = 1 WHERE id = 1"});
  eventually("the messages to be counted",
             [&] { return connector.metric("messages_total", R"(,rule="mirror")") == 3; });
  EXPECT_EQ(connector.metric("messages_total", R"(,rule="all")"), 2);
  EXPECT_EQ(connector.metric("messages_total", R"(,rule="paid")"), 1);
  const json status = connector.status();
  Strings labels;
  for (const json& rule : status.at("rules")) labels.push_back(rule.at("rule"));
  EXPECT_THAT(labels, testing::UnorderedElementsAre("all", "paid", "mirror"));
}

TEST(Monitoring, SlowAndOversizedRequestsHoldNothingUp) {
  Shop shop(shared_mysql());
  Watched connector(orders_to_file(shop));
  connector.start();
  std::vector<int> sockets;
  for (int i = 0; i < 200; ++i) {
    sockets.push_back(connect_to(connector.port));
    send(sockets.back(), "GET /met", 8, MSG_NOSIGNAL);
  }
  EXPECT_EQ(connector.get("/healthz?probe"), "streaming\n200");
  EXPECT_THAT(connector.get("/", {"--header", "X: " + std::string(9000, 'x')}), EndsWith("431"));
  EXPECT_THAT(connector.get("/status", {"--request", "POST"}), EndsWith("405"));
  EXPECT_THAT(connector.get("/other"), EndsWith("404"));
  shop.place(1);
  EXPECT_EQ(keys(connector.wait_for(1)), numbers(1, 1));
  connector.stop();
  for (const int socket : sockets) close(socket);
}

TEST(Monitoring, StatusAndCheckSayWhyItStoppedUntilItHasGoneOn) {
  Shop shop(shared_mysql());
  Connector connector(
      {.source = shop.server().url(), .rules = event_on(shop.orders(), "fields = { a = 'status | json' }")});
  connector.catch_up();
  shop.place(7);
  const std::string skip = fmt::format("`aftercommit offset {} skip`", connector.write_config());
  expect_fault(connector.run(), {"id=7", skip});
  const auto tells = AllOf(HasSubstr("cannot send the row id=7"), HasSubstr(skip));
  EXPECT_THAT(connector.command("status").out, AllOf(tells, testing::ContainsRegex("state +stopped")));
  EXPECT_THAT(connector.command("check").out, AllOf(tells, HasSubstr("warning: `run` stopped at 20")));

  connector.config.sink_keys = "dead_letter = 'dead'";
  connector.catch_up();
  const json status = json::parse(connector.command("status", {"--json"}).out);
  EXPECT_EQ(status.at("last_fault").at("past"), true);
  EXPECT_NE(status.at("state"), "stopped");
  EXPECT_THAT(status.at("recent_dead_letters").dump(), HasSubstr("id=7"));
  EXPECT_THAT(connector.command("check").out, Not(HasSubstr("stopped")));
}

TEST(Monitoring, ThePageOpensWithItsHistoryAndExplainsAndUsersTextStaysText) {
  Shop shop(shared_gtid_mysql());
  shop.sql({"CREATE TABLE note (id CHAR(9) PRIMARY KEY, doc TEXT)", "CREATE TABLE stuck (id INT PRIMARY KEY)",
            "INSERT INTO stuck VALUES (1)"});
  const std::string rules =
      fmt::format("[[event]]\ntype = '<b>Created'\ntopic = 't'\ntable = '{}'\nfields = '*'\n", shop.orders()) +
      event_on(shop.database() + ".note", "fields = { doc = 'doc | json' }");
  Watched connector({.source = shop.server().url(), .rules = rules});
  connector.catch_up();
  shop.sql("INSERT INTO note VALUES ('<i>', 'bad')");
  ASSERT_EQ(connector.run().exit_code, 1);
  Barrier barrier(shop);
  connector.config.sink_keys = "dead_letter = 'dead'";
  connector.config.rules += changes_of(shop.database() + ".stuck", barrier.snapshot("TRUE"));
  connector.start();
  const Load load(shop);
  eventually("a history", [&] { return occurrences(connector.get("/history"), R"("rate":)") > 0; });
  eventually("a wait", [&] { return !connector.status().at("waiting_for").empty(); });
  const TempDir profile;
  Strings chromium{"chromium",
                   "--headless",
                   "--disable-gpu",
                   "--disable-quic",
                   "--no-first-run",
                   "--no-proxy-server",
                   "--disable-background-networking",
                   "--disable-component-update",
                   "--disable-sync",
                   "--user-data-dir=" + profile.path(),
                   "--virtual-time-budget=900",
                   "--dump-dom",
                   connector.url("/")};
  if (geteuid() == 0) chromium.emplace_back("--no-sandbox");
  // The snapshot gives its query up now and then, and the next one counts as a wait only after a second.
  std::string page;
  within(kPatience, [&] { return occurrences(page = run_tool(chromium), "<li>Waiting") > 0; });
  EXPECT_THAT(page,
              AllOf(HasSubstr(">" + connector.config.name + "</h1>"), HasSubstr(">waiting</span>"),
                    HasSubstr("<td>&lt;b&gt;Created<small>" + shop.orders()), HasSubstr("<td>[[changes]]<small>"),
                    HasSubstr("<li>Waiting for the source to send rows"), HasSubstr("<dd>gtid:"),
                    HasSubstr("Snapshot for changes: running<small>0 of 1 table done"),
                    testing::ContainsRegex("<td>(just now|[0-9.]+ s ago)</td>"), Not(HasSubstr("<section hidden"))));
  // As the last fault, and as a dead letter.
  EXPECT_EQ(occurrences(page, R"(cannot send the row id="&lt;i&gt;")"), 2);
  EXPECT_EQ(occurrences(page, "<polyline points="), 2);
}

TEST(Monitoring, TheLogCanBeJsonAndNoOutputHasAPassword) {
  Shop shop(shared_mysql());
  Watched connector(orders_to_file(shop, read_by(mysql_url(free_port()))));
  connector.config.sink_keys = fmt::format("options = {{ 'sasl.password' = '{}' }}\n", kPassword);
  connector.start({"--log-format", "json"});
  shop.place(1);
  connector.wait_for_log("waiting for");
  std::string all =
      connector.get("/") + connector.get("/status") + connector.get("/metrics") + connector.get("/healthz");
  for (const Strings& command :
       std::vector<Strings>{{"check"}, {"status"}, {"status", "--json"}, {"offset", "show"}, {"offset", "skip"}}) {
    const Outcome outcome = connector.command(command[0], {command.begin() + 1, command.end()});
    all += outcome.out + outcome.log;
  }
  connector.stop();
  for (const std::string& line : lines_of(connector.log())) EXPECT_TRUE(json::parse(line).contains("message")) << line;
  EXPECT_THAT(all + connector.log(), Not(HasSubstr(kPassword)));

  connector.config.source.insert(connector.config.source.find(kPassword), "not-");
  const std::string refused = connector.run({"--log-format", "json"}).log;
  EXPECT_EQ(json::parse(refused).at("level"), "error");
  EXPECT_THAT(refused, Not(HasSubstr(kPassword)));
}

}  // namespace
