#include "tests/soak/rig.h"

#include <fmt/core.h>
#include <sys/mount.h>

#include <thread>

namespace soak {
namespace {

using namespace support;

constexpr auto kLongestRecovery = 3min;

Connector connector_for(Database& database, const Sink& sink, const std::string& name) {
  return Connector({.source = mysql_url(database.to_primary().port()),
                    .rules = rule(name),
                    .source_keys = fmt::format("readers = ['{}']", mysql_url(database.to_replica().port())),
                    .sink = sink.url(),
                    .name = name});
}

bool says_active(Connector& connector) {
  const std::string log = connector.log();
  const size_t streaming = log.rfind("streaming from");
  return streaming != std::string::npos && log.find("standing by", streaming) == std::string::npos;
}

}  // namespace

Rig::Rig(const Options& options)
    : disk_(options.disk),
      sink_(make_sink(options.sink, name_, disk_, options.is_short)),
      connectors_{connector_for(database_, *sink_, name_), connector_for(database_, *sink_, name_)} {
  free_disk();
  for (Connector& connector : connectors_) {
    std::filesystem::create_directory_symlink(disk_, std::filesystem::path(connector.file()).replace_filename("state"));
  }
  connectors_[0].launch().wait_until("it to stream", [&] { return says_active(connectors_[0]); }, kLongestRecovery);
  connectors_[1].launch();
  database_.start_writers(options.seed);
  sink_->await_topic();
  consumer_.emplace(*sink_, database_);
  await_flow();
}

size_t Rig::active_index() { return says_active(connectors_[0]) ? 0 : 1; }

void Rig::leave_room(size_t bytes) {
  // A tmpfs cannot be made smaller than what it holds, and that may have just grown.
  eventually("the disk to change its size", [&] {
    const auto space = std::filesystem::space(disk_);
    const std::string size = fmt::format("size={}", space.capacity - space.free + bytes);
    return mount(nullptr, disk_.c_str(), nullptr, MS_REMOUNT, size.c_str()) == 0;
  });
}

bool Rig::await(const std::function<bool()>& condition) {
  return within(kLongestRecovery, [&] {
    database_.require_writers();
    consumer_->require_running();
    for (Connector& connector : connectors_) {
      if (connector.process().running()) continue;
      throw std::runtime_error(fmt::format("a connector has exited with {}", connector.process().wait().exit_code));
    }
    return condition();
  });
}

void Rig::await_flow() {
  const int64_t token = database_.last_token();
  if (!await([&] { return consumer_->highest_token() > token; })) throw std::runtime_error("messages no longer flow");
}

std::vector<std::string> Rig::finish() {
  await_flow();
  const std::vector<Write> committed = database_.finish();
  // If they never come, the checker names them.
  await([&] { return consumer_->distinct() >= committed.size(); });
  // One more start shows that the stored offset brings nothing again.
  for (Connector& connector : connectors_) connector.process().stop();
  connectors_[0].catch_up();
  std::this_thread::sleep_for(500ms);  // for what must not arrive
  const Verdict verdict = consumer_->finish(committed);
  fmt::print("{} committed writes, {} repeats, {} lookups on arrival, {} violations\n", committed.size(),
             verdict.repeats, consumer_->lookups(), verdict.violations.size());
  return verdict.violations;
}

}  // namespace soak
