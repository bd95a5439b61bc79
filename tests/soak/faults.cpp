#include "tests/soak/faults.h"

#include <algorithm>
#include <thread>

namespace soak {
namespace {

using namespace support;
using Random = std::mt19937;

// Longer than the connector waits for a silent MySQL.
constexpr auto kSilence = 7s;

void moment(Random& random) { std::this_thread::sleep_for(50ms + 1ms * (random() % 300)); }

void kill(Connector& connector) {
  connector.kill();
  connector.launch();
}

void kill_in_large_transaction(Rig& rig, Random& random) {
  rig.database().write_large();
  moment(random);
  kill(rig.active());
}

void kill_active(Rig& rig, Random& random) {
  Connector& connector = rig.active();
  // The standby is held back, or it would soon send what the dead one has marked too early.
  const bool audits = random() % 4 == 0;
  if (audits) rig.standby().process().signal(SIGSTOP);
  connector.kill();
  if (audits) rig.audit_marks();
  connector.launch();
}

void restart_active(Rig& rig, Random& /*random*/) {
  Connector& connector = rig.active();
  terminate({&connector});
  connector.launch();
}

void reload(Rig& rig, Random& /*random*/) {
  for (Connector* connector : {&rig.active(), &rig.standby()}) {
    // A process that has just been launched would still die of the signal.
    connector->process().wait_until("the first line of its log", [&] { return !connector->log().empty(); });
    connector->process().signal(SIGHUP);
  }
}

void freeze(Rig& rig, const std::function<void()>& meanwhile) {
  Process& process = rig.active().process();
  process.signal(SIGSTOP);
  meanwhile();
  process.signal(SIGCONT);
}

void stall(const std::vector<Proxy*>& proxies, const std::function<void()>& meanwhile) {
  for (Proxy* proxy : proxies) proxy->stall();
  meanwhile();
  for (Proxy* proxy : proxies) proxy->resume();
}

void cut_part_way(Proxy& proxy, int64_t bytes) {
  proxy.cut_after(bytes);
  eventually("the cut", [&] { return !proxy.cut_is_pending(); }, 3min);
}

// Traffic is held back first, so that the cut meets a commit.
void cut_sink(Rig& rig, Random& random) {
  const auto proxies = rig.sink().proxies();
  stall(proxies, [&] {
    std::this_thread::sleep_for(1ms * (random() % 50));
    for (Proxy* proxy : proxies) proxy->cut();
  });
}

void cut_sink_part_way(Rig& rig, Random& random) {
  const auto proxies = rig.sink().proxies();
  const auto bytes = static_cast<int64_t>(random() % 200);
  for (Proxy* proxy : proxies) proxy->cut_after(bytes);
  eventually("the cut", [&] { return !std::ranges::all_of(proxies, &Proxy::cut_is_pending); }, 3min);
  for (Proxy* proxy : proxies) proxy->cut_after(-1);
}

void stall_replication(Rig& rig, Random& random) {
  rig.database().replica().sql("STOP REPLICA SQL_THREAD");
  moment(random);
  rig.database().replica().sql("START REPLICA SQL_THREAD");
}

void restart(MySql& server, void (MySql::*end)()) {
  (server.*end)();
  server.start();
}

void fill_disk(Rig& rig, size_t room, const std::function<void()>& write) {
  Connector& connector = rig.active();
  const auto complaints = [&] { return occurrences(connector.log(), "No space left"); };
  const size_t before = complaints();
  rig.leave_room(room);
  write();
  // It does not repeat a recent complaint.
  within(3s, [&] { return complaints() > before; });
  rig.audit_marks();
  rig.free_disk();
}

void fill_sink_disk(Rig& rig, Random& random) {
  fill_disk(rig, random() % 8192, [] {});
}

void fill_spill_disk(Rig& rig, Random& random) {
  fill_disk(rig, random() % (size_t{4} << 20), [&] { rig.database().write_large(); });
}

void lose_primary(Rig& rig, Random& random) {
  rig.database().lose_primary([&] {
    // A clean stop stores how far the connector has got, which may be past the replica.
    if (random() % 2 == 0) return moment(random);
    restart_active(rig, random);
  });
}

void rename_guests(Rig& rig, Random& /*random*/) {
  // A scan hashes the table's name into its ids, so a row that is sent again after this would have another.
  if (rig.sink().repeats() == Repeats::with_the_same_id) rig.await_stored_scan();
  rig.tables().rename_guests();
}

constexpr std::string_view kFreeze = "freeze it for a moment";

// Those that suit the sink and the form of the run.
std::vector<Fault> faults_for(const Options& options) {
  const bool file = options.sink == "file";
  const bool kafka = options.sink == "kafka";
  const bool proxied = !file && !(kafka && options.is_short);
  std::vector<Fault> faults{
      {kAddSnapshot, kafka ? 12 : 16, false, [](Rig& rig, Random&) { rig.add_snapshot(); }},
      // Kafka takes some seconds to give the lease to another instance.
      {"kill the active connector", kafka ? 6 : 50, true, kill_active},
      {"kill it after a large transaction", kafka ? 4 : 2, false, kill_in_large_transaction},
      {"kill the standby", kafka ? 2 : 8, false, [](Rig& rig, Random&) { kill(rig.standby()); }},
      {"SIGTERM the active connector", kafka ? 4 : 12, false, restart_active, true},
      {"reload both connectors", 8, true, reload},
      {"ask for a backfill", 6, true, [](Rig& rig, Random&) { rig.backfill(); }, true},
      {kFreeze, 20, true,
       [](Rig& rig, Random& random) {
         freeze(rig, [&] {
           moment(random);
           rig.audit_marks();
         });
       }},
      {"freeze it until the standby takes over", file ? 0 : 2, false,
       [](Rig& rig, Random&) { freeze(rig, [&] { rig.await_flow(); }); }},
      {"cut the source", 10, false, [](Rig& rig, Random&) { rig.database().to_primary().cut(); }},
      {"cut the source part way", 12, true,
       [](Rig& rig, Random& random) { cut_part_way(rig.database().to_primary(), random() % 4000); }},
      {"cut the reader", 10, false, [](Rig& rig, Random&) { rig.database().to_replica().cut(); }},
      {"stall the source for a moment", 15, false,
       [](Rig& rig, Random& random) { stall({&rig.database().to_primary()}, [&] { moment(random); }); }},
      {"stall the source for 7 s", 1, false,
       [](Rig& rig, Random&) { stall({&rig.database().to_primary()}, [] { std::this_thread::sleep_for(kSilence); }); }},
      {"rename a named and a masked column", 6, true, [](Rig& rig, Random&) { rig.tables().rename_columns(); }},
      {"stall the reader's replication", 15, true, stall_replication},
      {"cut the registry", options.has_registry() ? 6 : 0, false, [](Rig& rig, Random&) { rig.to_registry().cut(); }},
      {"cut the sink", proxied ? 10 : 0, false, cut_sink},
      {"cut the sink part way", proxied ? 10 : 0, true, cut_sink_part_way},
      {"stall the sink for a moment", proxied ? 15 : 0, false,
       [](Rig& rig, Random& random) {
         stall(rig.sink().proxies(), [&] {
           moment(random);
           rig.audit_marks();
         });
       }},
      // RabbitMQ's one node rebuilds its indexes before anything flows again.
      {"kill the broker",
       kafka  ? 4
       : file ? 0
              : 1,
       false, [](Rig& rig, Random& random) { rig.sink().kill_broker(random(), [&] { rig.await_flow(); }); }},
      {"crash the primary", 2, false, [](Rig& rig, Random&) { restart(rig.database().primary(), &MySql::kill); }},
      {"restart the primary", 1, false, [](Rig& rig, Random&) { restart(rig.database().primary(), &MySql::stop); }},
      {"crash the replica", 1, false, [](Rig& rig, Random&) { restart(rig.database().replica(), &MySql::kill); }},
      {"fail over", 6, true, [](Rig& rig, Random&) { rig.database().fail_over(); }},
      {"lose the primary, with the replica behind", 4, false, lose_primary, true},
      {"swap a table", 6, false, [](Rig& rig, Random&) { rig.tables().swap_ledger(); }},
      // A connector that starts while the table is away would refuse its rule.
      {"rename a table away and back", 3, false, [](Rig& rig, Random&) { rig.tables().rename_ledger_away_and_back(); },
       true},
      {"rename an event's table", 5, false, rename_guests},
      {"swap a table for its shadow", 6, false,
       [](Rig& rig, Random& random) { rig.tables().swap_for_shadow(random()); }},
      {"fill the sink's disk", file ? 8 : 0, true, fill_sink_disk, true},
      {"fill the spill disk", 2, file, fill_spill_disk, true},
  };
  std::erase_if(faults, [](const Fault& fault) { return fault.weight == 0; });
  return faults;
}

}  // namespace

std::vector<Fault> opening_for(const Options& options) {
  const std::vector<Fault> all = faults_for(options);
  std::vector<Fault> opening;
  std::ranges::copy_if(all, std::back_inserter(opening), &Fault::in_short_form);
  // An event's snapshot is added before the first fault, and one of [[changes]] before the first freeze.
  // Neither fault waits for flow, during which the scan could end.
  const Fault& add_snapshot = *std::ranges::find(all, kAddSnapshot, &Fault::name);
  opening.insert(std::ranges::find(opening, kFreeze, &Fault::name), add_snapshot);
  opening.insert(opening.begin(), add_snapshot);
  return opening;
}

std::vector<Fault> deal(const Options& options, bool first, std::mt19937& random) {
  std::vector<Fault> deck;
  for (const Fault& fault : faults_for(options)) {
    deck.insert(deck.end(), !first ? fault.weight : fault.in_short_form || fault.name == kAddSnapshot ? 0 : 1, fault);
  }
  std::ranges::shuffle(deck, random);
  return deck;
}

}  // namespace soak
