// What the log cannot tell: statements in place of rows, and rows with columns left out.

#include "tests/server/tail.h"

namespace {

using namespace support;

// Not a shared one, where a logged statement could stop the stream of any test that captures by a regular expression.
MySql& statement_server() {
  static MySql server;
  return server;
}

// A shop whose session logs statements. Only `orders` is captured.
class StatementShop : public Shop {
 public:
  // With `logged` false, only the server knows of what `setup` makes, as if its log had been purged.
  StatementShop(std::initializer_list<std::string_view> setup, bool logged) : Shop(statement_server()) {
    sql({logged ? "DO 0" : "SET sql_log_bin = 0", "CREATE TABLE audit (n BIGINT)", "CREATE TABLE notes (m BIGINT)"});
    sql(setup);
    sql("SET sql_log_bin = 1");
  }

  // Logs order N, the statements, and order N + 1, and reads that stretch.
  Outcome tail(std::initializer_list<std::string_view> statements, const std::string& url) {
    const std::string start = server().file_position();
    first_ += 2;
    place(first_);
    sql("SET binlog_format = STATEMENT");
    sql(statements);
    sql("SET binlog_format = ROW");
    place(first_ + 1);
    return tail_from(url, orders(), start);
  }

  void expect_passes(std::initializer_list<std::string_view> statements,
                     const std::string& url = statement_server().url()) {
    SCOPED_TRACE(*statements.begin());
    const Outcome outcome = tail(statements, url);
    expect_rows(outcome, {plain_order(first_), plain_order(first_ + 1)});
  }

  void expect_stops(std::initializer_list<std::string_view> statements, const Strings& words,
                    const std::string& url = statement_server().url()) {
    SCOPED_TRACE(*statements.begin());
    const Outcome outcome = tail(statements, url);
    expect_fault(outcome, words + Strings{"binlog_format"});
    EXPECT_THAT(rows_after(outcome), ElementsAre(plain_order(first_)));
    EXPECT_THAT(outcome.log, Not(HasSubstr("secret")));
  }

 private:
  int first_ = 0;
};

constexpr std::string_view kTrigger =
    "CREATE TRIGGER bill AFTER INSERT ON audit FOR EACH ROW UPDATE orders SET total = 1 WHERE id = 0";
constexpr std::string_view kWriter =
    "CREATE FUNCTION pay() RETURNS INT DETERMINISTIC BEGIN SET @a = 'it''s'; UPDATE orders SET total = total + 1; "
    "RETURN 1; END";
constexpr std::string_view kReader =
    "CREATE FUNCTION tally() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM orders)";

TEST(Statement, OnACapturedTableStops) {
  StatementShop shop({"INSERT INTO audit VALUES (1)"}, true);
  for (const char* sql :
       {"/* app */ INSERT orders (id, status) VALUES (1000, 'secret')", "UPDATE audit, orders SET status = 'secret'",
        "WITH c AS (SELECT 1) DELETE o FROM audit JOIN orders o"}) {
    shop.expect_stops({sql}, {shop.orders()});
  }
}

TEST(Statement, OnAnythingElsePasses) {
  for (const bool logged : {false, true}) {
    StatementShop shop({kReader, kWriter}, logged);
    shop.expect_passes(
        {"INSERT INTO audit (n) SELECT id FROM orders", "UPDATE audit a JOIN orders o ON o.id = a.n SET a.n = 0",
         "UPDATE orders, audit SET n = tally() + LENGTH('delete from orders')", "DELETE audit FROM orders, audit",
         "CREATE TABLE work SELECT * FROM orders", "DELETE FROM work", "DROP TABLE work",
         "CREATE TEMPORARY TABLE orders (z INT)", "ALTER TABLE orders ADD y INT FIRST",
         "INSERT INTO orders VALUES (1, 2)", "TRUNCATE orders", "DROP TEMPORARY TABLE orders"});
  }
}

TEST(Statement, InAnotherDatabaseNeedsNoGrant) {
  StatementShop shop({}, true);
  StatementShop other({"CREATE TRIGGER note AFTER INSERT ON audit FOR EACH ROW INSERT INTO notes VALUES (1)"}, false);
  const std::string url = account_with(shop.server(), {"SELECT ON " + shop.database() + ".*"});
  const std::string insert = "INSERT INTO " + other.database() + ".audit VALUES (UNIX_TIMESTAMP())";
  shop.expect_passes({insert}, url);
  other.sql({"SET sql_log_bin = 0",
             "CREATE TRIGGER bill AFTER INSERT ON notes FOR EACH ROW DELETE FROM " + shop.orders() + " WHERE id = 0"});
  shop.expect_stops({insert}, {"GRANT TRIGGER"}, url);
}

TEST(Statement, ThroughWhatTheLogMadeOrTheAccountCanSee) {
  for (const bool logged : {false, true}) {
    StatementShop shop({kTrigger, kWriter, "CREATE VIEW open_orders AS SELECT * FROM orders",
                        "CREATE VIEW paying AS SELECT pay() AS p", "CREATE VIEW all_notes AS SELECT * FROM notes",
                        "CREATE PROCEDURE record() INSERT INTO audit VALUES (1)",
                        "CREATE TRIGGER chain BEFORE DELETE ON notes FOR EACH ROW CALL record()"},
                       logged);
    const std::string url =
        logged ? shop.server().url() : account_with(shop.server(), {"SELECT, TRIGGER, SHOW VIEW ON *.*"});
    shop.expect_passes({"UPDATE audit SET n = 1", "INSERT INTO all_notes SELECT id FROM open_orders"}, url);
    shop.expect_stops({"INSERT INTO audit VALUES (1)"}, {"trigger", "bill", shop.orders()}, url);
    shop.expect_stops({"DELETE FROM all_notes"}, {"trigger", "bill"}, url);
    shop.expect_stops({"UPDATE open_orders SET total = 2"}, {"view", "open_orders"}, url);
    shop.expect_stops({"SELECT pay()"}, {"function", "pay"}, url);
    shop.expect_stops({"INSERT INTO notes SELECT p FROM paying"}, {"function", "pay"}, url);
  }
}

TEST(Statement, ThroughWhatTheAccountCannotSeeNamesTheGrant) {
  StatementShop shop({kTrigger, kWriter, "CREATE VIEW open_orders AS SELECT * FROM orders"}, false);
  shop.expect_stops({"INSERT INTO audit VALUES (1)"}, {"GRANT TRIGGER"});
  shop.expect_stops({"UPDATE open_orders SET total = 2"}, {"GRANT SHOW VIEW"});
  const std::string url = account_with(shop.server(), {"SELECT, TRIGGER ON " + shop.database() + ".*"});
  shop.expect_passes({"INSERT INTO notes (m) VALUE (ABS(UNIX_TIMESTAMP(NOW())))"}, url);
  shop.expect_stops({"INSERT INTO notes VALUES (pay())"}, {"GRANT SHOW_ROUTINE"}, url);
}

TEST(Statement, IsJudgedByTheTriggersOfItsOwnTime) {
  StatementShop shop({}, false);
  shop.expect_passes({"INSERT INTO audit VALUES (1)", kTrigger});
  shop.expect_stops({"RENAME TABLE audit TO a2", "INSERT INTO a2 VALUES (1)", "DROP TRIGGER bill"}, {"bill"});
  shop.expect_passes({"INSERT INTO a2 VALUES (1)"});

  StatementShop unlogged({kTrigger}, false);
  unlogged.expect_stops({"INSERT INTO audit VALUES (1)", "DROP TRIGGER bill"}, {"bill", "dropped"});
}

TEST(RowImage, ReducedOnACapturedTableStops) {
  for (const char* image : {"MINIMAL", "NOBLOB"}) {
    Shop shop(shared_mysql());
    shop.sql(
        {"ALTER TABLE orders ADD note TEXT", "CREATE TABLE other LIKE orders", "INSERT INTO other (id) VALUES (1)"});
    const std::string start = shop.server().file_position();
    const std::string reduce = fmt::format("SET binlog_row_image = {}", image);
    shop.sql({reduce, "UPDATE other SET status = 'paid'", "SET binlog_row_image = FULL",
              "INSERT INTO orders (id, note) VALUES (1, 'keep')", reduce, "UPDATE orders SET status = 'paid'"});
    const Outcome outcome = tail_from(shop.server().url(), shop.orders(), start);
    expect_fault(outcome, {"binlog_row_image", shop.orders()});
    EXPECT_THAT(rows_after(outcome), ElementsAre(R"({"id":1,"status":"new","total":"0.00","note":"keep"})"));
  }
}

}  // namespace
