#include "tests/soak/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tests/support/shop.h"

namespace soak {
namespace {

using namespace support;

// Each row that is under a mark, with the state that it should come to and the one that it has.
constexpr std::string_view kMarks = R"((SELECT j.kind, j.id, j.number AS wanted,
    COALESCE(a.state, b.state, c.state, -1) AS found, c.tries
  FROM soak.journal j LEFT JOIN soak.jobs a USING (id) LEFT JOIN soak.parcels b USING (id)
    LEFT JOIN soak.reminders c USING (id)
  WHERE j.kind IN ('job', 'parcel', 'malformed', 'oversized', 'reminder', 'due')) marks)";

std::vector<Write> triples(MySql& server, const std::string& query) {
  std::vector<Write> writes;
  for (const Strings& row : server.query(query).rows) {
    writes.push_back({std::stoll(row[0]), std::stoll(row[1]), std::stoll(row[2])});
  }
  return writes;
}

std::vector<Write> journal(MySql& server, std::string_view kinds, std::string_view number = "number") {
  return triples(server, fmt::format("SELECT id, {}, token FROM soak.journal WHERE kind IN ({})", number, kinds));
}

void read_scanned(MySql& primary, int rounds, Truth& truth) {
  truth.ledger_writes = journal(primary, "'ledger'");
  for (const auto& [key, number, token] : journal(primary, "'guests'")) {
    truth.guests[number].keys.insert(key);
    truth.guests[number].deleted = true;
  }
  truth.ledger = triples(primary, fmt::format("SELECT id, version, token FROM {}", Accounts::kTable));
  for (Scanned each{1}; each.round <= rounds; ++each.round) {
    each.renamed =
        !primary.value(fmt::format("SHOW TABLES FROM soak LIKE '{}'", Scanned{each.round, true}.table().substr(5)))
             .empty();
    if (each.is_event()) {
      for (const Write& row : triples(primary, "SELECT guest, 0, 0 FROM " + each.table()))
        truth.guests.at(row.key).deleted = false;
    } else {
      for (const Write& row : triples(primary, "SELECT id, version, token FROM " + each.table()))
        truth.ledger.push_back(row);
    }
  }
}

}  // namespace

std::string Scanned::table() const { return fmt::format("soak.{}_{:05}{}", kind(), round, renamed ? "_renamed" : ""); }

void Scanned::create(MySql& primary) const {
  create_as(primary, table(), kRows, 0);
  if (is_event()) primary.sql("INSERT INTO soak.journal SELECT 'guests', id, guest, 0 FROM " + table());
}

void Scanned::create_as(MySql& primary, const std::string& name, int64_t rows, int64_t token) const {
  // The pauses add up to a millisecond a row, so that faults meet the scan.
  primary.sql(
      {fmt::format("CREATE TABLE {} (id BIGINT PRIMARY KEY, version BIGINT, token BIGINT, guest BIGINT, "
                   "pause DOUBLE DEFAULT 0)",
                   name),
       fmt::format("INSERT INTO {0} SELECT {2} + i * {3}, 1, 0, {2} + i * {3}, IF(i % 50 = 0, 0.05, 0) FROM {1} n",
                   name, counter(rows), key(0, token), key(kRows / rows, 0) - key(0, 0))});
}

std::string Scanned::rule(const std::string& topic, bool has_registry) const {
  const std::string snapshot = "snapshot = 'pause = 0 OR SLEEP(pause) >= 0'\n";
  const std::array encodings{"json", has_registry ? "avro" : "connect-json", "connect-json"};
  if (!is_event())
    return fmt::format("[[changes]]\ntables = ['{}']\nencoding = '{}'\n{}", table(), encodings.at(round / 2 % 3),
                       snapshot);
  return fmt::format("[[event]]\ntype = 'Arrived'\ntable = '{}*'\ntopic = '{}'\n{}{}", table(), topic,
                     "fields = { key = 'id', guest = 'guest', token = 'token' }\n", snapshot);
}

std::string Accounts::column(std::string_view first_name) const {
  return renames % 3 == 0 ? std::string(first_name) : fmt::format("{}_{}", first_name, renames % 3);
}

void create_tables(MySql& primary) {
  primary.sql({"CREATE DATABASE soak", fmt::format("GRANT UPDATE, DELETE ON soak.* TO {}", kUser),
               "CREATE TABLE soak.journal (kind VARCHAR(10), id BIGINT, number BIGINT, token BIGINT, "
               "PRIMARY KEY (token, kind, id, number), KEY (kind))",
               "CREATE TABLE soak.rows_hot (id BIGINT PRIMARY KEY, version BIGINT, token BIGINT, pad TEXT)",
               "CREATE TABLE soak.rows_fresh LIKE soak.rows_hot", "CREATE TABLE soak.rows_wide LIKE soak.rows_hot",
               "CREATE TABLE soak.customers (id BIGINT PRIMARY KEY, version BIGINT, token BIGINT)",
               "CREATE TABLE soak.orders (id BIGINT PRIMARY KEY, token BIGINT, customer_id BIGINT)",
               "CREATE TABLE soak.order_lines (order_id BIGINT, line BIGINT, PRIMARY KEY (order_id, line))",
               "CREATE TABLE soak.jobs (id BIGINT PRIMARY KEY, token BIGINT, lane INT, state INT DEFAULT 0)",
               "CREATE TABLE soak.parcels (id BIGINT PRIMARY KEY, token BIGINT, doc TEXT, note MEDIUMTEXT, "
               "state INT DEFAULT 0)",
               "CREATE TABLE soak.reminders (id BIGINT PRIMARY KEY, token BIGINT, due INT, tries INT DEFAULT 0, "
               "state INT DEFAULT 0)"});
  primary.sql(
      fmt::format("CREATE TABLE {} (id BIGINT PRIMARY KEY, version BIGINT, token BIGINT, level INT, "
                  "previous INT, secret VARCHAR(30))",
                  Accounts::kTable));
  for (int64_t idle = 0; idle < Accounts::kIdleKeys; ++idle) {
    primary.sql(fmt::format("INSERT INTO {} VALUES ({}, 1, 0, 0, 0, '{}0')", Accounts::kTable,
                            Accounts::kFirstKey + Accounts::kKeys + idle, Accounts::kSecret));
  }
  for (int64_t id = 0; id < kCustomers; ++id) primary.sql(fmt::format("INSERT soak.customers VALUES ({}, 1, 0)", id));
  primary.sql("INSERT INTO soak.journal SELECT 'customer', id, version, token FROM soak.customers");
}

std::string rules(const std::string& topic) {
  const auto rule = [&](std::string_view kind, std::string_view type, std::string_view table, std::string_view rest) {
    return fmt::format("[[{}]]\ntype = '{}'\ntable = 'soak.{}'\ntopic = '{}'\n{}\n\n", kind, type, table, topic, rest);
  };
  const auto job = [&](int lane, std::string_view mark) {
    return rule("outbox", "Job", "jobs",
                fmt::format("fields = {{ key = 'id', version = 1, token = 'token' }}\n"
                            "when = {{ lane = {} }}\nmark_sent = {}",
                            lane, mark));
  };
  return rule("event", "Written", "rows_*", R"(on = ["insert", "update"]
fields = { key = "id", version = "version", token = "token", pads = { a = "pad", b = "pad", c = "pad", d = "pad" } })") +
         rule("event", "Ordered", "orders", R"(include.lines.table = "soak.order_lines"
include.lines.match = { order_id = "id" }
include.lines.fields = { line = "line" }
include.customer = { table = "soak.customers", match = { id = "customer_id" }, one = true, from = "query" }
[event.fields]
key = "id"
version = 1
token = "token"
buyer = { key = "customer.id", version = "customer.version", token = "customer.token" })") +
         job(1, "{ from = { state = 0 }, set = { state = 1 } }") + job(kDeleted, "'delete'") +
         job(2, "{ set = { state = 2 } }") +
         // A header is what both brokers limit by default: RabbitMQ to 128 KiB, and Kafka, with the body, to 1 MiB.
         rule("event", "Parcel", "parcels", R"(fields = { key = "id", version = 1, token = "token", doc = "doc | json" }
headers = { note = "{note}{note}{note}{note}{note}{note}{note}{note}" }
mark_sent = "delete")") +
         rule("event", "Reminder", "reminders",
              fmt::format(R"(fields = {{ key = "id", version = 1, token = "token", tries = "tries" }}
mark_sent = {{ from = {{ state = 0 }}, set = {{ state = 1 }} }}
resend = {{ where = "due = 1", every = "500ms", count = "tries", limit = {} }})",
                          kResendLimit)) +
         rule("event", "Promoted", "ledger_00000", R"toml(on = "update"
changed = ["level"]
when = "level > old.level OR old.level = 3"
fields = { key = "id", version = "version * 100 + old.level * 10 + level", token = "COALESCE(token, old.token)" })toml") +
         fmt::format(
             "[[changes]]\ntables = ['{0}']\nsnapshot = false\n"
             "replace = {{ '{0}.secret' = \"CONCAT('{1}', SUBSTRING(secret, {2}))\" }}\n\n",
             Accounts::kTable, Accounts::kMask, Accounts::kSecret.size() + 1);
}

std::vector<int64_t> marked_keys(MySql& primary) {
  std::vector<int64_t> keys;
  for (const Strings& row : primary.query(fmt::format("SELECT id FROM {} WHERE found <> 0", kMarks)).rows)
    keys.push_back(std::stoll(row[0]));
  return keys;
}

std::vector<std::string> marks_missing(MySql& lost, MySql& promoted) {
  std::set<int64_t> unmarked;
  for (const Write& row : triples(promoted, fmt::format("SELECT id, 0, 0 FROM {} WHERE found = 0", kMarks)))
    unmarked.insert(row.key);
  Strings statements;
  if (unmarked.empty()) return statements;
  const std::string marked =
      fmt::format("SELECT kind, id, found FROM {} WHERE found <> 0 AND id IN ({})", kMarks, fmt::join(unmarked, ","));
  for (const Strings& row : lost.query(marked).rows) {
    const char* table = row[0] == "job" ? "jobs" : row[0] == "reminder" || row[0] == "due" ? "reminders" : "parcels";
    statements.push_back(std::stoll(row[2]) == kDeleted
                             ? fmt::format("DELETE FROM soak.{} WHERE id = {}", table, row[1])
                             : fmt::format("UPDATE soak.{} SET state = {} WHERE id = {}", table, row[2], row[1]));
  }
  return statements;
}

std::vector<Write> customer_versions(MySql& primary) { return journal(primary, "'customer'"); }

bool is_settled(MySql& primary) {
  return primary.value(fmt::format("SELECT COUNT(*) FROM {} WHERE (found = 0 AND wanted <> 0) OR "
                                   "(kind = 'due' AND tries < {})",
                                   kMarks, kResendLimit)) == "0";
}

Truth read_truth(MySql& primary, int rounds, Coverage& coverage) {
  Truth truth;
  truth.sendable =
      journal(primary, "'written', 'order', 'job', 'parcel', 'reminder', 'due'", "IF(kind = 'written', number, 1)");
  truth.unsendable = journal(primary, "'malformed', 'oversized'");
  read_scanned(primary, rounds, truth);
  for (const auto& [key, version, token] : journal(primary, "'order'"))
    truth.orders[key].customer = {token % kCustomers, version};
  for (const auto& [key, line, token] : journal(primary, "'line'")) truth.orders.at(key).lines.insert(line);
  for (const Write& customer : customer_versions(primary)) truth.customers.insert(customer);
  for (const auto& [key, wanted, found] : triples(primary, fmt::format("SELECT id, wanted, found FROM {}", kMarks)))
    truth.marks[key] = {wanted, found};
  for (const Write& row : journal(primary, "'due'")) truth.due.insert(row.key);

  coverage["rows that cannot be converted"] = journal(primary, "'malformed'").size();
  if (coverage.contains(kOversized)) coverage[kOversized] = journal(primary, "'oversized'").size();
  coverage["rows included from the transaction"] = journal(primary, "'line'").size();
  coverage["changes under [[changes]]"] = truth.ledger_writes.size();
  coverage["events with computed fields"] = std::ranges::count_if(truth.sendable, [](const Write& write) {
    return write.key >= Accounts::kFirstKey && write.key < Accounts::kFirstKey + Accounts::kKeys;
  });
  coverage["rows that an outbox deletes"] = coverage["rows that an outbox sets"] = 0;
  for (const Write& job : journal(primary, "'job'"))
    ++coverage[job.version == kDeleted ? "rows that an outbox deletes" : "rows that an outbox sets"];
  return truth;
}

}  // namespace soak
