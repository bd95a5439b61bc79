// Shards whose columns are renamed one at a time, under load.

#include <atomic>
#include <filesystem>
#include <future>
#include <thread>

#include "tests/server/connector/common.h"

namespace {

using namespace support;
using testing::ElementsAreArray;

constexpr int kShards = 4;
constexpr int kOrdersBetween = 6 * kShards;
constexpr std::string_view kSecret = "hush";

struct Order {
  int id = 0;
  bool renamed = false;  // whether its shard had the new names

  int shard() const { return id % kShards; }
  int status() const { return id % 3 == 0 ? 0 : 1; }
  bool fires() const { return status() == 1; }
};

// Places orders 1, 2, 3... on a thread of its own. Its statements name no columns, so it outlasts the renames.
class ShardLoad {
 public:
  explicit ShardLoad(const Shop& shop) : session_(shop.server().session()) {
    session_.execute("USE " + shop.database());
    done_ = std::async(std::launch::async, [this] {
      std::vector<Order> orders;
      for (; running_; std::this_thread::sleep_for(4ms)) orders.push_back(place());
      return orders;
    });
  }
  ShardLoad(const ShardLoad&) = delete;
  ShardLoad& operator=(const ShardLoad&) = delete;
  ~ShardLoad() { running_ = false; }

  // Returns the id of an order that is committed.
  int wait_for_more() const {
    const int goal = last_ + kOrdersBetween;
    eventually("more orders", [&] { return last_ > goal; });
    return goal;
  }
  std::vector<Order> finish() {
    running_ = false;
    return done_.get();
  }

 private:
  Order place() {
    Order order{last_ + 1};
    session_.execute("BEGIN");
    session_.execute(fmt::format("INSERT INTO t_order_{} VALUES ({}, {}, '{}-{:04}')", order.shard(), order.id,
                                 order.status(), kSecret, order.id % 10'000));
    session_.execute(fmt::format("INSERT INTO t_order_item_{0} VALUES ({1}, 'sku-{1}')", order.shard(), order.id));
    // The open transaction keeps an ALTER away.
    order.renamed = !session_.value(fmt::format("SHOW COLUMNS FROM t_order_{} LIKE 'state'", order.shard())).empty();
    session_.execute("COMMIT");
    ++last_;
    return order;
  }

  binlog::Session session_;
  std::atomic<bool> running_ = true;
  std::atomic<int> last_ = 0;
  std::future<std::vector<Order>> done_;
};

std::string rules_for(const Shop& shop, bool new_names) {
  return fmt::format(R"toml(
[[event]]
type = "OrderPaid"
table = "{db}.t_order_#"
topic = "paid"
when = "{status} = 1"
fields = {{ id = "id", status = "{status}", code = "{status} * 100" }}
include.items = {{ table = "{db}.t_order_item_#", match = {{ order_id = "id" }}, fields = {{ sku = "{sku}" }}, from = "query" }}
mark_sent = {{ from = {{ {status} = 1 }}, set = {{ {status} = 2 }} }}
{renamed}

[[changes]]
tables = ["{db}.t_order_#"]
topic = "{{@logical_table}}"
snapshot = false
replace = {{ "{db}.t_order_#.{phone}" = "RIGHT({phone}, 4)" }}
)toml",
                     fmt::arg("db", shop.database()), fmt::arg("status", new_names ? "state" : "status"),
                     fmt::arg("phone", new_names ? "mobile" : "phone"), fmt::arg("sku", new_names ? "article" : "sku"),
                     fmt::arg("renamed", new_names ? "renamed = { state = 'status' }" : ""));
}

std::string row_of(const Order& order, bool renamed, int status) {
  return fmt::format(R"({{"id":{},"{}":{},"{}":"{:04}"}})", order.id, renamed ? "state" : "status", status,
                     renamed ? "mobile" : "phone", order.id % 10'000);
}

// Without what tells one sending from another.
Strings essence(const Messages& messages) {
  Strings lines;
  for (const Message& message : messages) {
    const std::string& value = message.value.value();
    lines.push_back(fmt::format("{} {} {} {}", message.topic, message.key, message.headers.at("id"),
                                value.substr(0, value.find(R"("source":)"))));
  }
  return lines;
}

void expect_messages(const Messages& messages, const std::vector<Order>& orders) {
  Strings wanted;
  Strings wanted_marks;
  for (const Order& order : orders) {
    if (order.fires()) {
      wanted.push_back(
          fmt::format(R"(paid {{"id":{0},"status":1,"code":100,"items":[{{"sku":"sku-{0}"}}]}})", order.id));
      wanted_marks.push_back(std::to_string(order.id));
    }
    wanted.push_back("t_order " + row_of(order, order.renamed, order.status()));
  }
  // A mark's place among the orders is not fixed, so it may come after its shard's rename.
  Strings sent;
  Strings marks;
  for (const Message& message : messages) {
    if (message.topic == "paid" || message.at("/op") == R"("c")") {
      sent.push_back(message.topic + ' ' + message.at(message.topic == "paid" ? "" : "/after"));
      continue;
    }
    const Order& order = orders.at(std::stoul(marks.emplace_back(message.at("/after/id"))) - 1);
    const bool renamed = order.renamed || occurrences(message.at("/after"), "mobile") > 0;
    EXPECT_EQ(message.at("/before") + message.at("/after"), row_of(order, renamed, 1) + row_of(order, renamed, 2));
  }
  EXPECT_THAT(sent, ElementsAreArray(wanted));
  expect_each_once(marks, wanted_marks);
}

void expect_writes_between_renames(const std::vector<Order>& orders) {
  int previous = 0;
  for (int shard = 0; shard < kShards; ++shard) {
    const auto first = std::ranges::find_if(orders, [&](const Order& o) { return o.shard() == shard && o.renamed; });
    ASSERT_NE(first, orders.end());
    EXPECT_GT(first->id, previous + 3 * kShards) << "before the rename of shard " << shard;
    previous = first->id;
  }
  EXPECT_GT(orders.back().id, previous + 3 * kShards);
}

FOR_EACH_KIND_OF_LOG(ColumnRenames);

TEST_P(ColumnRenames, OfOneShardAtATimeStopNothingLeakNothingAndCanBeReplayed) {
  Shop shop(shared());
  for (int shard = 0; shard < kShards; ++shard) {
    shop.sql({fmt::format("CREATE TABLE t_order_{} (id INT PRIMARY KEY, status INT, phone VARCHAR(20))", shard),
              fmt::format("CREATE TABLE t_order_item_{} (order_id INT PRIMARY KEY, sku VARCHAR(20))", shard),
              fmt::format("GRANT UPDATE ON t_order_{} TO cdc", shard)});
  }
  Connector connector({.source = shop.server().url(), .rules = rules_for(shop, false)});
  const std::string start = end_of_log(shop.server());
  connector.start();
  ShardLoad load(shop);
  std::string told;  // all that it prints
  const auto follow = [&] {
    const std::string row = fmt::format(R"("after":{{"id":{},)", load.wait_for_more());
    connector.process().wait_until("the orders", [&] { return occurrences(read_file(connector.file()), row) > 0; });
  };
  const auto rename = [&](int shard) {
    load.wait_for_more();
    shop.sql({fmt::format("ALTER TABLE t_order_{} RENAME COLUMN status TO state, RENAME COLUMN phone TO mobile", shard),
              fmt::format("ALTER TABLE t_order_item_{} RENAME COLUMN sku TO article", shard)});
    load.wait_for_more();
  };
  const auto kill = [&] {
    EXPECT_TRUE(connector.process().running());
    connector.kill();
    told += connector.log();
  };

  rename(0);
  follow();
  // The stream is behind this one, so its includes and marks meet names that it has not read of yet.
  connector.process().signal(SIGSTOP);
  rename(1);
  connector.thaw();
  follow();
  kill();
  connector.start();
  rename(2);
  follow();
  kill();
  rename(3);
  connector.start();
  follow();
  const std::vector<Order> orders = load.finish();
  connector.stop();
  told += connector.log();
  // The second run sends the changes that the first one's marks have made.
  for (int run = 0; run < 2; ++run) {
    connector.catch_up();
    told += connector.log();
  }

  const Messages live = connector.messages();
  expect_writes_between_renames(orders);
  expect_messages(live, orders);
  for (const bool new_names : {false, true}) {
    connector.config.rules = rules_for(shop, new_names);
    const Outcome replay = connector.command("replay", {"--from", start, "--sink", "stdout:"});
    EXPECT_EQ(replay.exit_code, 0) << replay.log;
    EXPECT_THAT(essence(parse_lines(replay.out)), ElementsAreArray(essence(live))) << "new names: " << new_names;
    const Outcome check = connector.command("check");
    EXPECT_EQ(check.exit_code, 0) << check.out;
    told += replay.out + replay.log + check.out + check.log;
  }
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(std::filesystem::path(connector.file()).parent_path())) {
    if (entry.is_regular_file()) told += read_file(entry.path());
  }
  EXPECT_EQ(occurrences(told, kSecret), 0);
}

}  // namespace
