#include "tests/soak/features.h"

#include <fmt/core.h>

#include <array>

namespace soak {
namespace {

using binlog::Session;

// Clear of the plain event's keys, which share the topic.
constexpr int64_t kFirstKey = 1'000'000'000;
constexpr int kOversizedNoteBytes = 140'000;

void journal(Session& session, std::string_view kind, int64_t number, int64_t token) {
  session.execute(
      fmt::format("INSERT INTO soak.journal VALUES ('{}', {}, {}, {})", kind, kFirstKey + token, number, token));
}

void journal(Session& session, const Scanned& scanned, int64_t key) {
  session.execute(fmt::format("INSERT INTO soak.journal SELECT '{}', id, {}, token FROM {} WHERE id = {}",
                              scanned.kind(), scanned.is_event() ? "guest" : "version", scanned.table(), key));
}

}  // namespace

void FeatureWriter::transact(Session& session) {
  constexpr std::array kWrites{&FeatureWriter::order, &FeatureWriter::customer, &FeatureWriter::job,
                               &FeatureWriter::parcel, &FeatureWriter::reminder};
  session.execute("BEGIN");
  (this->*kWrites.at(turns_++ % kWrites.size()))(session);
  account(session);
  bool moved = false;
  for (const Scanned& scanned : latest()) moved |= below(2) == 0 && churn(session, scanned);
  const bool commits = below(10) != 0;
  session.execute(commits ? "COMMIT" : "ROLLBACK");
  if (commits && moved) ++workload_.guests_moved;
}

void FeatureWriter::insert(Session& session) {
  job(session);
  for (const Scanned& scanned : latest()) insert_scanned(session, scanned);
}

std::vector<Scanned> FeatureWriter::latest() const {
  std::vector<Scanned> tables;
  const int rounds = workload_.rounds;
  for (int round = std::max(1, rounds - 1); round <= rounds; ++round) tables.push_back(workload_.scanned(round));
  return tables;
}

bool FeatureWriter::churn(Session& session, const Scanned& scanned) {
  const int64_t roll = below(10);
  const std::string key = session.value(fmt::format("SELECT id FROM {} WHERE id >= {} ORDER BY id LIMIT 1 FOR UPDATE{}",
                                                    scanned.table(), scanned.key(below(Scanned::kRows), 0),
                                                    session.dialect().skips_locked_rows ? " SKIP LOCKED" : ""));
  if (key.empty() || roll == 0) {
    insert_scanned(session, scanned);
    return false;
  }
  if (roll == 1) {
    session.execute(fmt::format("DELETE FROM {} WHERE id = {}", scanned.table(), key));
    return false;
  }
  const int64_t token = ++workload_.tokens;
  const bool moves = roll < 6;
  const int64_t to = moves ? scanned.key(below(Scanned::kRows), token) : std::stoll(key);
  session.execute(fmt::format("UPDATE {} SET id = {}, version = version + 1, token = {} WHERE id = {}", scanned.table(),
                              to, token, key));
  journal(session, scanned, to);
  return moves && scanned.is_event();
}

void FeatureWriter::insert_scanned(Session& session, const Scanned& scanned) {
  const int64_t token = ++workload_.tokens;
  const int64_t key = scanned.key(below(Scanned::kRows), token);
  session.execute(fmt::format("INSERT INTO {0} VALUES ({1}, 1, {2}, {1}, 0)", scanned.table(), key, token));
  journal(session, scanned, key);
}

// `previous` tells the journal what the rule must get from `old.level`.
void FeatureWriter::account(Session& session) {
  const Accounts accounts{workload_.column_renames};
  const std::string level = accounts.column("level");
  const int64_t key = Accounts::kFirstKey + below(Accounts::kKeys);
  session.execute(fmt::format(
      "INSERT INTO {0} VALUES ({1}, 1, {2}, {3}, {3}, '{4}{2}') ON DUPLICATE KEY UPDATE "
      "version = version + 1, token = {2}, previous = {5}, {5} = {3}, {6} = '{4}{2}'",
      Accounts::kTable, key, ++workload_.tokens, below(4), Accounts::kSecret, level, accounts.column("secret")));
  session.execute(
      fmt::format("INSERT INTO soak.journal SELECT 'ledger', id, version, token FROM {0} WHERE id = {1} "
                  "UNION ALL SELECT 'written', id, version * 100 + previous * 10 + {2}, token FROM {0} "
                  "WHERE id = {1} AND {2} <> previous AND ({2} > previous OR previous = 3)",
                  Accounts::kTable, key, level));
}

// The order before loses its lines, so only the transaction can tell what they were.
void FeatureWriter::order(Session& session) {
  const int64_t token = ++workload_.tokens;
  const int64_t key = kFirstKey + token;
  const auto add_line = [&](int64_t line) {
    session.execute(fmt::format("INSERT INTO soak.order_lines VALUES ({}, {})", key, line));
    journal(session, "line", line, token);
  };
  session.execute(fmt::format("DELETE FROM soak.order_lines WHERE order_id = {}", std::exchange(last_order_, key)));
  if (below(2) == 0) add_line(1);
  session.execute(fmt::format("INSERT INTO soak.orders VALUES ({}, {}, {})", key, token, token % kCustomers));
  const std::string seen =
      session.value(fmt::format("SELECT version FROM soak.customers WHERE id = {}", token % kCustomers));
  journal(session, "order", std::stoll(seen), token);
  session.execute("SAVEPOINT undone");
  add_line(2);
  if (below(2) == 0) session.execute("ROLLBACK TO undone");
  add_line(3);
}

void FeatureWriter::customer(Session& session) {
  const int64_t key = below(kCustomers);
  session.execute(fmt::format("UPDATE soak.customers SET version = version + 1, token = {} WHERE id = {}",
                              ++workload_.tokens, key));
  session.execute(fmt::format(
      "INSERT INTO soak.journal SELECT 'customer', id, version, token FROM soak.customers WHERE id = {}", key));
}

// A lane is named after the state that its rule gives.
void FeatureWriter::job(Session& session) {
  constexpr std::array<int64_t, 3> kLanes{1, kDeleted, 2};
  const int64_t token = ++workload_.tokens;
  const int64_t lane = kLanes.at(jobs_++ % kLanes.size());
  session.execute(fmt::format("INSERT INTO soak.jobs VALUES ({}, {}, {}, 0)", kFirstKey + token, token, lane));
  journal(session, "job", lane, token);
}

void FeatureWriter::parcel(Session& session) {
  const int64_t token = ++workload_.tokens;
  const bool malformed = ++parcels_ % 5 == 1;
  const bool oversized = workload_.oversized && (parcels_ == 2 || parcels_ % 50 == 4);
  session.execute(fmt::format("INSERT INTO soak.parcels VALUES ({}, {}, '{}', REPEAT('x', {}), 0)", kFirstKey + token,
                              token, malformed ? "[" : "[]", oversized ? kOversizedNoteBytes : 1));
  const char* unsendable = malformed ? "malformed" : oversized ? "oversized" : nullptr;
  journal(session, unsendable ? unsendable : "parcel", unsendable ? kUnmarked : kDeleted, token);
}

void FeatureWriter::reminder(Session& session) {
  const int64_t token = ++workload_.tokens;
  const bool due = reminders_++ % 3 == 0;
  session.execute(fmt::format("INSERT INTO soak.reminders VALUES ({}, {}, {}, 0, 0)", kFirstKey + token, token, due));
  journal(session, due ? "due" : "reminder", 1, token);
}

}  // namespace soak
