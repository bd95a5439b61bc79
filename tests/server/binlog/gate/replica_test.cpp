// The gate on a source that is a replica without GTIDs.

#include <list>

#include "binlog/gate/server_gate.h"
#include "tests/server/common.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;
using Clock = binlog::ServerGate::Clock;

// A gate that logs in to `replica` as `user`.
class GateAs {
 public:
  GateAs(MySql& replica, const std::string& user)
      : source_({.host = "127.0.0.1", .port = replica.port(), .user = user}, {}), gate_(source_, {}, writers_, {}) {}

  // Starts on all that the replica has logged.
  void open() {
    binlog::GateTarget target;
    target.end = log_status(source_.session()).end;
    target.has_history = true;
    gate_.open(target);
  }
  // With a deadline that is past, the gate takes one look and does not wait.
  std::string obstacle(Clock::duration patience = {}) {
    const auto hold = gate_.wait(Clock::now() + patience);
    return hold ? hold->reason : "";
  }

 private:
  binlog::Source source_;
  binlog::LatestTransactions writers_;
  binlog::ServerGate gate_;
};

// The parameter is replica_parallel_workers. The accounts are named for what they may read in performance_schema.
class ReplicaGate : public testing::TestWithParam<int> {
 protected:
  ReplicaGate()
      : replica({"--plugin-load-add=semisync_source.so", "--rpl-semi-sync-source-timeout=120000",
                 fmt::format("--replica-parallel-workers={}", GetParam())}) {
    replica.sql({"CREATE USER everything, threads, nothing",
                 "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO everything, threads, nothing",
                 "GRANT SELECT ON performance_schema.* TO everything",
                 "GRANT SELECT ON performance_schema.threads TO threads"});
    replica.replicate_from(primary);
    replica.catch_up_with(primary);
  }

  std::string orders() { return replica.value("SELECT GROUP_CONCAT(id ORDER BY id) FROM " + shop.orders()); }

  void wait_for_state(std::string_view state) {
    eventually(state, [&] {
      return replica.value(fmt::format(
                 "SELECT COUNT(*) FROM performance_schema.threads WHERE PROCESSLIST_STATE LIKE '%{}%'", state)) != "0";
    });
  }

  // Has the replica log what `commit` does on the primary, and stall before the engine's commit.
  void expect_held(const std::function<void()>& commit, const std::string& orders_after) {
    const std::string before = orders();
    const std::string logged = replica.file_position();
    replica.sql("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    commit();
    wait_for_state("semi-sync ACK from replica");
    eventually("the replica to log it", [&] { return replica.file_position() != logged; });
    std::list<GateAs> gates;
    for (const char* user : {"everything", "threads", "nothing"}) {
      gates.emplace_back(replica, user).open();
      EXPECT_NE(gates.back().obstacle(50ms), "") << user;
    }
    EXPECT_EQ(orders(), before);

    replica.sql("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
    for (GateAs& gate : gates) {
      EXPECT_EQ(gate.obstacle(kPatience), "");
      EXPECT_EQ(orders(), orders_after);
    }
  }

  // The replica has received more than it can apply, which holds only a gate that cannot see its threads.
  void expect_free() {
    for (const std::string user : {"everything", "threads", "nothing"}) {
      GateAs gate(replica, user);
      gate.open();
      EXPECT_THAT(gate.obstacle(),
                  user == "nothing" ? testing::Matcher<std::string>(HasSubstr("has not applied")) : "");
    }
  }

  MySql primary;
  Shop shop{primary};
  MySql replica;
};

INSTANTIATE_TEST_SUITE_P(, ReplicaGate, testing::Values(0, 4), testing::PrintToStringParamName());

TEST_P(ReplicaGate, HoldsWhatIsLoggedAndNotYetCommitted) {
  expect_held([&] { shop.place(1); }, "1");

  shop.sql({"XA START 'x'", "INSERT INTO orders (id) VALUES (2)", "XA END 'x'", "XA PREPARE 'x'"});
  replica.catch_up_with(primary);
  expect_held([&] { shop.sql("XA COMMIT 'x'"); }, "1,2");

  // This stall has no state of its own, unlike semi-sync's.
  replica.sql("SET GLOBAL binlog_group_commit_sync_delay = 1000000");
  const auto expect_readable = [&](std::string_view commit, const std::string& orders_after) {
    GateAs gate(replica, "everything");
    const std::string logged = replica.file_position();
    shop.sql(commit);
    eventually("the replica to log it", [&] { return replica.file_position() != logged; });
    ASSERT_NE(orders(), orders_after);
    gate.open();
    EXPECT_EQ(gate.obstacle(kPatience), "");
    EXPECT_EQ(orders(), orders_after);
  };
  expect_readable("INSERT INTO orders (id) VALUES (3)", "1,2,3");
  shop.sql({"XA START 'y'", "INSERT INTO orders (id) VALUES (4)", "XA END 'y'", "XA PREPARE 'y'"});
  replica.catch_up_with(primary);
  expect_readable("XA COMMIT 'y'", "1,2,3,4");
}

TEST_P(ReplicaGate, IsNotHeldByWhatIsNotYetLogged) {
  // An applier that waits for a row, with another behind it, on the heels of an XA COMMIT.
  shop.sql({"XA START 'x'", "INSERT INTO orders (id) VALUES (1)", "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'"});
  replica.catch_up_with(primary);
  GateAs idle(replica, "threads");
  idle.open();
  EXPECT_EQ(idle.obstacle(), "");
  binlog::Session holder = replica.session();
  holder.execute("BEGIN");
  holder.query("SELECT * FROM " + shop.orders() + " WHERE id = 1 FOR UPDATE");
  shop.sql("UPDATE orders SET status = 'paid'");
  shop.place(2);
  eventually("an applier to wait for the row",
             [&] { return replica.value("SELECT COUNT(*) FROM performance_schema.data_lock_waits") != "0"; });
  // Only from 8.4 do transactions of one connection run side by side by default.
  if (GetParam() > 0 && holder.dialect().version >= 80400) wait_for_state("preceding transaction");
  expect_free();
  holder.execute("COMMIT");
  replica.catch_up_with(primary);

  // A delay.
  replica.sql({"STOP REPLICA", "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600", "START REPLICA"});
  shop.place(3);
  wait_for_state("SOURCE_DELAY");
  expect_free();
  EXPECT_EQ(orders(), "1,2");

  // Half a transaction, from a primary that then dies.
  Proxy proxy(primary.port());
  replica.sql(
      {"STOP REPLICA",
       fmt::format("CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 0, SOURCE_PORT = {}, SOURCE_CONNECT_RETRY = 3600, "
                   "SOURCE_LOG_FILE = '{}', SOURCE_LOG_POS = {}",
                   proxy.port(), replica.query("SHOW REPLICA STATUS").at(0, "Relay_Source_Log_File"),
                   replica.query("SHOW REPLICA STATUS").at(0, "Exec_Source_Log_Pos")),
       "START REPLICA"});
  replica.catch_up_with(primary);
  proxy.retarget(free_port());
  proxy.cut_after(100'000);
  shop.place_together(4, 20'000);
  eventually("an applier to wait within the transaction", [&] {
    return !proxy.cut_is_pending() &&
           replica.value("SELECT COUNT(*) FROM performance_schema.data_locks WHERE LOCK_TYPE = 'TABLE'") != "0";
  });
  for (const char* user : {"everything", "threads", "nothing"}) {
    GateAs gate(replica, user);
    gate.open();
    eventually(user, [&] { return gate.obstacle().empty(); });
  }
  EXPECT_EQ(orders(), "1,2,3");
  replica.kill();
}

}  // namespace
