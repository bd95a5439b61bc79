#include "connector/setup/rule_in_words.h"

#include "tests/unit/config_file.h"

namespace connector {
namespace {

TEST(RuleInWords, NamesOnlyTheChangesThatAreSent) {
  const auto words = [](const char* keys) {
    const Config config = load_text(kConfigHead + "[[changes]]\ntables = 'd.t'\nsnapshot = false\n" + keys);
    return rule_in_words(config.rules.at(0), {binlog::TableName{"d", "t"}});
  };
  EXPECT_EQ(words(""), "[[changes]] sends every insert, update and delete, for d.t");
  EXPECT_EQ(words("on = 'insert'"), "[[changes]] sends every insert, for d.t");
  EXPECT_EQ(words("on = ['delete', 'update']\nname = 'edits'"), "edits sends every update and delete, for d.t");
}

}  // namespace
}  // namespace connector
