#include "tests/soak/rig.h"

#include <fmt/core.h>
#include <sys/mount.h>

#include <algorithm>
#include <sstream>
#include <thread>

namespace soak {
namespace {

using namespace support;

constexpr auto kLongestRecovery = 3min;

constexpr const char* kChangesStruck = "faults during a snapshot of [[changes]]";
constexpr const char* kEventStruck = "faults during an event's snapshot";
constexpr const char* kKeysMoved = "keys moved during an event's snapshot";
constexpr const char* kMarksAudited = "marked rows at the last audit";

Connector connector_for(Database& database, const Sink& sink, const ProxiedRegistry* registry,
                        const std::string& name) {
  const std::string registry_key =
      registry == nullptr ? "" : fmt::format("\nregistry = '{}'", registry->server.url(registry->proxy.port()));
  return Connector({.source = mysql_url(database.to_primary().port()),
                    .rules = rules(name),
                    .source_keys = fmt::format("readers = ['{}']", mysql_url(database.to_replica().port())),
                    .sink = sink.url(),
                    .sink_keys = fmt::format("dead_letter = '{}.dead'{}", name, registry_key),
                    .name = name});
}

bool says_active(Connector& connector) {
  const std::string log = connector.log();
  const size_t streaming = log.rfind("streaming from");
  return streaming != std::string::npos && log.find("standing by", streaming) == std::string::npos;
}

}  // namespace

void terminate(std::initializer_list<Connector*> connectors) {
  // Until it has logged something, it may not be handling signals yet.
  for (Connector* connector : connectors) connector->wait_for_log("\n");
  for (Connector* connector : connectors) connector->process().signal(SIGTERM);
  for (Connector* connector : connectors) {
    const int code = connector->process().wait().exit_code;
    if (code != 0) throw std::runtime_error(fmt::format("SIGTERM has ended a connector with {}", code));
  }
}

Rig::Rig(const Options& options)
    : disk_(options.disk),
      sink_(make_sink(options.sink, name_, disk_, options.is_short)),
      registry_(options.has_registry() ? std::make_unique<ProxiedRegistry>() : nullptr),
      connectors_{connector_for(database_, *sink_, registry_.get(), name_),
                  connector_for(database_, *sink_, registry_.get(), name_)} {
  coverage_ = {{kChangesStruck, 0}, {kEventStruck, 0}, {kKeysMoved, 0}, {kMarksAudited, 0}};
  database_.workload().oversized = options.sink != "file";
  if (database_.workload().oversized) coverage_[kOversized] = 0;
  free_disk();
  for (Connector& connector : connectors_) {
    std::filesystem::create_directory_symlink(disk_, std::filesystem::path(connector.file()).replace_filename("state"));
  }
  connectors_[0].launch().wait_until("it to stream", [&] { return says_active(connectors_[0]); }, kLongestRecovery);
  connectors_[1].launch();
  database_.start_writers(options.seed);
  sink_->await_topic();
  consumer_.emplace(*sink_, database_, registry_ ? &registry_->server : nullptr);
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
      if (occurrences(connector.log(), Accounts::kSecret) > 0) throw std::runtime_error("a secret has leaked to a log");
      if (connector.process().running()) continue;
      throw std::runtime_error(fmt::format("a connector has exited with {}", connector.process().wait().exit_code));
    }
    is_scanning();
    return condition();
  });
}

void Rig::await_flow() {
  const int64_t token = database_.last_token();
  if (!await([&] { return consumer_->highest_token() > token; })) throw std::runtime_error("messages no longer flow");
}

bool Rig::is_scanning() {
  const Scanned scanned = newest();
  const size_t moved = database_.workload().guests_moved;
  std::string log = active().log();
  // The other instance may have finished a scan that this one began before it lost the lease.
  if (const size_t lost = log.rfind("standing by"); lost != std::string::npos) log.erase(0, lost);
  const size_t start = log.rfind("scanning " + scanned.table());
  const bool scanning = start != std::string::npos && says_active(active()) &&
                        log.find("scanned " + scanned.table(), start) == std::string::npos;
  const auto before = std::exchange(moved_when_last_scanning_, std::nullopt);
  if (!scanning || !scanned.is_event()) return scanning;
  coverage_[kKeysMoved] += moved - before.value_or(moved);
  moved_when_last_scanning_ = moved;
  return true;
}

void Rig::await_scan_end() {
  await_flow();
  if (await([&] { return !is_scanning(); })) return;
  const std::string log = active().log();
  throw std::runtime_error("a snapshot does not end:\n" + log.substr(log.rfind("scanning " + newest().table()), 4000));
}

void Rig::await_stored_scan() {
  await_scan_end();
  await_flow();
  await_flow();
}

void Rig::add_snapshot() {
  await_scan_end();
  const Scanned scanned{newest().round + 1};
  scanned.create(database_.primary());
  // The second batch shows that the first is stored, so the stream will not bring the table's rows.
  await_flow();
  await_flow();
  terminate({&connectors_[0], &connectors_[1]});
  for (Connector& connector : connectors_) connector.config.rules += scanned.rule(name_, registry_ != nullptr);
  // All that is written to the table from now on lies after the stored offset.
  database_.workload().rounds = scanned.round;
  for (Connector& connector : connectors_) connector.launch();
  if (!await([&] { return occurrences(active().log(), "scanning " + scanned.table()) > 0; }))
    throw std::runtime_error("the snapshot of " + scanned.table() + " does not begin");
  const size_t moved = coverage_[kKeysMoved];
  if (scanned.is_event()) await([&] { return coverage_[kKeysMoved] > moved || !is_scanning(); });
}

std::string Rig::run_backfill(const Strings& flags) {
  // With a config file of its own, since a connector that is starting must not find its file half written.
  const Outcome outcome = Connector(active().config).command("backfill", flags);
  if (outcome.exit_code != 0) throw std::runtime_error("`backfill` has failed: " + outcome.log);
  return outcome.out;
}

void Rig::backfill() {
  await_backfill();
  const std::string said = run_backfill({"--table", Accounts::kTable});
  std::string id;
  std::istringstream(said) >> id >> id;  // "backfill ID is requested"
  backfills_.push_back(id);
}

void Rig::await_backfill() {
  if (!backfills_.empty()) run_backfill({"--id", backfills_.back(), "--wait"});
}

bool Rig::count_strike() {
  if (!is_scanning()) return false;
  ++coverage_[newest().is_event() ? kEventStruck : kChangesStruck];
  return true;
}

void Rig::audit_marks() {
  for (Connector& connector : connectors_) connector.process().signal(SIGSTOP);
  const std::vector<int64_t> marked = marked_keys(database_.primary());
  coverage_[kMarksAudited] = marked.size();
  // One finding is enough, and each costs a long wait.
  if (early_marks_.empty()) {
    within(kPatience, [&] {
      consumer_->require_running();
      return (early_marks_ = consumer_->unconsumed(marked)).empty();
    });
  }
  for (Connector& connector : connectors_) connector.process().signal(SIGCONT);
}

Strings Rig::other_topics() {
  Strings topics{name_ + ".dead"};
  for (Scanned each{0}; each.round <= newest().round; ++each.round) {
    if (!each.is_event()) topics.push_back(name_ + '.' + each.table());
  }
  return topics;
}

std::vector<std::string> Rig::finish() {
  await_scan_end();
  await_backfill();
  database_.stop_writers();
  // If marks or resends never come, the checker names them.
  await([&] { return is_settled(database_.primary()); });
  // One more start shows that the stored offset brings nothing again.
  terminate({&connectors_[0], &connectors_[1]});
  connectors_[0].catch_up();
  Truth truth = read_truth(database_.primary(), newest().round, coverage_);
  truth.replacements = tables_.replacements();
  truth.backfills[0] = static_cast<int>(backfills_.size());
  truth.customers.insert(database_.lost_customers().begin(), database_.lost_customers().end());
  std::vector<int64_t> keys(truth.sendable.size());
  std::ranges::transform(truth.sendable, keys.begin(), &Write::key);
  within(kPatience, [&] { return consumer_->unconsumed(keys).empty(); });
  // For the last messages, and for those that must not arrive.
  for (size_t seen = 0; std::exchange(seen, consumer_->arrivals()) != consumer_->arrivals();)
    std::this_thread::sleep_for(500ms);

  const Received received = consumer_->finish(other_topics());
  coverage_["rows scanned for [[changes]]"] = std::ranges::count(received.changes, 'r', &Change::op);
  coverage_["masked changes"] = std::ranges::count(received.changes, 0, &Change::table);
  coverage_["rows backfilled"] = std::ranges::count_if(
      received.changes, [](const Change& change) { return change.table == 0 && change.op == 'r'; });
  coverage_["renames of columns"] = database_.workload().column_renames;
  coverage_["rows announced"] = received.announcements.size();
  coverage_["rows included from the source"] = received.inclusions.size();
  coverage_["resends"] = received.resends.size();
  const Verdict verdict = check(truth, received, sink_->repeats());
  const Strings violations = verdict.violations + consumer_->early() + early_marks_ + check_coverage(coverage_);
  for (const auto& [feature, count] : coverage_) fmt::print("{:7}  {}\n", count, feature);
  fmt::print("{} committed writes, {} repeats, {} lookups on arrival, {} violations\n",
             truth.sendable.size() + truth.ledger_writes.size(), verdict.repeats, consumer_->lookups(),
             violations.size());
  return violations;
}

}  // namespace soak
