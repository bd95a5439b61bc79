#include "tests/soak/checker.h"

#include <fmt/format.h>

#include <algorithm>

namespace soak {
namespace {

class Checker {
 public:
  Checker(const Truth& truth, const Received& received, Repeats repeats)
      : truth_(truth), received_(received), may_repeat_(repeats == Repeats::with_the_same_id) {}

  Verdict run() {
    once_and_in_order("", truth_.sendable, received_.events);
    dead_letters();
    changes();
    announcements();
    inclusions();
    marks();
    resends();
    return verdict_;
  }

 private:
  void once_and_in_order(const std::string& prefix, const std::vector<Write>& committed,
                         const std::vector<Delivery>& delivered) {
    const std::set<Write> all(committed.begin(), committed.end());
    std::map<Write, std::string_view> first_ids;
    std::set<std::string_view> ids;
    std::map<int64_t, int64_t> versions;
    for (const auto& [write, id] : delivered) {
      if (!all.contains(write)) {
        violation(prefix + "never committed", write);
      } else if (const auto [first, is_new] = first_ids.emplace(write, id); !is_new) {
        if (!repeat_is_allowed()) violation(prefix + "repeated", write);
        if (first->second != id) violation(prefix + "repeated with another id", write);
      } else {
        if (!ids.insert(id).second) violation(prefix + "has another message's id", write);
        if (write.version < versions[write.key]) violation(prefix + "out of order", write);
        versions[write.key] = write.version;
      }
    }
    for (const Write& write : all) {
      if (!first_ids.contains(write)) violation(prefix + "lost", write);
    }
  }

  void dead_letters() {
    std::set<int64_t> unsendable;
    for (const Write& write : truth_.unsendable) unsendable.insert(write.key);
    std::map<int64_t, std::string_view> first_ids;
    for (const auto& [write, id] : received_.dead_letters) {
      if (!unsendable.contains(write.key)) violation("dead letter for a valid row", write.key);
      const auto [first, is_new] = first_ids.emplace(write.key, id);
      if (!is_new && (!repeat_is_allowed() || first->second != id)) violation("dead letter repeated", write.key);
    }
    for (const int64_t key : unsendable) {
      if (!first_ids.contains(key)) violation("no dead letter", key);
    }
  }

  // No key is used twice, so nothing follows its delete. A key is scanned at most once after each `t`, and once for
  // each backfill.
  void changes() {
    struct Partition {
      std::map<int64_t, Write> rows;
      std::map<int64_t, int> scans;
      int clearings = 0;  // a swap may give two `t` in a row, which count as one
      bool just_cleared = false;
    };
    std::map<std::pair<int, int>, Partition> partitions;
    std::vector<Delivery> logged;
    std::set<std::string_view> ids;
    std::set<int64_t> deleted;
    std::map<int64_t, int64_t> versions;
    for (const auto& [op, row, table, number] : received_.changes) {
      Partition& partition = partitions[{table, number}];
      const Write& write = row.write;
      const bool is_write = op == 'c' || op == 'u';
      if (is_write) logged.push_back(row);
      const bool is_new = ids.insert(row.id).second;
      const auto backfills = truth_.backfills.find(table);
      const int most_scans = backfills == truth_.backfills.end() ? 1 : backfills->second;
      const bool again = !is_new || (op == 'r' && ++partition.scans[write.key] > most_scans);
      if (again && !is_write && !repeat_is_allowed()) violation("change repeated", write);
      if (!is_new) continue;
      if (op == 't') {
        partition = {.clearings = partition.clearings + (partition.just_cleared ? 0 : 1), .just_cleared = true};
        continue;
      }
      partition.just_cleared = false;
      if (op == 'r' && (deleted.contains(write.key) || write.version < versions[write.key]))
        violation("scanned after a newer change", write);
      if (op == 'd') {
        if (!deleted.insert(write.key).second) violation("change repeated with another id", write);
        partition.rows.erase(write.key);
      } else {
        partition.rows[write.key] = write;
        versions[write.key] = write.version;
      }
    }
    std::map<int64_t, Write> rebuilt;
    for (auto& [place, partition] : partitions) {
      const auto replaced = truth_.replacements.find(place.first);
      if (partition.clearings > (replaced == truth_.replacements.end() ? 0 : replaced->second))
        add(fmt::format("cleared for nothing: table {}, partition {}", place.first, place.second));
      rebuilt.merge(partition.rows);
    }
    once_and_in_order("change ", truth_.ledger_writes, logged);
    for (const Write& row : truth_.ledger) {
      const auto found = rebuilt.extract(row.key);
      if (found.empty()) violation("rebuilt table lacks a row", row);
      if (!found.empty() && found.mapped() != row) violation("rebuilt table has a stale row", found.mapped());
    }
    for (const auto& [key, row] : rebuilt) violation("rebuilt table has a deleted row", row);
  }

  void announcements() {
    std::map<int64_t, std::string_view> first_ids;
    std::map<std::string_view, int64_t> owners;
    const auto wrong = [&](std::string_view kind, int64_t number, const Guest& guest) {
      add(fmt::format("{}: guest {}, with the keys {}", kind, number, fmt::join(guest.keys, " and ")));
    };
    for (const auto& [number, key, id] : received_.announcements) {
      const auto found = truth_.guests.find(number);
      if (found == truth_.guests.end() || !found->second.keys.contains(key)) {
        violation("announced but never committed", key);
        continue;
      }
      const Guest& guest = found->second;
      if (owners.emplace(id, number).first->second != number) wrong("announced with another row's id", number, guest);
      const auto [first, is_new] = first_ids.emplace(number, id);
      // A scan hashes the key into the id, so a row that moves before it is sent again cannot keep its id.
      if (!is_new && (!repeat_is_allowed() || (first->second != id && guest.keys.size() == 1)))
        wrong(guest.keys.size() == 1 ? "announced twice" : "moved and announced twice", number, guest);
    }
    for (const auto& [number, guest] : truth_.guests) {
      if (guest.deleted || first_ids.contains(number)) continue;
      wrong(guest.keys.size() == 1 ? "never announced" : "moved and never announced", number, guest);
    }
  }

  void inclusions() {
    for (const auto& [key, lines, customer] : received_.inclusions) {
      const auto found = truth_.orders.find(key);
      // Its event is reported as never committed.
      if (found == truth_.orders.end()) continue;
      const Order& order = found->second;
      if (!std::ranges::equal(lines, order.lines)) violation("includes the wrong lines", key);
      if (customer.key != order.customer.key || customer.version < order.customer.version ||
          !truth_.customers.contains(customer))
        violation("includes the wrong customer", key);
    }
  }

  void marks() {
    for (const auto& [key, mark] : truth_.marks) {
      if (mark.found == mark.wanted) continue;
      const char* kind = mark.found == kUnmarked    ? "never marked"
                         : mark.wanted == kUnmarked ? "marked though unsendable"
                                                    : "has another rule's mark";
      add(fmt::format("{}: key {}, state {} in place of {}", kind, key, mark.found, mark.wanted));
    }
  }

  void resends() {
    std::map<int64_t, std::string_view> ids;
    for (const auto& [write, id] : received_.events) ids.emplace(write.key, id);
    std::map<int64_t, int64_t> times;
    for (const auto& [key, count, id] : received_.resends) {
      if (!truth_.due.contains(key) || count >= kResendLimit) violation("resent though not due", key);
      if (ids.emplace(key, id).first->second != id) violation("resent with another id", key);
      ++times[key];
    }
    for (const int64_t key : truth_.due) {
      if (times[key] < kResendLimit) violation("resent too seldom", key);
    }
  }

  bool repeat_is_allowed() {
    ++verdict_.repeats;
    return may_repeat_;
  }
  void violation(std::string_view kind, const Write& write) {
    add(fmt::format("{}: key {}, version {}, token {}", kind, write.key, write.version, write.token));
  }
  void violation(std::string_view kind, int64_t key) { add(fmt::format("{}: key {}", kind, key)); }
  void add(std::string text) { verdict_.violations.push_back(std::move(text)); }

  const Truth& truth_;
  const Received& received_;
  bool may_repeat_;
  Verdict verdict_;
};

}  // namespace

Verdict check(const Truth& truth, const Received& received, Repeats repeats) {
  return Checker(truth, received, repeats).run();
}

std::vector<std::string> check_marks_follow(const std::vector<int64_t>& marked, const std::set<int64_t>& consumed) {
  std::vector<std::string> violations;
  for (const int64_t key : marked) {
    if (!consumed.contains(key)) violations.push_back(fmt::format("marked before its message: key {}", key));
  }
  return violations;
}

std::vector<std::string> check_coverage(const Coverage& coverage) {
  std::vector<std::string> violations;
  for (const auto& [feature, count] : coverage) {
    if (count == 0) violations.push_back("never exercised: " + feature);
  }
  return violations;
}

}  // namespace soak
