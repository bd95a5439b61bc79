#include "binlog/gate/reach.h"

#include <algorithm>

namespace binlog {
namespace {

bool follows(const std::vector<Channel>& channels, const std::string& uuid) {
  return !uuid.empty() && std::ranges::count(channels, uuid, &Channel::source_uuid) > 0;
}

void learn(std::set<Uuid>& servers, const std::string& uuid) {
  if (const auto parsed = parse_uuid(uuid)) servers.insert(*parsed);
}

void learn(std::set<Uuid>& servers, const GtidSet& gtids) {
  for (const Uuid& uuid : gtids.servers()) servers.insert(uuid);
}

}  // namespace

GtidSet Reach::part_of(const GateTarget& target, Session& reader, Session& source) {
  std::vector<Uuid> strangers = target.gtids.servers();
  const auto all_reach = [&] {
    std::erase_if(strangers, [&](const Uuid& uuid) { return reaching_.contains(uuid); });
    return strangers.empty();
  };
  if (all_reach()) return target.gtids;
  const std::string uuid = server_uuid(reader);
  learn(reaching_, uuid);
  learn(reaching_, executed_gtids(reader));
  if (all_reach()) return target.gtids;

  const std::vector<Channel> primaries = replica_channels(source);
  if (primaries.empty() && !target.has_history) return target.gtids;
  std::vector<Channel> channels;
  try {
    channels = replica_channels(reader);
  } catch (const SqlError& error) {
    if (!error.denied()) throw;  // with GTIDs, a reader needs no grant
  }
  for (const Channel& channel : channels) {
    learn(reaching_, channel.source_uuid);
    learn(reaching_, channel.retrieved);
  }
  for (const Channel& primary : primaries) {
    if (primary.source_uuid == uuid || follows(channels, primary.source_uuid)) learn(reaching_, primary.retrieved);
  }
  all_reach();

  const auto is_primary = [&](const Channel& channel) { return follows(primaries, channel.source_uuid); };
  const std::string source_uuid = server_uuid(source);
  const bool is_behind_source = follows(channels, source_uuid);
  const bool is_beside_source =
      follows(primaries, uuid) || (!channels.empty() && std::ranges::all_of(channels, is_primary));
  // Wherever else the reader stands, it does not replicate from a server that it has not heard of in all the history.
  const bool gets_no_stranger = !is_behind_source && (is_beside_source || (target.has_history && !primaries.empty()));
  const GtidSet logged = target.has_history ? target.gtids.minus(purged_gtids(source)) : target.gtids;
  GtidSet part = target.gtids;
  for (const Uuid& stranger : strangers) {
    // The source may have just been promoted, and the reader not yet told to follow it.
    if (!target.has_history && stranger == parse_uuid(source_uuid)) continue;
    if (gets_no_stranger || !logged.mentions(stranger)) part = part.without(stranger);
  }
  return part;
}

}  // namespace binlog
