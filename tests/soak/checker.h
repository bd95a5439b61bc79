#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace soak {

// One row as one statement left it.
struct Write {
  int64_t key = 0;
  int64_t version = 0;  // rises with each committed write of the key
  int64_t token = 0;    // names the statement; a rolled-back one's is never used again

  auto operator<=>(const Write&) const = default;
};

struct Delivery {
  Write write;
  std::string id;
};

// A message of [[changes]]. A delete has the row as it was, and a `t` only an id.
struct Change {
  char op = 'r';
  Delivery row;
  int table = 0;
  int partition = 0;
};

// A row of a table that an event scans. Its number never changes, though its key does.
struct Guest {
  std::set<int64_t> keys;  // all that it has had
  bool deleted = false;
};

struct Announcement {
  int64_t guest = 0;
  int64_t key = 0;
  std::string id;
};

// What an order's own transaction wrote and saw.
struct Order {
  std::set<int64_t> lines;
  Write customer;
};

struct Inclusion {
  int64_t order = 0;
  std::multiset<int64_t> lines;
  Write customer;
};

// The state of a row under `mark_sent`. A mark that sets gives a positive one.
constexpr int64_t kUnmarked = 0;
constexpr int64_t kDeleted = -1;

struct Mark {
  int64_t wanted = kUnmarked;
  int64_t found = kUnmarked;
};

// A row that is due is resent until its count has reached this.
constexpr int64_t kResendLimit = 2;

struct Resend {
  int64_t key = 0;
  int64_t count = 0;  // as the message has it
  std::string id;
};

// What the database says at the end.
struct Truth {
  std::vector<Write> sendable;  // each makes one event from the log
  std::vector<Write> unsendable;
  std::vector<Write> ledger_writes;  // the inserts and updates under [[changes]]
  std::vector<Write> ledger;         // the rows that those tables are left with
  std::map<int, int> replacements;   // by table: how often a table with rows has taken its name
  std::map<int, int> backfills;      // by table, for those that have no snapshot
  std::map<int64_t, Guest> guests;
  std::map<int64_t, Order> orders;
  std::set<Write> customers;  // each version
  std::map<int64_t, Mark> marks;
  std::set<int64_t> due;
};

// What a consumer got, each in the order of its arrival.
struct Received {
  std::vector<Delivery> events;
  std::vector<Delivery> dead_letters;  // of their writes, only the key is known
  std::vector<Change> changes;
  std::vector<Announcement> announcements;
  std::vector<Inclusion> inclusions;
  std::vector<Resend> resends;
};

enum class Repeats { forbidden, with_the_same_id };

struct Verdict {
  std::vector<std::string> violations;  // each starts with its kind, and a colon
  size_t repeats = 0;
};

Verdict check(const Truth& truth, const Received& received, Repeats repeats);

// For a moment at which no connector can send: the keys of the rows that are marked, and of the events that have come.
std::vector<std::string> check_marks_follow(const std::vector<int64_t>& marked, const std::set<int64_t>& consumed);

// How often each feature was exercised.
using Coverage = std::map<std::string, size_t>;

std::vector<std::string> check_coverage(const Coverage& coverage);

}  // namespace soak
