#include "binlog/gate/server_gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace binlog {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kPatience = 6s;
constexpr auto kFirstPause = 100us;
constexpr auto kLongestPause = 5ms;

const Channel* channel_from(const std::vector<Channel>& channels, const std::string& source_uuid) {
  const auto found = std::ranges::find(channels, source_uuid, &Channel::source_uuid);
  return found == channels.end() || source_uuid.empty() ? nullptr : &*found;
}

// All that a replica has logged lies before this, in its primary's files.
const FilePosition& upper_bound(const Channel& channel) {
  return channel.applying ? channel.received : channel.applied;
}

std::optional<std::string> wait_for_channel(Session& session, const Channel& channel, const FilePosition& position,
                                            ServerGate::Clock::time_point deadline) {
  if (wait_until_applied(session, channel, position, deadline - ServerGate::Clock::now())) return std::nullopt;
  std::this_thread::sleep_until(deadline);  // a stopped replica answers at once
  return fmt::format("it has not applied {}{}", position.text(),
                     channel.applying ? "" : ", and replication is stopped");
}

}  // namespace

ServerGate::ServerGate(const Source& source, std::span<const Endpoint> readers, const LastCommitByThread& writers,
                       std::stop_token stop)
    : source_(source), last_commits_(writers), stop_(std::move(stop)) {
  servers_.push_back({source.endpoint()});
  for (const Endpoint& reader : readers) servers_.push_back({reader});
}

std::vector<base::Fault> ServerGate::problems(std::vector<std::string>& warnings) {
  std::vector<base::Fault> found;
  for (Server& server : servers_) {
    const bool is_source = &server == &servers_.front();
    try {
      Session& session = connect(server);
      if (!is_source) {
        check_reader(server);
      } else if (!source_.settings().gtids() && replica_channels(session).empty()) {
        committing_threads(session);
      }
    } catch (const base::Fault& fault) {
      found.push_back(fault);
    } catch (const base::Outage& outage) {
      if (is_source) throw;
      server.session.reset();
      warnings.push_back(fmt::format("messages will wait for a reader that is away: {}", outage.what()));
    }
  }
  return found;
}

void ServerGate::open(GateTarget target) {
  target_ = std::move(target);
  cleared_ = target_.empty() ? servers_.size() : 0;
  committers_.reset();
  upstream_.reset();
}

std::optional<ServerGate::Hold> ServerGate::wait(Clock::time_point deadline) {
  if (cleared_ > 0 && upstream_) narrow_upstream();
  for (; cleared_ < servers_.size(); ++cleared_, committers_.reset()) {
    Server& server = servers_[cleared_];
    const auto began = Clock::now();
    Obstacle obstacle;
    try {
      obstacle = wait_on(server, deadline);
    } catch (const base::Outage& outage) {
      if (cleared_ == 0 || stop_.stop_requested()) throw;
      server.session.reset();
      committers_.reset();
      std::this_thread::sleep_until(deadline);
      obstacle = outage.what();
    }
    server.waited += Clock::now() - began;
    if (obstacle) return Hold{server.endpoint.label(), std::move(*obstacle)};
  }
  if (upstream_) applied_end_ = sampled_end_;
  return std::nullopt;
}

Position ServerGate::replicated_part(const Position& position) {
  if (position.gtids() == nullptr || replica_channels(connect(servers_.front())).empty()) return position;
  return {position.server_uuid(), position.gtids()->without(parse_uuid(source_.settings().uuid()).value_or(Uuid()))};
}

void ServerGate::take_times(const std::function<void(const std::string& server, Clock::duration)>& visit) {
  for (Server& server : servers_) visit(server.endpoint.label(), std::exchange(server.waited, {}));
}

Session& ServerGate::connect(Server& server) {
  if (server.session) return *server.session;
  if (&server == &servers_.front()) {
    server.sight = sight_of(server.session.emplace(source_.connect(stop_, kPatience)));
  } else {
    server.uuid = server.session.emplace(server.endpoint, stop_, kPatience).value("SELECT @@server_uuid");
  }
  return *server.session;
}

ServerGate::Obstacle ServerGate::wait_on(Server& server, Clock::time_point deadline) {
  Session& session = connect(server);
  if (!target_.gtids.empty() && !wait_until_executed(session, target_.gtids, deadline - Clock::now())) {
    return fmt::format("it has not committed {:.200}", target_.gtids.minus(executed_gtids(session)).text());
  }
  if (target_.end.file.empty()) return std::nullopt;
  return cleared_ == 0 ? wait_on_source(server, deadline) : wait_on_reader(server, deadline);
}

ServerGate::Obstacle ServerGate::wait_on_source(Server& source, Clock::time_point deadline) {
  Session& session = *source.session;
  const bool appliers = target_.replicated && !applied_end_.covers(target_.end);
  if (appliers && !upstream_) {
    sampled_end_ = log_status(session).end;
    upstream_ = replica_channels(session);
  }
  if (source.sight == Sight::none) return wait_by_positions(source, appliers, deadline);
  if (!appliers && !target_.any_writer && target_.writers.empty()) return std::nullopt;
  try {
    const Others others = appliers ? Others::appliers : Others::none;
    return wait_for_committers(source, target_.any_writer ? Others::all : others, deadline);
  } catch (const base::Fault&) {
    // A grant may have been revoked.
    const Sight before = std::exchange(source.sight, sight_of(session));
    if (source.sight == before) throw;
    return wait_on_source(source, deadline);
  }
}

// Where a replica's appliers cannot be seen, they must get through all that it had received.
ServerGate::Obstacle ServerGate::wait_by_positions(Server& source, bool appliers, Clock::time_point deadline) {
  Session& session = *source.session;
  if (appliers) {
    for (const Channel& now : narrow_upstream()) {
      const auto sampled = std::ranges::find(*upstream_, now.name, &Channel::name);
      if (sampled == upstream_->end()) continue;
      if (Obstacle obstacle = wait_for_channel(session, now, upper_bound(*sampled), deadline)) return obstacle;
    }
  }
  // The unknown writers of a replica are taken to be its appliers.
  if (target_.any_writer && replica_channels(session).empty())
    return wait_for_committers(source, Others::all, deadline);
  return target_.writers.empty() ? std::nullopt : wait_for_committers(source, Others::none, deadline);
}

// A channel that has stopped since the sample has committed all that it logged. Returns the channels as they are now.
std::vector<Channel> ServerGate::narrow_upstream() {
  std::vector<Channel> channels = replica_channels(connect(servers_.front()));
  for (Channel& sampled : *upstream_) {
    const auto now = std::ranges::find(channels, sampled.name, &Channel::name);
    if (now != channels.end() && !now->applying) sampled = *now;
  }
  return channels;
}

ServerGate::Obstacle ServerGate::wait_on_reader(Server& reader, Clock::time_point deadline) {
  Session& session = *reader.session;
  if (reader.uuid == source_.settings().uuid()) return std::nullopt;
  const std::vector<Channel> channels = replica_channels(session);
  if (const Channel* channel = channel_from(channels, source_.settings().uuid())) {
    return wait_for_channel(session, *channel, target_.end, deadline);
  }
  check_reader(reader);
  if (!upstream_) return std::nullopt;  // it was seen to be applied before, or came from no other server
  for (const Channel& primary : *upstream_) {
    Obstacle obstacle;
    if (const Channel* channel = channel_from(channels, primary.source_uuid)) {
      obstacle = wait_for_channel(session, *channel, upper_bound(primary), deadline);
    } else if (reader.uuid == primary.source_uuid) {
      // A primary hands a transaction to its replicas before it commits it.
      obstacle = wait_for_committers(reader, Others::all, deadline);
    }
    if (obstacle) return obstacle;
  }
  return std::nullopt;
}

ServerGate::Obstacle ServerGate::wait_for_committers(Server& server, Others others, Clock::time_point deadline) {
  for (auto pause = kFirstPause;; pause = std::min<std::chrono::microseconds>(2 * pause, kLongestPause)) {
    const Committers committing = committing_threads(*server.session, server.sight);
    if (!committers_) committers_ = committing;
    std::erase_if(*committers_, [&](const auto& entry) {
      const auto& [thread, sampled] = entry;
      const auto now = committing.find(thread);
      if (now == committing.end() || now->second.moved_on_since(sampled)) return true;
      if (others == Others::all || (others == Others::appliers && sampled.applier)) return false;
      const auto writer = target_.writers.find(thread);
      return writer == target_.writers.end() || last_commits_.moved_on(thread, writer->second);
    });
    if (committers_->empty()) return std::nullopt;
    if (Clock::now() >= deadline) {
      const auto& [thread, committer] = *committers_->begin();
      return fmt::format("{} {} is still committing", committer.applier ? "replication thread" : "connection", thread);
    }
    std::this_thread::sleep_for(pause);
  }
}

void ServerGate::check_reader(Server& reader) {
  Session& session = *reader.session;
  const std::string source = source_.endpoint().label();
  if (reader.uuid == source_.settings().uuid()) return;
  if (source_.settings().gtids()) {
    if (ServerSettings(session).gtids()) return;
    throw base::Fault(fmt::format("gtid_mode is ON on {}, but not on the reader {}", source, reader.endpoint.label()),
                      "list only servers that replicate with the source in source.readers");
  }
  const std::vector<Channel> channels = replica_channels(session);
  if (channel_from(channels, source_.settings().uuid()) != nullptr) return;
  bool related = false;
  for (const Channel& primary : replica_channels(connect(servers_.front()))) {
    if (reader.uuid == primary.source_uuid) committing_threads(session);
    related |= reader.uuid == primary.source_uuid || channel_from(channels, primary.source_uuid) != nullptr;
  }
  if (related) return;
  if (std::ranges::any_of(channels, [](const Channel& channel) { return channel.source_uuid.empty(); })) {
    throw base::Outage(fmt::format("MySQL at {}: it has not yet connected to its primary", reader.endpoint.label()));
  }
  throw base::Fault(
      fmt::format("with gtid_mode OFF, nothing tells when the reader {} has a transaction of {}: it is not that "
                  "server's replica, its primary, or a replica of the same primary",
                  reader.endpoint.label(), source),
      "set gtid_mode = ON on all of them, or take it out of source.readers");
}

}  // namespace binlog
