// Random operations on whole tables, with the server as the oracle: applying the changes rebuilds every table.
// AFTERCOMMIT_SEEDS sets the number of stories.

#include <array>
#include <map>
#include <random>
#include <set>

#include "base/rebuff.h"
#include "tests/server/connector/tables/common.h"
#include "tests/server/seeds.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(TableDifferential);

using Rows = std::map<std::string, std::string>;  // `v` by `id`

// Two databases are captured, and the third is not.
class Story {
 public:
  Story(MySql& server, uint32_t seed) : server_(server), random_(seed) {
    for (std::string& database : databases_) server.sql("CREATE DATABASE " + (database = unique_name("d")));
    connector_.config.rules =
        fmt::format("[[changes]]\ntables = ['{0}.*', '{1}.*']\nexclude = ['{0}.*.secret', '{1}.*.secret']\n",
                    databases_[0], databases_[1]);
  }

  void play() {
    for (int i = 0; i < 4; ++i) create();
    for (int i = 0; i < 8; ++i) write();
    connector_.start();
    for (int step = 0; step < 80; ++step) {
      below(2) == 0 ? write() : change_tables();
      if (below(12) == 0) stop_or_start();
    }
    if (is_running_) connector_.stop();
    connector_.catch_up();
    EXPECT_EQ(rebuilt(), selected()) << fmt::format("{}", fmt::join(statements_, ";\n"));
    EXPECT_THAT(read_file(connector_.file()), Not(HasSubstr("hidden")));
    for (const std::string& database : databases_) server_.sql("DROP DATABASE " + database);
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  std::string any_name() { return fmt::format("{}.t{}", databases_.at(below(3)), below(4)); }
  std::string any_table() {
    return tables_.empty() ? create() : *std::next(tables_.begin(), static_cast<int>(below(tables_.size())));
  }

  // Returns false if the server refuses, as it does when a name is taken or two tables do not fit.
  bool run(const std::string& statement) {
    try {
      server_.sql(statement);
    } catch (const binlog::SqlError&) {
      return false;
    } catch (const base::Rebuff&) {
      return false;
    }
    statements_.push_back(statement);
    tables_.clear();
    for (const auto& row : server_
                               .query(fmt::format("SELECT CONCAT(table_schema, '.', table_name) FROM "
                                                  "information_schema.tables WHERE table_schema IN ('{}')",
                                                  fmt::join(databases_, "', '")))
                               .rows)
      tables_.insert(row[0]);
    return true;
  }

  std::string create() {
    std::string name = any_name();
    run(fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, v INT, secret CHAR(6) DEFAULT 'hidden'){}", name,
                    below(3) == 0 ? " PARTITION BY KEY () PARTITIONS 1" : ""));
    return name;
  }

  void write() {
    const std::string table = any_table();
    if (below(4) == 0) return void(run(fmt::format("DELETE FROM {} WHERE id = {}", table, below(6))));
    // Few values, so that a second scan meets rows that the first has sent.
    const size_t id = below(6);
    run(fmt::format("INSERT INTO {} (id, v) VALUES ({}, 0), ({}, 0) ON DUPLICATE KEY UPDATE v = 1 - v", table, id,
                    id + 1));
  }

  void change_tables() {
    const std::string table = any_table();
    const std::string other = any_table();
    const std::string name = any_name();
    const std::string& database = databases_.at(below(3));
    switch (below(12)) {
      case 0:
      case 1:
        return void(create());
      case 2:
        return void(run(fmt::format("DROP TABLE IF EXISTS {}, {}", table, name)));
      case 3:
        return void(run(fmt::format("RENAME TABLE {} TO {}", table, name)));
      case 4:
        return void(run(fmt::format("ALTER TABLE {} RENAME {}", table, name)));
      case 5:
        return void(
            run(fmt::format("RENAME TABLE {0} TO {2}.aside, {1} TO {0}, {2}.aside TO {1}", table, other, database)));
      case 6:
        return void(run(fmt::format("RENAME TABLE {0} TO {2}, {1} TO {0}", table, other, name)));
      case 7:
        return void(run("TRUNCATE " + table));
      case 8:
        for (const std::string& each : std::set(tables_)) {
          if (run(fmt::format("ALTER TABLE {} EXCHANGE PARTITION p0 WITH TABLE {}", each, table))) return;
        }
        return;
      case 9:
        return void(run(fmt::format("CREATE TABLE {} (PRIMARY KEY (id)) SELECT * FROM {}", name, table)));
      case 10:
        return swap_as_gh_ost(table);
      default:
        if (below(3) == 0 && run("DROP DATABASE " + database)) run("CREATE DATABASE " + database);
    }
  }

  void swap_as_gh_ost(const std::string& table) {
    const std::string shadow = std::string(table).insert(table.find('.') + 1, "_");
    for (const char* statement : {"CREATE TABLE {1}_gho LIKE {0}", "INSERT INTO {1}_gho SELECT * FROM {0}",
                                  "RENAME TABLE {0} TO {1}_del, {1}_gho TO {0}", "DROP TABLE {1}_del"})
      ASSERT_TRUE(run(fmt::format(fmt::runtime(statement), table, shadow)));
  }

  void stop_or_start() {
    is_running_ = !is_running_;
    is_running_ ? connector_.start() : below(2) == 0 ? connector_.kill() : connector_.stop();
  }

  // As a consumer that drops repeated ids does it.
  std::map<std::string, Rows> rebuilt() const {
    std::map<std::string, Rows> tables;
    std::set<std::string> ids;
    for (const Message& message : connector_.messages()) {
      if (!ids.insert(message.headers.at("id")).second || !message.value) continue;
      Rows& rows = tables[message.topic.substr(message.topic.find('.') + 1)];
      const std::string op = message.at("/op");
      if (op == R"("t")") {
        rows.clear();
      } else if (op == R"("d")") {
        rows.erase(message.at("/before/id"));
      } else {
        rows[message.at("/after/id")] = message.at("/after/v");
      }
    }
    std::erase_if(tables, [](const auto& table) { return table.second.empty(); });
    return tables;
  }

  std::map<std::string, Rows> selected() {
    std::map<std::string, Rows> tables;
    for (const std::string& table : tables_) {
      if (table.starts_with(databases_[2] + '.')) continue;
      for (const auto& row : server_.query("SELECT id, v FROM " + table).rows) tables[table][row[0]] = row[1];
    }
    return tables;
  }

  MySql& server_;
  std::mt19937 random_;
  std::array<std::string, 3> databases_;
  std::set<std::string> tables_;
  Strings statements_;
  Connector connector_{{.source = server_.url()}};
  bool is_running_ = true;
};

TEST_P(TableDifferential, ApplyingTheChangesRebuildsEveryTable) {
  for (uint32_t seed = 1; seed <= seed_count(3) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Story(shared(), 2 * seed + (gtids() ? 1 : 0)).play();
  }
}

}  // namespace
