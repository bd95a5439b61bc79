// Expressions where they meet includes, snapshots, resends, replays, dead letters and renames.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Expressions);

TEST_P(Expressions, GiveTheSameOnTheLogInASnapshotAResendAndAReplay) {
  Shop shop(shared());
  const std::string db = shop.database();
  shop.sql(
      {"CREATE TABLE buyer (id INT PRIMARY KEY, name VARCHAR(20) CHARSET latin1, rate DECIMAL(3,2))",
       "INSERT INTO buyer VALUES (1, 'Zoë', 0.9)",
       "CREATE TABLE sale (id INT PRIMARY KEY, buyer INT, total DECIMAL(8,2), ext JSON, state ENUM('new', 'paid'))"});
  const std::string start = shop.server().file_position();
  const auto rule = [&](const std::string& keys) {
    return event_on(db + ".sale",
                    keys + "\ninclude.b = { table = '" + db + R"x(.buyer', match = { id = 'buyer' }, one = true }
when = "state = 'PAID' AND total > 10"
fields = { op = "@op", who = "UPPER(b.name)", due = "total * COALESCE(b.rate, 1)", via = "ext->>'$.via'" })x");
  };
  const auto bodies = [](const std::string& op) {
    return Strings{R"({"op":")" + op + R"(","who":null,"due":"20.0000","via":null})",
                   R"({"op":")" + op + R"(","who":"ZOË","due":"10.3500","via":"app"})"};
  };
  EXPECT_EQ(values(messages_of(shop, rule(""), {R"(INSERT INTO sale VALUES (1, NULL, 20, NULL, 'paid'),
      (2, 1, 11.5, '{"via": "app"}', 'paid'), (3, 1, 10, NULL, 'paid'), (4, 1, 50, NULL, 'new'))"})),
            bodies("insert"));
  for (const auto& [op, keys] : {std::pair("snapshot", "snapshot = true"), {"resend", "resend = { where = 'TRUE' }"}}) {
    Connector connector({.source = shop.server().url(), .rules = rule(keys)});
    connector.catch_up();
    EXPECT_EQ(values(connector.messages()), bodies(op));
  }
  Connector replay({.source = shop.server().url(), .rules = rule("")});
  const Outcome replayed = replay.command("replay", {"--from", start, "--to", "now", "--sink", "stdout:"});
  EXPECT_EQ(values(parse_lines(replayed.out)), bodies("insert")) << replayed.log;
}

TEST_P(Expressions, AnIncludeGoesWhereItIsNamedAndIsNeverEmptyByMistake) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE sale_0 (id INT PRIMARY KEY)", "CREATE TABLE sale_item_0 (id INT PRIMARY KEY, sale INT)"});
  const auto rule = [&](const char* keys) {
    return event_on(shop.database() + ".sale_#",
                    fmt::format("fields = {{ data = {{ lines = 'items' }}, id = 'id' }}\ninclude.items = {{ table = "
                                "'{}.sale_item_#', match = {{ sale = 'id' }}, fields = {{ n = 'id * 2' }}{} }}",
                                shop.database(), keys));
  };
  Connector strict(
      {.source = shop.server().url(), .rules = rule(", required = true"), .sink_keys = "dead_letter = 'dead'"});
  Connector lenient({.source = shop.server().url(), .rules = rule("")});
  strict.catch_up();
  lenient.start();
  shop.sql({"BEGIN", "INSERT INTO sale_0 VALUES (1), (2)", "INSERT INTO sale_item_0 VALUES (5, 1)", "COMMIT"});
  strict.catch_up();
  const std::string first = R"({"data":{"lines":[{"n":10}]},"id":1})";
  EXPECT_THAT(values(strict.messages()),
              ElementsAre(first, HasSubstr("its include `items` is required, and has no rows")));

  shop.sql({"CREATE TABLE sale_1 LIKE sale_0", "INSERT INTO sale_1 VALUES (3)"});
  const Outcome stop = lenient.process().wait();
  EXPECT_EQ(stop.exit_code, 1);
  EXPECT_THAT(stop.log, HasSubstr("there is no table " + shop.database() + ".sale_item_1"));
  EXPECT_THAT(values(lenient.messages()), ElementsAre(first, R"({"data":{"lines":[]},"id":2})"));
}

TEST_P(Expressions, AHiddenKeyLeavesByNoOtherWay) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE member (email VARCHAR(30) PRIMARY KEY, region VARCHAR(9))",
            "INSERT INTO member VALUES ('secret1', 'eu'), ('secret2', NULL), ('secret3', NULL)"});
  const std::string rule = fmt::format(
      "[[event]]\ntype = 'E'\ntopic = 'e.{{region}}'\ntable = '{}.member'\nsnapshot = true\n"
      "fields = '*'\nexclude = 'email'\n",
      shop.database());
  Connector connector({.source = shop.server().url(), .rules = rule});
  const Outcome refused = connector.run({"--to", "now"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.log, HasSubstr("the default `key` would carry it"));

  connector.config.rules += "key = '{LEFT(email, 1)}'\n";
  const Outcome stopped = connector.run({"--to", "now"});
  EXPECT_THAT(stopped.log, AllOf(HasSubstr("cannot send a row of"), Not(HasSubstr("secret"))));
  connector.config.sink_keys = "dead_letter = 'dead'";
  connector.catch_up();
  shop.sql("INSERT INTO member VALUES ('secret4', NULL)");
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("s", "{}", "{}", "{}"));
  EXPECT_THAT(read_file(connector.file()) + connector.log(), Not(HasSubstr("secret")));

  // Whoever knows the config and tries the right value still gets other ids.
  Connector guess(connector.config);
  guess.catch_up();
  Strings ids = headers(connector.messages(), "id") + headers(guess.messages(), "id");
  std::ranges::sort(ids);
  EXPECT_EQ(std::ranges::unique(ids).begin() - ids.begin(), 8);
}

TEST_P(Expressions, ARenameIsFollowedInSqlConditionsAndADropStillStops) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE job (id INT PRIMARY KEY, state INT, tries INT DEFAULT 0)", "GRANT UPDATE ON job TO cdc"});
  Connector connector({.source = shop.server().url(),
                       .rules = event_on(shop.database() + ".job",
                                         "on = 'delete'\nfields = { state = 'state' }\n"
                                         "resend = { where = 'state < 5 AND job.tries = 0', count = 'tries' }")});
  connector.catch_up();
  shop.sql({"ALTER TABLE job RENAME COLUMN state TO phase, RENAME COLUMN tries TO sent, RENAME COLUMN id TO job_id",
            "INSERT INTO job (job_id, phase) VALUES (1, 4), (2, 5)"});
  connector.catch_up();
  EXPECT_EQ(shop.server()
                .query("SELECT GROUP_CONCAT(sent ORDER BY job_id) FROM " + shop.database() + ".job")
                .rows.at(0)
                .at(0),
            "1,0");
  connector.config.rules += "snapshot = 'state = 5'\n";
  EXPECT_EQ(connector.command("check").exit_code, 0);
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()), ElementsAre(R"({"state":4})", R"({"state":5})"));
  const std::string log = connector.log();
  EXPECT_NE(log.find("following a rename of `state`"), std::string::npos) << log;
  EXPECT_EQ(log.find("following a rename of `state`"), log.rfind("following a rename of `state`"));

  shop.sql({"ALTER TABLE job DROP COLUMN phase", "ALTER TABLE job ADD COLUMN phase INT DEFAULT 9", "DELETE FROM job"});
  const Outcome stop = connector.run({"--to", "now"});
  EXPECT_NE(stop.exit_code, 0);
  EXPECT_THAT(stop.log, HasSubstr("`state`"));
  EXPECT_EQ(connector.messages().size(), 2);
}

}  // namespace
