#include "binlog/wire/log_parser.h"

#include <gmock/gmock.h>

#include <random>

#include "binlog/stream/group.h"

namespace binlog {
namespace {

using testing::ElementsAre;

std::string bytes_of(uint64_t number, size_t width) { return {reinterpret_cast<const char*>(&number), width}; }

// Writes events without checksums, one after another.
class Log {
 public:
  explicit Log(uint64_t start) : end_(start) {
    events.push_back(event(EventType::rotate, bytes_of(start, 8) + "binlog.000007", 0));
  }

  static std::string event(EventType type, const std::string& body, uint64_t end) {
    return bytes_of(1, 4) + static_cast<char>(type) + bytes_of(9, 4) + bytes_of(kEventHeaderSize + body.size(), 4) +
           bytes_of(end, 4) + bytes_of(0, 2) + body;
  }
  static std::string query_body(const std::string& sql) { return bytes_of(5, 4) + std::string(10, '\0') + sql; }

  Log& add(EventType type, const std::string& body) {
    events.push_back(event(type, body, end_ += kEventHeaderSize + body.size()));
    return *this;
  }
  Log& start(uint64_t number) {
    return add(EventType::gtid, std::string(17, 'u') + bytes_of(number, 8) + std::string(17, '\0'));
  }
  Log& query(const std::string& sql) { return add(EventType::query, query_body(sql)); }

  std::vector<std::string> events;

 private:
  uint64_t end_;
};

std::vector<std::pair<Ending, uint64_t>> endings(const std::vector<std::string>& events) {
  std::vector<std::pair<Ending, uint64_t>> found;
  LogParser parser;
  for (const std::string& event : events) {
    // On the heap and of its exact size, so that a sanitizer sees any read beyond it.
    const std::vector<char> exact(event.begin(), event.end());
    parser.push({exact.data(), exact.size()});
    while (const LogEntry* entry = parser.next()) {
      if (entry->role == Role::statement) parse_query_settings(entry->query.settings);
      if (entry->ending != Ending::none)
        found.emplace_back(entry->ending, parser.commit().gtid.value_or(Gtid()).number);
    }
  }
  return found;
}

Log every_kind_of_group() {
  const std::string uncompressed = std::string("\2\3\xfc\xff", 4) + std::string(2, '\0');
  Log log(4);
  log.start(1).query("CREATE TABLE t (i INT)");
  log.start(2).query("BEGIN").query("SAVEPOINT `a`").query("ROLLBACK TO `a`").query("ROLLBACK");
  log.start(3)
      .query("XA START X'61',X'',1")
      .query("XA END X'61',X'',1")
      .add(EventType::xa_prepare, std::string(13, '\0'));
  log.start(4).query("XA COMMIT X'61',X'',1");
  log.start(5).add(EventType::transaction_payload, uncompressed +
                                                       Log::event(EventType::query, Log::query_body("BEGIN"), 0) +
                                                       Log::event(EventType::xid, bytes_of(1, 8), 0));
  return log;
}

TEST(LogParser, TellsHowEachKindOfGroupEnds) {
  using enum Ending;
  EXPECT_THAT(endings(every_kind_of_group().events),
              ElementsAre(std::pair(commit, 1U), std::pair(rollback, 2U), std::pair(xa_prepare, 3U),
                          std::pair(xa_commit, 4U), std::pair(commit, 5U)));
}

TEST(LogParser, CountsOffsetsBeyondFourGibibytes) {
  constexpr uint64_t kStart = (uint64_t{1} << 32) - 70;
  Log log(kStart);
  log.start(1).query("DROP TABLE t");
  LogParser parser;
  for (const std::string& event : log.events) {
    for (parser.push(event); parser.next() != nullptr;) continue;
  }
  EXPECT_EQ(parser.commit().start.offset, kStart);
  EXPECT_EQ(parser.commit().end_offset, kStart + log.events[1].size() + log.events[2].size());
}

TEST(LogParser, StopsAtAnEventThatItDoesNotKnow) {
  EXPECT_THROW(endings(Log(4).start(1).query("BEGIN").add(static_cast<EventType>(99), "").events), base::Fault);
}

TEST(LogParser, DamagedEventsAreReadOrRefusedAndNothingWorse) {
  std::mt19937 random(11);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::vector<std::string> events = every_kind_of_group().events;
    std::string& event = events[random() % events.size()];
    if (round % 2 == 0) {
      event[random() % event.size()] = static_cast<char>(random());
    } else {
      event.resize(kEventHeaderSize + random() % (event.size() - kEventHeaderSize));
      event.replace(9, 4, bytes_of(event.size(), 4));
    }
    try {
      endings(events);
    } catch (const base::Fault&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(LogParser, CountsPositionsFromSizesWhereMariaDbGivesNone) {
  const auto group = [](uint64_t number) { return bytes_of(number, 8) + bytes_of(3, 4) + std::string(7, '\0'); };
  Log log(4);
  for (const uint64_t number : {1, 2}) {
    log.add(EventType::domain_gtid, group(number)).add(EventType::annotate_rows, "INSERT");
    log.add(EventType::write_rows_v1, "rows").add(EventType::xid, bytes_of(number, 8));
  }
  const auto places = [](const std::vector<std::string>& events) {
    std::vector<std::string> found;
    LogParser parser;
    for (const std::string& event : events) {
      parser.push(event);
      const LogEntry& entry = *parser.next();
      if (entry.role == Role::rows) found.push_back(std::to_string(entry.offset));
      if (entry.ending != Ending::none) found.push_back(parser.commit().description() + " to " + parser.here().text());
    }
    return found;
  };
  const auto expected = ElementsAre("67", "3-9-1 at binlog.000007:4 to binlog.000007:117", "180",
                                    "3-9-2 at binlog.000007:117 to binlog.000007:230");
  EXPECT_THAT(places(log.events), expected);
  constexpr size_t kEndPlace = 13;
  for (std::string& event : log.events) event.replace(kEndPlace, 4, bytes_of(0, 4));
  EXPECT_THAT(places(log.events), expected);
}

TEST(DomainGtids, MeanAllUpToTheirNumberAndReadBackAsWritten) {
  const GtidSet position = GtidSet::parse("0-1-42, 7-2-5").value();
  EXPECT_EQ(position.text(), "0-1-42,7-2-5");
  EXPECT_TRUE(position.contains(Gtid::parse("0-1-41").value()));
  EXPECT_FALSE(position.contains(Gtid::parse("0-2-5").value()));
  const GtidSet later = position.minus(GtidSet::parse("0-1-40").value());
  EXPECT_EQ(later.text(), "0-1-41..42,7-2-5");
  EXPECT_EQ(GtidSet::parse(later.text()), later);
  for (const char* wrong : {"0-1-0", "0-1-", "0-1-5..4", "4294967296-1-1"})
    EXPECT_FALSE(GtidSet::parse(wrong)) << wrong;
  EXPECT_EQ(Gtid::parse("00000000-0000-0000-0000-000000000001:5").value().number, 5);
}

TEST(Group, DropsTheRowsThatARollbackToASavepointUndid) {
  Group group(testing::TempDir());
  RowLog& rows = group.transaction().rows;
  const auto table = std::make_shared<const TableDef>();
  const auto write = [&] { rows.append(table, {.type = EventType::write_rows, .body = "rows"}, 0); };
  write();
  const uint64_t one_write = rows.size();
  group.set_savepoint("`Sp`");
  write();
  group.set_savepoint("`later`");
  write();
  group.roll_back_to("\"sp\"");
  EXPECT_EQ(rows.size(), one_write);
  group.roll_back_to("`before the first write`");
  EXPECT_TRUE(rows.empty());
}

}  // namespace
}  // namespace binlog
