#include "tests/soak/database.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <thread>

namespace soak {
namespace {

using namespace support;

constexpr int kWriters = 3;
constexpr auto kWriterPause = 40ms;
// Each table has its own keys. A prepared branch would keep DDL away, so `hot` has the DDL and `fresh` the branches.
constexpr int64_t kHotKeys = 20;
constexpr int64_t kFirstBranchKey = 100;
constexpr int64_t kFirstWideKey = 1000;
constexpr int64_t kFirstFreshKey = 10'000;
// An update of all wide rows outgrows the memory of a spool, and its messages outgrow one batch.
constexpr int64_t kWideRows = 300;
constexpr int kPadBytes = 8000;

// A branch stays with its old session until the server has noticed that this is gone.
constexpr unsigned kUnknownXid = 1397;

const Strings kFlags = kGtids + Strings{"--transaction-isolation=READ-COMMITTED", "--relay-log-recovery=ON",
                                        "--innodb-lock-wait-timeout=2",           "--max-binlog-size=4M",
                                        "--replica-parallel-workers=2",           "--performance-schema=OFF"};

std::string upsert(std::string_view table, int64_t first, int64_t last, int64_t token, int pad = 0) {
  std::string rows;
  for (int64_t key = first; key <= last; ++key) {
    rows += fmt::format("{}({}, 1, {}, REPEAT('x', {}))", key == first ? "" : ", ", key, token, pad);
  }
  return fmt::format(
      "INSERT INTO soak.rows_{} (id, version, token, pad) VALUES {} "
      "ON DUPLICATE KEY UPDATE version = version + 1, token = {}",
      table, rows, token);
}

bool commit_prepared(MySql& server) try {
  for (const Strings& row : server.query("XA RECOVER").rows) server.sql("XA COMMIT '" + row.back() + "'");
  return true;
} catch (const binlog::SqlError& error) {
  if (error.code() != kUnknownXid) throw;
  return false;
}

// The copy is what a crash would leave, and gets a server_uuid of its own. `to` must be down.
void copy_data(MySql& from, const MySql& to) {
  namespace fs = std::filesystem;
  const fs::path source = from.data_file("");
  const fs::path target = to.data_file("");
  const std::string open_log = from.query("SHOW BINARY LOGS").rows.back().front();
  fs::remove_all(target);
  fs::create_directory(target);
  const pid_t pid = std::stoi(read_file(from.value("SELECT @@pid_file")));
  ::kill(pid, SIGSTOP);
  for (const auto& entry : fs::directory_iterator(source)) {
    const std::string name = entry.path().filename();
    if (name == "auto.cnf" || name.starts_with("mysql.sock") || name == "ibtmp1" || name == "#innodb_temp") continue;
    const bool is_closed_log = name.starts_with("binlog.0") && name < open_log;
    fs::copy(entry, target / name, is_closed_log ? fs::copy_options::create_hard_links : fs::copy_options::recursive);
  }
  ::kill(pid, SIGCONT);
}

}  // namespace

class Database::Writer {
 public:
  Writer(Database& database, int number, uint32_t seed)
      : database_(database),
        number_(number),
        random_(seed * kWriters + number),
        features_(database.workload_, random_()) {}

  void run() {
    for (; database_.writing_; std::this_thread::sleep_for(kWriterPause)) {
      const std::shared_lock under_way(database_.transactions_);
      try {
        if (!connect()) continue;
        transact();
        features_.transact(*session_);
      } catch (const base::Outage&) {
        session_.reset();
      } catch (const binlog::SqlError& error) {
        if (!error.contended() && error.code() != kUnknownXid) throw;
        session_.reset();
      }
    }
    if (connect() && has_branch()) sql("XA COMMIT " + xid());
  }

 private:
  bool connect() {
    const MySql* server = database_.writable_;
    if (server == nullptr) return false;
    if (!session_ || session_->endpoint().port != server->port()) session_ = server->session();
    return true;
  }

  void transact() {
    const int64_t roll = below(1000);
    if (number_ == 0 && (database_.large_wanted_ || roll == 0)) return write_large();
    if (number_ == 1 && roll < 15) return alter();
    if (roll < 150) return has_branch() ? sql((below(3) == 0 ? "XA ROLLBACK " : "XA COMMIT ") + xid()) : prepare();
    sql("BEGIN");
    const int64_t key = 1 + below(kHotKeys - 2);
    if (below(4) != 0) write("hot", key, key + below(3));
    if (below(10) == 0) {
      sql("SAVEPOINT undone");
      insert();
      sql("ROLLBACK TO undone");
    }
    if (below(2) == 0) insert();
    sql(below(10) == 0 ? "ROLLBACK" : "COMMIT");
  }

  void write_large() {
    sql("BEGIN");
    write("wide", kFirstWideKey, kFirstWideKey + kWideRows - 1);
    sql("COMMIT");
    database_.large_wanted_ = false;
  }

  // Columns of one type change places, which only their names can tell.
  void alter() {
    const bool has_extra = !session_->value("SHOW COLUMNS FROM soak.rows_hot LIKE 'extra'").empty();
    const std::array changes{has_extra ? "DROP extra" : "ADD extra BIGINT FIRST", "MODIFY token BIGINT FIRST",
                             "MODIFY version BIGINT FIRST"};
    sql(fmt::format("ALTER TABLE soak.rows_hot {}", changes.at(below(changes.size()))));
  }

  // The branch stays prepared while other transactions and faults go by.
  void prepare() {
    sql("XA START " + xid());
    write("fresh", kFirstBranchKey + number_, kFirstBranchKey + number_);
    insert();
    features_.insert(*session_);
    sql("XA END " + xid());
    sql(below(10) == 0 ? "XA COMMIT " + xid() + " ONE PHASE" : "XA PREPARE " + xid());
  }

  // The server is asked, since a crash leaves the answer in doubt.
  bool has_branch() {
    return std::ranges::any_of(session_->query("XA RECOVER").rows,
                               [&](const Strings& row) { return "'" + row.back() + "'" == xid(); });
  }

  void insert() {
    const int64_t key = kFirstFreshKey + ++database_.workload_.tokens;
    write("fresh", key, key);
  }

  void write(std::string_view table, int64_t first, int64_t last) {
    sql(upsert(table, first, last, ++database_.workload_.tokens));
    sql(
        fmt::format("INSERT INTO soak.journal SELECT 'written', id, version, token FROM soak.rows_{} "
                    "WHERE id BETWEEN {} AND {}",
                    table, first, last));
  }

  std::string xid() const { return fmt::format("'writer{}'", number_); }
  void sql(const std::string& statement) { session_->execute(statement); }
  int64_t below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Database& database_;
  int number_;
  std::mt19937 random_;
  FeatureWriter features_;
  std::optional<binlog::Session> session_;
};

Database::Database()
    : servers_{MySql(kFlags), MySql(kFlags)},
      to_primary_(primary().port()),
      to_replica_(replica().port()),
      writable_(&primary()) {
  create_tables(primary());
  primary().sql(upsert("wide", kFirstWideKey, kFirstWideKey + kWideRows - 1, 0, kPadBytes));
  replica().replicate_from(primary());
}

void Database::await_replica() {
  binlog::Session ahead = primary().session();
  binlog::Session behind = replica().session();
  const binlog::GtidSet all = ahead.flavor().executed_gtids(ahead);
  eventually("the replica to catch up", [&] { return behind.flavor().wait_until_executed(behind, all, 100ms); });
}

void Database::swap_roles() {
  primary_ = 1 - primary_;
  to_primary_.retarget(primary().port());
  to_replica_.retarget(replica().port());
  to_primary_.cut();
  to_replica_.cut();
}

void Database::fail_over() {
  writable_ = nullptr;
  const std::unique_lock idle(transactions_);
  // Marks are writes too.
  primary().sql("SET GLOBAL read_only = ON");
  await_replica();
  replica().sql({"STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF"});
  swap_roles();
  // Only now, since a connector stops if its writer is a replica.
  replica().replicate_from(primary());
  writable_ = &primary();
}

void Database::lose_primary(const std::function<void()>& meanwhile) {
  // The tables that the rules name must outlive the primary.
  await_replica();
  // The first that is lost makes no message, so the checkpoint can pass it.
  hold_writers(
      [&] {
        replica().sql("STOP REPLICA");
        primary().sql(fmt::format("INSERT INTO soak.journal VALUES ('lost', 0, 0, {})", ++workload_.tokens));
      },
      false);
  meanwhile();
  const std::string newest = "SELECT MAX(token) FROM soak.journal WHERE kind = 'written'";
  eventually("writes that the replica lacks", [&] { return primary().value(newest) != replica().value(newest); });

  // From here on the connector learns nothing more of this server.
  to_primary_.stall();
  const Strings marks = marks_missing(primary(), replica());
  for (const Write& customer : customer_versions(primary())) lost_customers_.insert(customer);
  primary().kill();
  writable_ = nullptr;
  std::unique_lock idle(transactions_);

  replica().sql({"RESET REPLICA ALL", "SET GLOBAL read_only = OFF"});
  // The server has acknowledged these and then lost them, so they are for its operator to make again.
  for (const std::string& statement : marks) replica().sql(statement);
  copy_data(replica(), primary());
  swap_roles();
  to_primary_.resume();
  writable_ = &primary();
  idle.unlock();
  replica().start();
  replica().replicate_from(primary());
}

void Database::hold_writers(const std::function<void()>& work, bool commit_branches) {
  writable_ = nullptr;
  const std::unique_lock idle(transactions_);
  if (commit_branches) eventually("the branches to commit", [&] { return commit_prepared(primary()); });
  work();
  writable_ = &primary();
}

void Database::start_writers(uint32_t seed) {
  writers_.reserve(kWriters);
  for (int number = 0; number < kWriters; ++number) {
    writers_.push_back(std::async(std::launch::async, [this, number, seed] { Writer(*this, number, seed).run(); }));
  }
}

void Database::require_writers() {
  for (auto& writer : writers_) {
    if (writer.wait_for(0s) == std::future_status::ready) writer.get();
  }
}

void Database::write_large() {
  large_wanted_ = true;
  eventually("a large transaction", [&] { return !large_wanted_; });
}

void Database::stop_writers() {
  writing_ = false;
  for (auto& writer : std::exchange(writers_, {})) writer.get();
}

}  // namespace soak
