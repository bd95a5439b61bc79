#include "binlog/client/charset.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "tests/support/shared.h"

namespace support {
namespace {

// Each group has texts that some collation takes for equal.
const std::vector<Strings> kAlike{
    {"", " ", "  ", "\u00a0", "\u3000", "\t", std::string(1, '\0'), "\u200b", "\u0301", "-", "?"},
    {"a", "A", "á", "ä", "Ä", "ae", "æ", "aa", "å", "a\u0301", "ａ"},
    {"ss", "ß", "s", "S", "š", "SS"},
    {"ch", "Ch", "CH", "cH", "c", "č", "h", "ll", "l", "dž", "ǆ"},
    {"i", "I", "ı", "İ", "y", "ü", "ue", "v", "w", "[", "\\", "~", "`", "@"},
    {"е", "Е", "ё", "ж", "Ж", "σ", "ς", "Σ"},
    {"あ", "ア", "ｱ", "ぁ", "ー", "中", "丁", "文", "가", "เก", "กเ", "ก่", "ก"},
    {"😀", "😁", "\ufffd", "\ufdfa", "㍿", "1", "①", "€"}};

std::set<std::string> texts(unsigned seed) {
  std::mt19937 random(seed);
  const auto any = [&](const auto& list) -> const auto& { return list[random() % list.size()]; };
  std::set<std::string> all;
  for (const Strings& group : kAlike) all.insert(group.begin(), group.end());
  for (int family = 0; family < 8; ++family) {
    const Strings& first = any(kAlike);
    const Strings& second = any(kAlike);
    for (int i = 0; i < 8; ++i) all.insert(any(first) + any(second) + any(kAlike[0]));
  }
  return all;
}

std::string sort_key(const binlog::Charset& charset, std::string_view text) {
  std::string key = "before";
  charset.append_sort_key(key, text);
  return key;
}

TEST(Charset, SortKeysAreEqualWhenTheServerSaysSo) {
  binlog::Session session = shared_mysql().session();
  const auto collations =
      session.query("SELECT ID, CHARACTER_SET_NAME, COLLATION_NAME FROM information_schema.COLLATIONS").rows;
  ASSERT_GT(collations.size(), 250);
  for (const Strings& collation : collations) {
    SCOPED_TRACE(collation[2]);
    const auto charset = binlog::Charset::of_collation(std::stoul(collation[0]));
    EXPECT_EQ(std::to_string(charset.collation()), collation[0]);
    EXPECT_EQ(charset.name(), collation[1]);
    EXPECT_EQ(charset.collation_name(), collation[2]);

    const std::set<std::string> unique = texts(charset.collation());
    const Strings all(unique.begin(), unique.end());
    Strings rows;
    for (const std::string& text : all) {
      rows.push_back(fmt::format("SELECT {} n, _utf8mb4 {} given", rows.size(), binlog::quote_bytes(text)));
    }
    // For each text the first that equals it. One that the character set lacks is converted to more question marks.
    const auto firsts = session.query(fmt::format(
        "WITH given AS ({0}), held AS (SELECT DISTINCT n, CONVERT(given USING `{1}`) COLLATE `{2}` text FROM given "
        "WHERE LENGTH(given) - LENGTH(REPLACE(given, '?', '')) = (SELECT LENGTH(back) - LENGTH(REPLACE(back, '?', '')) "
        "FROM (SELECT CONVERT(CONVERT(given USING `{1}`) USING utf8mb4) back) converted)) "
        "SELECT a.n, MIN(b.n) FROM held a JOIN held b ON STRCMP(a.text, b.text) = 0 GROUP BY a.n",
        fmt::join(rows, " UNION ALL "), collation[1], collation[2]));
    ASSERT_GT(firsts.rows.size(), 20);
    std::map<size_t, size_t> expected;
    for (const Strings& row : firsts.rows) expected[std::stoul(row[0])] = std::stoul(row[1]);

    std::map<std::string, size_t> first_with_key;
    for (size_t i = 0; i < all.size(); ++i) {
      const size_t first = first_with_key.emplace(sort_key(charset, all[i]), i).first->second;
      if (expected.contains(i)) {
        EXPECT_EQ(all[first], all[expected[i]]) << "for " << testing::PrintToString(all[i]);
      } else {
        EXPECT_FALSE(expected.contains(first)) << testing::PrintToString(all[i]) << " equals a stored text";
      }
    }
  }
}

TEST(Charset, ASortKeyHasAllOfALongText) {
  for (const uint32_t id : {2, 8, 31, 45, 63, 224, 255, 278, 304}) {
    const auto charset = binlog::Charset::of_collation(id);
    std::string text;
    for (int i = 0; i < 5000; ++i) text += "ß";
    EXPECT_NE(sort_key(charset, text + "a"), sort_key(charset, text + "b")) << id;
  }
}

}  // namespace
}  // namespace support
