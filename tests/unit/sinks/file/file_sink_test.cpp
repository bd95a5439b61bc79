#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>

#include "sinks/driver.h"
#include "sinks/file/stdout_sink.h"
#include "sinks/record.h"
#include "tests/sink_calls.h"

namespace sinks {
namespace {

namespace fs = std::filesystem;
using namespace sink_calls;
using testing::HasSubstr;
using testing::ThrowsMessage;

Batch message(std::string_view id) {
  Batch batch;
  batch.add({.id = id, .topic = "t"});
  return batch;
}

std::string line(const std::string& id) {
  return R"({"topic":"t","key":null,"headers":{"id":")" + id + "\"},\"value\":null}\n";
}

std::string text_of(const std::optional<State>& stored) {
  return stored ? stored->head + "+" + *stored->attachment : "none";
}

std::string read(const fs::path& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
void write(const fs::path& path, std::string_view text) { std::ofstream(path) << text; }

class FileSinkTest : public testing::Test {
 protected:
  FileSinkTest() { fs::create_directories(dir); }
  ~FileSinkTest() override { fs::remove_all(dir); }

  std::unique_ptr<Sink> open(std::string name = "orders") const {
    return make_sink({.driver = &kFile, .name = std::move(name), .address = file});
  }

  // One run: message N is committed with the checkpoint N.
  void publish(std::initializer_list<std::string> ids) const {
    const auto sink = open();
    take_over(*sink);
    for (const auto& id : ids) commit(*sink, message(id), checkpoint(id, "tables " + id));
  }

  std::string restart() const { return text_of(take_over(*open())); }
  void expect_fault(const std::string& cause) const {
    const std::string before = read(file);
    EXPECT_THAT([&] { restart(); }, ThrowsMessage<base::Fault>(HasSubstr(cause)));
    EXPECT_THAT([&] { open()->peek({}); }, ThrowsMessage<base::Fault>(HasSubstr(cause)));
    EXPECT_EQ(read(file), before);
  }

  const fs::path dir = fs::temp_directory_path() / ("aftercommit-sink-" + std::to_string(getpid()));
  const fs::path file = dir / "out.jsonl";
  const fs::path store = dir / "out.jsonl.checkpoint";
};

TEST_F(FileSinkTest, GoesOnFromItsCheckpoint) {
  EXPECT_EQ(text_of(open()->peek({})), "none");
  EXPECT_TRUE(fs::is_empty(dir));
  EXPECT_EQ(restart(), "none");
  publish({"1", "2"});
  publish({"3"});
  EXPECT_EQ(restart(), "3+tables 3");
  EXPECT_EQ(read(file), line("1") + line("2") + line("3"));
}

TEST_F(FileSinkTest, CutsOffWhatWasNotCommitted) {
  publish({"1"});
  write(file, line("1") + line("2") + R"({"top)");
  EXPECT_EQ(text_of(open()->peek({})), "1+tables 1");
  EXPECT_NE(read(file), line("1"));
  EXPECT_EQ(restart(), "1+tables 1");
  EXPECT_EQ(read(file), line("1"));
}

TEST_F(FileSinkTest, ACrashInTheFirstCommitKeepsWhatTheFileHeldBefore) {
  write(file, "notes");
  publish({"1"});
  EXPECT_EQ(read(file), "notes\n" + line("1"));
  fs::remove(store / "head-0");
  EXPECT_EQ(restart(), "none");
  EXPECT_EQ(read(file), "notes");
}

TEST_F(FileSinkTest, AHeadThatIsTornAnywhereFallsBackToTheOneBefore) {
  publish({"1", "2"});
  const std::string head = read(store / "head-1");
  for (size_t i = 0; i < head.size(); ++i) {
    write(file, line("1") + line("2"));
    write(store / "head-1", head.substr(0, i) + (i % 2 == 0 ? "" : std::string(head.size() - i, '\0')));
    ASSERT_EQ(restart(), "1+tables 1") << i;
    ASSERT_EQ(read(file), line("1"));
  }
  publish({"2"});
  EXPECT_EQ(restart(), "2+tables 2");
}

TEST_F(FileSinkTest, WritesAnAttachmentOnlyWhenItChanges) {
  publish({"1"});
  const auto sink = open();
  const State stored = take_over(*sink).value();
  commit(*sink, {}, {"2", stored.attachment});
  EXPECT_FALSE(fs::exists(store / "attachment-0"));
  EXPECT_EQ(text_of(sink->peek({})), "2+tables 1");
}

TEST_F(FileSinkTest, DamageToBothHeadsIsAFault) {
  publish({"1", "2"});
  write(store / "head-0", "");
  write(store / "head-1", "aftercommit 3 4\nabc");
  expect_fault("is damaged");
}

TEST_F(FileSinkTest, ADamagedAttachmentIsAFault) {
  publish({"1"});
  write(store / "attachment-1", "tables 9");
  expect_fault("is damaged");
}

TEST_F(FileSinkTest, ACheckpointFromANewerReleaseIsAFault) {
  publish({"1"});
  write(store / "head-0", "aftercommit 4 " + std::to_string(checksum("2 x\n")) + "\n2 x\n");
  expect_fault("newer release");
}

TEST_F(FileSinkTest, AShorterOrAnotherFileIsAFault) {
  publish({"1", "2"});
  write(file, line("1"));
  expect_fault("is shorter than its checkpoint records");
  write(file, line("7") + line("8") + line("9"));
  expect_fault("is not the file that its checkpoint records");
  fs::remove(file);
  expect_fault("is shorter than its checkpoint records");
}

TEST_F(FileSinkTest, MessagesWithoutTheirCheckpointAreAFault) {
  write(file, "notes\n");
  publish({"1"});
  fs::remove_all(store);
  expect_fault("is lost");
}

TEST_F(FileSinkTest, WithoutBothTheFileAndItsCheckpointItIsANewDestination) {
  publish({"1"});
  fs::remove_all(store);
  fs::remove(file);
  EXPECT_EQ(restart(), "none");
  EXPECT_EQ(restart(), "none");
}

TEST_F(FileSinkTest, AnErrorOfTheDiskIsAnOutageOnlyOnceItHasStored) {
  const auto sink = open();
  take_over(*sink);
  commit(*sink, message("1"), checkpoint("1"));
  fs::create_directory(store / "draft");
  EXPECT_THROW(commit(*sink, message("2"), checkpoint("2")), base::Outage);
  fs::remove(store / "draft");
  EXPECT_EQ(text_of(take_over(*sink)), "1+tables");

  const auto first = make_sink({.driver = &kFile, .name = "orders", .address = dir / "other"});
  take_over(*first);
  fs::create_directory(dir / "other.checkpoint" / "draft");
  EXPECT_THROW(commit(*first, {}, checkpoint("1")), base::Fault);
}

TEST_F(FileSinkTest, AnotherNamesFileIsAFault) {
  publish({"1"});
  EXPECT_THAT([&] { take_over(*open("stock")); }, ThrowsMessage<base::Fault>(HasSubstr("another name")));
}

TEST_F(FileSinkTest, NoticesAFileThatIsMovedAway) {
  const auto sink = open();
  take_over(*sink);
  commit(*sink, message("1"), checkpoint("1"));
  fs::rename(file, dir / "rotated");
  EXPECT_THROW(commit(*sink, message("2"), checkpoint("2")), base::Outage);
  EXPECT_THROW(take_over(*sink), base::Fault);
  EXPECT_EQ(read(dir / "rotated"), line("1"));
}

TEST_F(FileSinkTest, AStandbyWaitsForTheHolder) {
  auto holder = open();
  take_over(*holder);
  const auto standby = open();
  const auto taken = take_over(*standby, [&](const Waiting& waiting) {
    EXPECT_TRUE(waiting.standby);
    EXPECT_THAT(waiting.reason, HasSubstr("another instance"));
    commit(*holder, message("1"), checkpoint("1"));
    holder.reset();
  });
  EXPECT_EQ(text_of(taken), "1+tables");

  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(open()->acquire(stop.get_token(), {}), base::Outage);
}

TEST_F(FileSinkTest, SendAppendsUnlessTheFileHasACheckpoint) {
  deliver(*open(), message("1"));
  deliver(*open(), message("2"));
  EXPECT_EQ(read(file), line("1") + line("2"));
  fs::remove(file);
  publish({"3"});
  EXPECT_THROW(deliver(*open(), message("4")), base::Fault);
  EXPECT_EQ(read(file), line("3"));
}

class StdoutSinkTest : public FileSinkTest {
 protected:
  StdoutSinkTest() { EXPECT_EQ(pipe(ends.data()), 0); }
  ~StdoutSinkTest() override {
    for (const int end : ends) close(end);
  }

  std::array<int, 2> ends{};
};

TEST_F(StdoutSinkTest, KeepsItsCheckpointInTheStateDirectoryOrInMemory) {
  for (const fs::path& state_dir : {dir / "state", fs::path()}) {
    const Options options{.name = "orders", .state_dir = state_dir};
    StdoutSink sink(options, ends[1]);
    EXPECT_EQ(text_of(take_over(sink)), "none");
    commit(sink, message("1"), checkpoint("1"));
    std::string printed(200, '\0');
    printed.resize(::read(ends[0], printed.data(), printed.size()));
    EXPECT_EQ(printed, line("1"));
    EXPECT_EQ(text_of(take_over(sink)), "1+tables");
    EXPECT_EQ(text_of(StdoutSink(options, ends[1]).peek({})), state_dir.empty() ? "none" : "1+tables");
  }
}

TEST_F(StdoutSinkTest, ABlockedPipeIsReportedAndHonoursAStop) {
  StdoutSink sink({}, ends[1]);
  const std::stop_source stop;
  const auto waiting = [&](const Waiting&) { stop.request_stop(); };
  EXPECT_THROW(commit(sink, message(std::string(2'000'000, 'x')), checkpoint("1"), waiting, stop.get_token()),
               base::Outage);
  EXPECT_EQ(text_of(sink.peek({})), "none");
}

TEST_F(StdoutSinkTest, AClosedPipeIsAFaultAndAFullDiskAnOutage) {
  close(ends[0]);
  ends[0] = ::open("/dev/full", O_WRONLY);
  EXPECT_THROW(StdoutSink({}, ends[1]).send(message("1"), {}, {}), base::Fault);
  EXPECT_THROW(StdoutSink({}, ends[0]).send(message("1"), {}, {}), base::Outage);
}

}  // namespace
}  // namespace sinks
