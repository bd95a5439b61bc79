#include "connector/rules/writeback_plan.h"
#include "tests/simulation/fakes.h"

namespace simulation {
namespace {

std::optional<int32_t> wanted_a(const connector::Trigger& trigger) {
  if (trigger.when_expression) return trigger.when_expression.text.back() - '0';
  return trigger.when.empty() ? std::nullopt : std::optional(std::stoi(trigger.when[0].any_of[0]));
}

class FakeRowWriter final : public connector::RowWriter {
 public:
  explicit FakeRowWriter(Link link) : link_(std::move(link)) {}

  std::vector<std::string> mark(const connector::Naming& naming, const connector::RuleConfig& rule,
                                const connector::MarkGroup& group) override {
    const int tag = std::stoi(rule.fields->members.front().constant);
    return change(group.table, group.keys, [&](size_t table, const Row& row) -> std::optional<Row> {
      Row after = row;
      // As a mark does that names the column.
      connector::RuleTable(naming, rule, *link_.server.schemas()[table].definition).find({"a"});
      if (group.ambiguous && wanted_a(rule.trigger).value_or(row[a]) != row[a]) return after;
      if (group.resent) {
        if (std::to_string(row[tries]) == group.expected.at(0).literal) ++after[tries];
        return after;
      }
      if (!rule.mark_sent || (!rule.mark_sent->remove && row[status] != 0)) return after;
      // Any twin may mark a row that is ambiguous, as long as it does not delete it.
      if (!group.ambiguous || rule.mark_sent->remove) {
        link_.history.marks.push_back({tag, table, row[id], link_.history.acknowledged});
      }
      after[status] = 1;
      return rule.mark_sent->remove ? std::nullopt : std::optional(after);
    });
  }

  void give_up(const connector::Resend& /*resend*/, const binlog::TableDef& table,
               std::span<const std::string> keys) override {
    change(table.name, keys, [](size_t /*table*/, Row row) {
      if (row[status] == 0 && row[tries] >= kTries) row[status] = kGivenUp;
      return row;
    });
  }

 private:
  std::vector<std::string> change(const binlog::TableName& name, std::span<const std::string> keys,
                                  const std::function<std::optional<Row>(size_t, const Row&)>& changed) {
    link_.query();
    Server& server = link_.server;
    const auto table = find_table(server.schemas(), name);
    if (!table) return {};
    Transaction transaction{.savepoint = connector::own_savepoint("sim")};
    std::vector<std::string> locked;
    for (const std::string& literal : std::set(keys.begin(), keys.end())) {
      const int32_t key = std::stoi(literal);
      const auto row = server.rows()[*table].find(key);
      if (server.is_table_locked(*table) || server.is_row_locked(*table, key)) {
        locked.push_back(literal);
      } else if (row != server.rows()[*table].end()) {
        const std::optional<Row> after = changed(*table, row->second);
        if (after != row->second) transaction.changes.push_back({*table, row->second, after});
      }
    }
    if (transaction.changes.empty()) return locked;
    server.append(std::move(transaction));
    // A commit returns once it is readable.
    link_.fibers.pause(link_.stop, server.log().back().readable_at - link_.fibers.now());
    link_.query();
    return locked;
  }

  Link link_;
};

}  // namespace

std::unique_ptr<connector::RowWriter> fake_row_writer(const Link& link) {
  return std::make_unique<FakeRowWriter>(link);
}

}  // namespace simulation
