// Random expressions over random rows give what the server's SELECT gives, and so does their `sql()` in a session that
// has other settings. AFTERCOMMIT_SEEDS sets the number of tables, each of which gets 250 expressions.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <iostream>
#include <regex>

#include "base/error.h"
#include "binlog/value/row_set.h"
#include "connector/expression/expression.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_text.h"
#include "tests/server/connector/expression/random_expressions.h"
#include "tests/server/seeds.h"
#include "tests/support/shared.h"

namespace support {
namespace {

using binlog::Row;
using connector::Computation;
using Results = std::vector<std::string>;

constexpr size_t kRows = 8;
constexpr size_t kExpressionsPerSeed = 250;
const std::string kError = "an error";

struct RowInputs final : connector::Inputs {
  explicit RowInputs(const Row& source) : row(source) {}
  binlog::Value value(size_t input, std::string& scratch) const override { return row.value(input, scratch); }
  Row row;
};

std::string show(const binlog::Value& value) {
  // MariaDB prints no sign for a zero.
  if (const auto* real = std::get_if<double>(&value); real != nullptr && *real == 0 && is_mariadb()) return "zero";
  std::string text = fmt::format("{}:", value.index());
  connector::append_text(text, value);
  return text;
}

class ExpressionDifferential : public testing::Test {
 protected:
  void SetUp() override {
    plain_.execute("CREATE DATABASE " + database_);
    for (binlog::Session* session : {&plain_, &odd_}) {
      session->execute("USE " + database_);
      session->execute("SET sql_log_bin = 0");
    }
    if (!is_older_) plain_.execute("SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci");
    plain_.execute("SET character_set_results = binary");
    odd_.execute(
        "SET character_set_connection = latin1, character_set_results = binary, time_zone = '-03:30', sql_mode = "
        "'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,NO_UNSIGNED_SUBTRACTION,PAD_CHAR_TO_FULL_LENGTH,HIGH_NOT_PRECEDENCE'");
    // On MySQL 5.7 and MariaDB, only a scan runs the SQL.
    if (is_older_) odd_.execute("SET character_set_connection = utf8mb4, sql_mode = 'ALLOW_INVALID_DATES'");
  }
  void TearDown() override { plain_.execute("DROP DATABASE " + database_); }

  // The server may know no zone by name, so under one only `sql()` is compared.
  void run(unsigned seed, const std::string& zone) {
    RandomExpressions random(seed);
    const bool is_offset = zone.find(':') != std::string::npos;
    plain_.execute(fmt::format("SET time_zone = '{}'", is_offset ? zone : "-04:00"));
    const binlog::RowSet rows = fill(random);
    for (size_t left = kExpressionsPerSeed; left > 0 && failures_ < 40; --left) {
      const std::string text = random.expression();
      ++generated_;
      std::optional<Computation> computation = compile(text, *rows.table(), zone);
      if (!computation || (is_older_ && !computation->is_portable())) continue;
      if (is_mysql_9() && computation->has_decimal_quotient()) continue;  // a backfill refuses it there
      ++compared_;
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, text));
      const Results ours = evaluate(*computation, rows);
      const std::string sql = computation->sql([&](size_t input) { return rows.table()->columns[input].name; });
      // Against its manual, the server drops a literal's offset in a comparison, so there too only `sql()` is compared.
      const bool has_offset = text.find("+00:00'") != std::string::npos || text.find("+08:00'") != std::string::npos;
      if (is_offset && !has_offset && !is_older_ && !agrees(plain_, text, computation->type(), ours, rows)) continue;
      if (agrees(odd_, sql, computation->type(), ours, rows)) check_where(*computation, sql, ours, rows);
    }
  }

  void run_seeds(size_t seeds, const std::vector<std::string>& zones) {
    for (unsigned seed = 0; seed < seeds; ++seed) run(seed, zones[seed % zones.size()]);
    std::cout << fmt::format("{} expressions, of which {} were compared: {} values, {} NULLs and {} errors\n",
                             generated_, compared_, values_, nulls_, errors_);
    EXPECT_GT(compared_, is_older_ ? generated_ / 5 : generated_ * 3 / 4);
    EXPECT_GT(values_, nulls_ * 2);
    EXPECT_GT(errors_, 0);
  }

 private:
  binlog::RowSet fill(RandomExpressions& random) {
    plain_.execute("DROP TABLE IF EXISTS t");
    plain_.execute(random.create_table("t"));
    Results parts;
    for (size_t id = 0; id < kRows; ++id) parts.push_back(random.row(id));
    plain_.execute(fmt::format("INSERT INTO t VALUES {}", fmt::join(parts, ", ")));
    parts.clear();
    for (const binlog::Column& column : random.table().columns) parts.push_back(select_expression(column, column.name));
    binlog::RowSet rows(std::make_shared<binlog::TableDef>(random.table()), Row::Origin::select);
    plain_.each_row(fmt::format("SELECT {} FROM t ORDER BY id", fmt::join(parts, ", ")),
                    [&](auto cells) { rows.add(cells); });
    return rows;
  }

  static std::optional<Computation> compile(const std::string& text, const binlog::TableDef& table,
                                            const std::string& zone) {
    const auto bind = [&](const connector::Reference& reference) {
      const size_t column = table.find(reference.name).value();
      return connector::Operand{column, table.columns[column]};
    };
    try {
      return Computation(connector::Expression(text, "test:1"), bind, zone);
    } catch (const base::ConfigError&) {
      return std::nullopt;
    }
  }

  Results evaluate(Computation& computation, const binlog::RowSet& rows) {
    Results results;
    for (size_t id = 0; id < rows.size(); ++id) {
      try {
        const binlog::Value value = computation.evaluate(RowInputs(rows[id]));
        const bool is_null = std::holds_alternative<binlog::Null>(value);
        EXPECT_TRUE(!is_null || computation.type().nullable);
        ++(is_null ? nulls_ : values_);
        results.push_back(show(value));
      } catch (const connector::Unsendable&) {
        ++errors_;
        results.push_back(kError);
      }
    }
    return results;
  }

  // The cells are read as `type` says, which tests that too. Empty if a value is out of range or is not JSON.
  static Results select(binlog::Session& session, const std::string& sql, const binlog::Column& type,
                        const std::string& where) {
    const binlog::TableDef table{.columns = {type}};
    // The server prints IF and CASE at the scale of a branch, unless something asks for that of their type.
    const std::string typed = fmt::format("{}({})", type.type == binlog::ColumnType::decimal ? "COALESCE" : "", sql);
    Results results;
    try {
      session.each_row(fmt::format("SELECT {} FROM t {}", select_expression(type, typed), where), [&](auto cells) {
        std::string scratch;
        results.push_back(show(Row(table, cells, Row::Origin::select).value(0, scratch)));
      });
    } catch (const binlog::SqlError& error) {
      constexpr unsigned kOutOfRange = 1690;
      constexpr unsigned kInvalidJson = 3141;
      if (error.code() != kOutOfRange && error.code() != kInvalidJson) return Results(kRows, error.what());
      return {};
    } catch (const base::Fault& fault) {
      return Results(kRows, fault.what());
    }
    return results;
  }

  bool agrees(binlog::Session& session, const std::string& sql, const binlog::Column& type, const Results& ours,
              const binlog::RowSet& rows) {
    Results theirs = select(session, sql, type, "ORDER BY id");
    // With the key, the server would treat the row's columns as constants.
    for (size_t id = theirs.size(); id < kRows; ++id) {
      const Results one = select(session, sql, type, fmt::format("WHERE id + 0 = {}", id));
      theirs.push_back(one.empty() ? kError : one[0]);
    }
    // A row that is unsendable has no value for `sql()` to give, and there a NULL can spare the server its error.
    for (size_t id = 0; id < kRows && &session == &odd_; ++id) {
      if (ours[id] == kError && theirs[id] == show(binlog::Null())) theirs[id] = kError;
    }
    const size_t id = std::ranges::mismatch(ours, theirs).in1 - ours.begin();
    if (id == kRows) return true;
    fail(fmt::format("we give {}, and the server {}, for {}", ours[id], theirs[id], sql), sql, rows[id]);
    return false;
  }

  void check_where(Computation& computation, const std::string& sql, const Results& ours, const binlog::RowSet& rows) {
    if (!computation.is_boolean() || std::ranges::count(ours, kError) > 0) return;
    const Results found = select(odd_, "id", rows.table()->columns[0], "WHERE " + sql);
    for (size_t id = 0; id < kRows; ++id) {
      const bool selected = std::ranges::count(found, show(static_cast<int64_t>(id))) > 0;
      if (selected != computation.holds(RowInputs(rows[id]))) return fail("WHERE " + sql + " differs", sql, rows[id]);
    }
  }

  void fail(std::string message, const std::string& sql, const Row& row) {
    ++failures_;
    for (size_t at = 0; at < row.table().columns.size(); ++at) {
      const binlog::Column& column = row.table().columns[at];
      if (!std::regex_search(sql, std::regex("(^|\\W)" + column.name + "($|\\W)"))) continue;
      std::string scratch;
      message +=
          fmt::format("\n  {} = {} ({})", column.name, show(row.value(at, scratch)), column.charset.collation_name());
    }
    ADD_FAILURE() << message;
  }

  // An expression means what it does in MySQL 8.4, so on these only a portable `sql()` is compared.
  const bool is_older_ = is_mariadb() || is_mysql_5();
  const std::string database_ = fmt::format("expressions_{}", getpid());
  binlog::Session plain_ = shared_mysql().session();
  binlog::Session odd_ = shared_mysql().session();
  size_t generated_ = 0, compared_ = 0, values_ = 0, nulls_ = 0, errors_ = 0, failures_ = 0;
};

const std::vector<std::string> kOffsets = {"+08:00", "+00:00", "-05:30"};

TEST_F(ExpressionDifferential, RandomExpressionsGiveWhatSelectGives) { run_seeds(seed_count(16), kOffsets); }

TEST_F(ExpressionDifferential, SqlKnowsTheOffsetsOfANamedZone) { run_seeds(4, {"America/New_York", "Asia/Shanghai"}); }

}  // namespace
}  // namespace support
