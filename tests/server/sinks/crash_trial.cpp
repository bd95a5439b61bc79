#include "tests/server/sinks/crash_trial.h"

#include <fmt/format.h>

#include <set>

namespace support {
namespace {

constexpr int64_t kItems = 1000;  // several chunks of a scan
constexpr int64_t kCounters = 3;
constexpr int64_t kBulkRows = 4000;  // of 4 kB each, so several batches
constexpr int kRoundsWhileDown = 12;

class Trial {
 public:
  // With MINIMAL metadata, only the checkpoint's attachment has the names of the columns.
  explicit Trial(SinkKind kind) : shop_(shared_mysql()), outlet_(kind), connector_(outlet_.config(shop_, rules())) {
    shop_.place_together(1, kItems);
    shop_.sql({"CREATE TABLE items (id BIGINT PRIMARY KEY)", "INSERT INTO items SELECT id FROM orders",
               "DELETE FROM orders", "CREATE TABLE counters (id BIGINT PRIMARY KEY, count BIGINT)",
               "CREATE TABLE bulk (id BIGINT PRIMARY KEY, pad TEXT)",
               "GRANT UPDATE ON " + shop_.database() + ".* TO cdc"});
    connector_.catch_up();
    connector_.config.rules += outlet_.event(shop_, "Item", "items", "fields = { id = 'id' }\nsnapshot = true");
  }

  void run(const Crash& crash) {
    if (crash.step == "staged") write_backlog();
    for (int round = 0; round < kRoundsWhileDown; ++round) write();
    ASSERT_NO_FATAL_FAILURE(write_until(crash));
    expect_marks_to_follow_messages(crash);
    for (int round = 0; round < kRoundsWhileDown; ++round) write();
    connector_.catch_up();
    expect_everything();
  }

 private:
  std::string rules() const {
    return outlet_.event(shop_, "Order", "orders",
                         "fields = { id = 'id', total = 'total' }\nwhen = { status = 'new' }\n"
                         "mark_sent = { set = { status = 'sent' } }") +
           outlet_.event(shop_, "Count", "counters",
                         "fields = { id = 'id', count = 'count' }\non = ['insert', 'update']") +
           outlet_.event(shop_, "Bulk", "bulk", "fields = { pad = 'pad' }");
  }

  // An order, which one time in five is not to be sent, and a change of a key that has had others. Now and then, DDL.
  void write() {
    const int64_t id = ++rounds_;
    const bool held = id % 5 == 0;
    shop_.sql(
        {"BEGIN",
         fmt::format("INSERT INTO orders (id, status, total) VALUES ({0}, '{1}', {0})", id, held ? "held" : "new"),
         fmt::format("INSERT INTO counters VALUES ({0}, {1}) ON DUPLICATE KEY UPDATE count = {1}", id % kCounters, id),
         "COMMIT"});
    if (!held) logged_.push_back(fmt::format(R"(Order {0} {{"id":{0},"total":"{0}.00"}})", id));
    logged_.push_back(fmt::format(R"(Count {0} {{"id":{0},"count":{1}}})", id % kCounters, id));
    statuses_.push_back(fmt::format("{} {}", id, held ? "held" : "sent"));
    if (id % 8 != 0) return;
    shop_.sql(id % 16 == 0 ? "ALTER TABLE orders DROP extra" : "ALTER TABLE orders ADD extra BIGINT FIRST");
  }

  // A batch with marks is never staged, so this has none, and comes first.
  void write_backlog() {
    for (; bulk_rows_ < kBulkRows; bulk_rows_ += 100) {
      shop_.sql(fmt::format("INSERT INTO bulk SELECT {} + id, REPEAT('x', 4000) FROM items WHERE id <= 100 ORDER BY id",
                            bulk_rows_));
    }
  }

  // The load goes on, so the steps of a batch come round as often as the crash needs.
  void write_until(const Crash& crash) {
    Process& process = connector_.launch(
        {}, {.environment = {fmt::format("AFTERCOMMIT_INTERRUPT=kill:{}:{}", crash.step, crash.pass)}});
    const bool ended = within(kPatience, [&] {
      write();
      return !process.running();
    });
    ASSERT_TRUE(ended) << "the program did not pass the step " << crash.pass << " times\n" << process.log();
    const Outcome outcome = process.wait();
    ASSERT_THAT(outcome.log, HasSubstr("interrupted at " + crash.step));
    ASSERT_EQ(outcome.exit_code, 128 + SIGKILL) << outcome.log;
  }

  void expect_marks_to_follow_messages(const Crash& crash) {
    const Strings marked = column("SELECT id FROM orders WHERE status = 'sent'");
    if (crash.step == "marked") {
      EXPECT_THAT(marked, Not(IsEmpty()));
    }
    std::set<std::string> unsent(marked.begin(), marked.end());
    // Kafka shows a transaction a moment after it has acknowledged the commit.
    within(kPatience, [&] {
      for (const std::string& key : keys(of_types(outlet_.read(), {"Order"}))) unsent.erase(key);
      return unsent.empty();
    });
    EXPECT_THAT(unsent, IsEmpty()) << "these orders were marked before their messages could be read";
  }

  void expect_everything() {
    const Messages messages = outlet_.first_copies(logged_.size() + kItems + bulk_rows_);
    Strings logged;
    for (const Message& message : of_types(messages, {"Order", "Count"}))
      logged.push_back(fmt::format("{} {} {}", message.headers.at("type"), message.key, message.value.value()));
    EXPECT_TRUE(same_sequence(logged, logged_)) << "in the messages from the log";
    EXPECT_TRUE(same_sequence(keys(of_types(messages, {"Item"})), numbers(1, kItems))) << "in the snapshot";
    EXPECT_TRUE(same_sequence(keys(of_types(messages, {"Bulk"})), numbers(1, bulk_rows_))) << "in the backlog";
    EXPECT_TRUE(same_sequence(column("SELECT CONCAT(id, ' ', status) FROM orders ORDER BY id"), statuses_))
        << "in the marks";
  }

  static Messages of_types(const Messages& messages, const std::set<std::string>& types) {
    return only(messages, [&](const Message& message) { return types.contains(message.headers.at("type")); });
  }

  // The server's own session is for one thread, and other trials run on others.
  Strings column(const std::string& query) {
    binlog::Session session = shop_.server().session();
    session.execute("USE " + shop_.database());
    Strings cells;
    for (const Strings& row : session.query(query).rows) cells.push_back(row.at(0));
    return cells;
  }

  Shop shop_;
  Outlet outlet_;
  Connector connector_;
  int64_t rounds_ = 0;
  int64_t bulk_rows_ = 0;
  Strings logged_;    // the messages that the log should give
  Strings statuses_;  // what the orders should come to
};

}  // namespace

void run_crash_trial(SinkKind kind, const Crash& crash) {
  SCOPED_TRACE("with a crash at " + crash.step);
  try {
    Trial(kind).run(crash);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

}  // namespace support
