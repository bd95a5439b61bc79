#include "connector/state/identities.h"

#include <fmt/format.h>

#include "tests/unit/config_file.h"

namespace connector {
namespace {

using testing::ElementsAre;

const binlog::TableName kOrders{"shop", "orders"};
const std::string kFirst = "event T t";
const std::string kSecond = "event T t\n1";
const std::string kThird = "event T t\n2";

std::string twin(int status, std::string_view table = "orders", std::string_view more = "") {
  return fmt::format(
      "[[event]]\ntype = 'T'\ntopic = 't'\ntable = 'shop.{}'\nfields = '*'\nmark_sent = 'delete'\n"
      "when = {{ status = {} }}\n{}\n",
      table, status, more);
}

// The starts of one name, each from the checkpoint that the one before has left.
class Twins : public testing::Test {
 protected:
  // Returns each rule's key.
  std::vector<std::string> start(const std::string& rules) {
    config_ = load_text(kConfigHead + rules);
    identities.emplace(config_, stored, false);
    stored.rules = identities->records();
    stored.marks = identities->marks();
    std::vector<std::string> keys;
    keys.reserve(config_.rules.size());
    for (size_t rule = 0; rule < config_.rules.size(); ++rule) keys.push_back(identities->key(rule));
    return keys;
  }

  void add_mark(const std::string& rule, const binlog::TableName& table) {
    stored.marks.add({.rule = rule, .table = table, .key_columns = {"id"}, .keys = {"7"}});
  }

  std::vector<std::string> owners_of_marks() const {
    std::vector<std::string> owners;
    for (const MarkGroup& group : stored.marks.groups()) owners.push_back(group.ambiguous ? "ambiguous" : group.rule);
    return owners;
  }

  Checkpoint stored;
  std::optional<Identities> identities;

 private:
  Config config_;
};

TEST_F(Twins, KeepTheirKeysThroughAnyOrderAndAnAbsence) {
  EXPECT_THAT(start(twin(1) + twin(2)), ElementsAre(kFirst, kSecond));
  EXPECT_THAT(start(twin(3) + twin(2) + twin(1)), ElementsAre(kThird, kSecond, kFirst));
  EXPECT_THAT(start(twin(2)), ElementsAre(kSecond));
  EXPECT_THAT(start(twin(1) + twin(2) + twin(3)), ElementsAre(kFirst, kSecond, kThird));
}

TEST_F(Twins, AreKnownByTheirNamesWhenBothAreEdited) {
  start(twin(1, "orders", "name = 'a'") + twin(2, "orders", "name = 'b'"));
  EXPECT_THAT(start(twin(3, "orders", "name = 'b'") + twin(4, "orders", "name = 'a'")), ElementsAre(kSecond, kFirst));
}

TEST_F(Twins, OnlyAYoungerOneOnTheSameTableHasOtherIds) {
  start(twin(1));
  start(twin(2) + twin(1) + twin(1, "refunds"));
  EXPECT_EQ(identities->salts(0, kOrders).twin, kSecond);
  EXPECT_EQ(identities->salts(1, kOrders).twin, "");
  EXPECT_EQ(identities->salts(2, {"shop", "refunds"}).twin, "");
}

TEST_F(Twins, MarksOfFormatOneGoToTheOnlyRuleThatFits) {
  add_mark(kFirst, kOrders);
  add_mark(kFirst, {"shop", "refunds"});
  start(twin(1) + twin(2) + twin(1, "refunds"));
  EXPECT_THAT(owners_of_marks(), ElementsAre("ambiguous", kThird));
}

TEST_F(Twins, TheMarksOfOneThatFiresOtherwiseBecomeAmbiguous) {
  start(twin(1) + twin(2));
  add_mark(kFirst, kOrders);
  add_mark(kSecond, kOrders);
  start(twin(3) + twin(1));
  EXPECT_THAT(owners_of_marks(), ElementsAre(kFirst, "ambiguous"));
}

}  // namespace
}  // namespace connector
