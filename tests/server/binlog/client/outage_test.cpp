// What a server may say for a while, none of which ends a connector that has streamed.

#include "tests/server/common.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

const std::string kWrongPassword = "ALTER USER cdc IDENTIFIED BY 'another'";
const std::string kRightPassword = fmt::format("ALTER USER cdc IDENTIFIED BY '{}'", kPassword);

TEST(Outages, AGlobalTimeLimitDoesNotEndTheWaitForAReader) {
  const Strings flags = kGtids + Strings{"--max-execution-time=300"};
  MySql source(flags);
  Shop shop(source);
  MySql replica(flags);
  replica.replicate_from(source);
  replica.catch_up_with(source);
  Connector connector(orders_to_file(shop, read_by(replica.url())));
  connector.start();
  replica.sql("STOP REPLICA");
  shop.place(1);
  connector.wait_for_log("it has not committed");
  replica.sql("START REPLICA");
  connector.wait_for(1);

  // A reader that is being rebuilt does not have the password yet. A new process logs in anew.
  connector.stop();
  connector.start();
  replica.sql({"SET sql_log_bin = 0", kWrongPassword});
  shop.place(2);
  connector.wait_for_log("Access denied");
  EXPECT_EQ(keys(connector.messages()), numbers(1, 1));
  replica.sql(kRightPassword);
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
}

TEST(Outages, TheSourceTurnsLoginsAway) {
  MySql mysql;
  Shop shop(mysql);
  Proxy proxy(mysql.port());
  Connector connector({.source = mysql_url(proxy.port()), .rules = shop.order_created()});
  connector.start();
  struct Trouble {
    std::string begin;
    std::string end;
    std::string words;
  };
  int id = 0;
  for (const auto& [begin, end, words] :
       {Trouble{"SET GLOBAL offline_mode = ON", "SET GLOBAL offline_mode = OFF", "offline mode"},
        Trouble{"ALTER USER cdc ACCOUNT LOCK", "ALTER USER cdc ACCOUNT UNLOCK", "Account is locked"},
        Trouble{kWrongPassword, kRightPassword, "Access denied"}}) {
    mysql.sql(begin);
    proxy.cut();
    shop.place(++id);
    connector.wait_for_log(words);
    mysql.sql(end);
    EXPECT_EQ(keys(connector.wait_for(id)), numbers(1, id));
  }
}

// A trigger makes the server answer a mark with each error, under the SQLSTATE that it really has.
TEST(Outages, AnErrorThatIsNotKnownToLastIsWaitedOutInTheServersWords) {
  Shop shop(shared_mysql());
  shop.sql({"GRANT UPDATE ON orders TO cdc", "CREATE TABLE trouble (code INT)", "INSERT INTO trouble VALUES (0)",
            "CREATE TRIGGER refuse BEFORE UPDATE ON orders FOR EACH ROW BEGIN "
            "SELECT code, CONCAT('trouble ', code) INTO @code, @words FROM trouble; "
            "IF @code = 1047 THEN SIGNAL SQLSTATE '08S01' SET MYSQL_ERRNO = @code, MESSAGE_TEXT = @words; "
            "ELSEIF @code = 3101 THEN SIGNAL SQLSTATE '40000' SET MYSQL_ERRNO = @code, MESSAGE_TEXT = @words; "
            "ELSEIF @code = 1644 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = @words; "
            "ELSEIF @code > 0 THEN SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = @code, MESSAGE_TEXT = @words; "
            "END IF; END"});
  Config config = orders_to_file(shop);
  config.rules += kMarkSent;
  Connector connector(config);
  int id = 0;
  for (const int code : {1041, 1047, 3100, 3101, 1114, 1021, 65000}) {
    connector.start();
    shop.sql(fmt::format("UPDATE trouble SET code = {}", code));
    shop.place(++id);
    connector.wait_for_log(fmt::format("waiting for MySQL at {}: trouble {}", shop.server().label(), code));
    shop.sql("UPDATE trouble SET code = 0");
    connector.process().wait_until(
        "the mark", [&] { return shop.value("SELECT COUNT(*) FROM orders WHERE status = 'new'") == "0"; });
    connector.stop();
  }

  // The application's own refusal lasts.
  shop.sql("UPDATE trouble SET code = 1644");
  shop.place(++id);
  expect_fault(connector.run(), {"cannot mark rows", "trouble 1644"});
  EXPECT_EQ(keys(connector.messages()), numbers(1, id));
}

TEST(Outages, AServerWithoutALogIsAwaitedUntilItTakesAWrite) {
  MySql mysql;
  Shop shop(mysql);
  Proxy proxy(mysql.port());
  Connector connector({.source = mysql_url(proxy.port()), .rules = shop.order_created()});
  connector.start();
  const auto come_back_without_log = [&] {
    mysql.kill();
    mysql.start({"--skip-log-bin"});
    shop.reconnect();
    const size_t connections = proxy.accepted();
    connector.process().wait_until("two attempts", [&] { return proxy.accepted() >= connections + 2; });
  };

  come_back_without_log();
  mysql.kill();
  mysql.start();
  shop.reconnect();
  shop.place(1);
  EXPECT_EQ(keys(connector.wait_for(1)), numbers(1, 1));

  come_back_without_log();
  shop.place(2);
  expect_fault(connector.process().wait(), {"log_bin is OFF"});
}

TEST(Outages, AWriterThatIsAReplicaForAWhileIsAwaited) {
  Shop shop(shared_gtid_mysql());
  shop.sql("GRANT UPDATE ON orders TO cdc");
  MySql demoted;
  demoted.sql({"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1'", "START REPLICA SQL_THREAD"});
  Proxy writer(shop.server().port());
  Config config = orders_to_file(shop, fmt::format("writer = \"{}\"", mysql_url(writer.port())));
  config.rules += kMarkSent;
  Connector connector(config);
  const auto wait_for_marks = [&] {
    connector.process().wait_until(
        "the marks", [&] { return shop.value("SELECT COUNT(*) FROM orders WHERE status = 'new'") == "0"; });
  };
  connector.start();
  shop.place(1);
  wait_for_marks();

  writer.retarget(demoted.port());
  const size_t connections = writer.accepted();
  writer.cut();
  shop.place(2);
  connector.process().wait_until("two attempts", [&] { return writer.accepted() >= connections + 2; });
  writer.retarget(shop.server().port());
  wait_for_marks();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 2));
}

}  // namespace
