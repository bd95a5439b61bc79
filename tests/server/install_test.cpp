// What users get: the package, an installation from source, and the files for monitoring.

#include <filesystem>
#include <regex>
#include <set>

#include "tests/server/common.h"
#include "tests/support/port.h"

namespace support {
namespace {

// Enough for a build that ccache serves, and within ctest's limit.
constexpr auto kBuildTime = 280s;

std::string run_script(const Strings& command) {
  const Outcome outcome = Process(command).wait(kBuildTime);
  if (outcome.exit_code != 0) throw std::runtime_error(command.front() + " failed:\n" + outcome.out + outcome.log);
  return outcome.out.substr(0, outcome.out.find('\n'));
}

void expect_to_send_an_order(const std::string& program) {
  Shop shop(shared_mysql());
  const Connector files({.source = shop.server().url(), .rules = shop.order_created(), .sink = shared_kafka().url()});
  Process process({"env", "--ignore-environment", "--chdir=/", program, "run", files.write_config()});
  process.wait_for_log("streaming from");
  shop.place(42);
  EXPECT_THAT(values(shared_kafka().wait_for(shop.topic(), 1)), ElementsAre(R"({"orderId":42})"));
  EXPECT_EQ(process.stop(), 0);
  EXPECT_THAT(run_tool({"readelf", "--dynamic", program}), Not(testing::ContainsRegex("RPATH|RUNPATH")));
}

void expect_a_sound_unit(const TempDir& root) {
  const std::string unit = root / "aftercommit@orders.service";
  // systemd looks for a bare name only where packages put programs.
  write_file(unit, std::regex_replace(read_file(root / "usr/lib/systemd/system/aftercommit@.service"),
                                      std::regex("ExecStart="), "$&" + (root / "usr/bin/")));
  const Outcome verified = Process({"systemd-analyze", "verify", unit}).wait();
  EXPECT_EQ(verified.exit_code, 0) << verified.log;
  EXPECT_THAT(verified.log, Not(HasSubstr("aftercommit@")));  // a wrong line is only a warning
  const Outcome rated = Process({"systemd-analyze", "security", "--offline=true", "--threshold=20", unit}).wait();
  EXPECT_EQ(rated.exit_code, 0) << rated.out << rated.log;
}

TEST(Install, ThePackageSendsAnOrderToKafka) {
  const TempDir root;
  const std::string package = run_script({project_file("scripts/package"), root.path()});
  const std::string depends = run_tool({"dpkg-deb", "--field", package, "Depends"});
  for (const char* name : {"ca-certificates", "tzdata", "libssl", "librabbitmq"}) EXPECT_THAT(depends, HasSubstr(name));

  run_tool({"dpkg-deb", "--extract", package, root.path()});
  const std::string program = root / "usr/bin/aftercommit";
  EXPECT_THAT(run_tool({"file", program}), HasSubstr(", stripped"));
  EXPECT_EQ(read_file(root / "usr/share/doc/aftercommit/docs/install.md"), read_file(project_file("docs/install.md")));
  const auto notice = [&](const std::string& name) {
    return read_file(root / ("usr/share/doc/aftercommit/notices/" + name + ".txt"));
  };
  EXPECT_THAT(notice("libmysqlclient"), HasSubstr("Universal FOSS Exception"));
  for (const char* name :
       {"librdkafka", "libboost1.74", "libcli11", "nlohmann-json3", "libfmt", "libspdlog", "libtomlplusplus"})
    EXPECT_THAT(notice(name), HasSubstr("Copyright")) << name;
  EXPECT_THAT(read_file(root / "usr/lib/systemd/system/aftercommit@.service"), HasSubstr("\nExecReload="));
  expect_a_sound_unit(root);
  expect_to_send_an_order(program);
}

// It builds the last commit, not the working tree.
TEST(Install, ACloneBuildsInstallsAndSendsAnOrderToKafka) {
  const TempDir dir;
  run_tool({"git", "clone", "--quiet", "--depth=1", "file://" + project_file(""), dir / "clone"});
  run_script({dir / "clone/scripts/build"});
  run_tool({"cmake", "--install", dir / "clone/build", "--prefix", dir / "prefix"});
  std::filesystem::remove_all(dir / "clone");
  expect_to_send_an_order(dir / "prefix/bin/aftercommit");
}

// The first group of each match.
std::set<std::string> matches(const std::string& text, const char* pattern) {
  const std::regex compiled(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), compiled, 1), {}};
}

TEST(Monitoring, TheAlertsAndTheDashboardUseOnlyRealMetricsAndLabels) {
  Shop shop(shared_gtid_mysql());
  const std::string address = fmt::format("127.0.0.1:{}", free_port());
  Config config = orders_to_file(shop);
  config.rules += fmt::format("[http]\nlisten = \"{}\"\n", address);
  Connector connector(config);
  connector.start();
  shop.place(1);
  std::string metrics;
  eventually("the order to be counted", [&] {
    metrics = run_tool({"curl", "--silent", "--fail", "--noproxy", "*", "http://" + address + "/metrics"});
    return !matches(metrics, R"((messages_total\{.*\} 1\n))").empty();
  });

  const std::string used = read_file(project_file("docker/monitoring/alerts.yml")) +
                           read_file(project_file("docker/monitoring/dashboard.json"));
  const auto names = matches(used, R"((aftercommit_\w+))");
  EXPECT_GE(names.size(), 10);
  EXPECT_THAT(names, testing::IsSubsetOf(matches(metrics, R"(\n(\w+)\{)")));

  std::set<std::string> labels = matches(used, R"(\{\{(?: \$labels\.)?(\w+))");
  for (const auto& list : matches(used, R"((?:by|on) \(([\w, ]+)\))")) labels.merge(matches(list, R"((\w+))"));
  EXPECT_THAT(labels, testing::Contains("server"));
  EXPECT_THAT(labels, testing::IsSubsetOf(matches(metrics, R"x([{,](\w+)=")x")));
}

}  // namespace
}  // namespace support
