#include "binlog/gate/server_gate.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/assert.h"
#include "base/rebuff.h"
#include "binlog/gate/relay_log.h"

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

// All that a replica has logged lies before the result, in its primary's files.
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

ServerGate::ServerGate(const Source& source, std::span<const Endpoint> readers, const LatestTransactions& latest,
                       std::stop_token stop)
    : source_(source), latest_(latest), stop_(std::move(stop)) {
  servers_.push_back({source.endpoint()});
  for (const Endpoint& reader : readers) servers_.push_back({reader});
}

std::vector<base::Fault> ServerGate::problems(std::vector<std::string>& warnings) {
  std::vector<base::Fault> found;
  for (Server& server : servers_) {
    const bool is_first = &server == &servers_.front();
    try {
      Session& session = connect(server);
      if (!is_first) {
        check_reader(server);
      } else if (!source_.settings().gtids() && replica_channels(session).empty()) {
        committing_threads(session);
      }
    } catch (const base::Fault& fault) {
      found.push_back(fault);
    } catch (const base::Rebuff& rebuff) {
      found.push_back(rebuff.as_fault());
    } catch (const base::Outage& outage) {
      if (is_first) throw;
      server.session.reset();
      warnings.push_back(fmt::format("messages will wait for a reader that is away: {}", outage.what()));
    }
  }
  return found;
}

void ServerGate::open(GateTarget target) {
  goal_ = {std::move(target)};
  cleared_ = goal_.target.empty() ? servers_.size() : 0;
}

std::optional<ServerGate::Hold> ServerGate::wait(Clock::time_point deadline) {
  if (cleared_ == servers_.size()) return std::nullopt;
  std::exchange(goal_.has_waited, true) ? narrow_upstream(goal_) : sample_upstream(goal_);
  for (; cleared_ < servers_.size(); ++cleared_) {
    Server& server = servers_[cleared_];
    const auto began = Clock::now();
    Obstacle obstacle = is_excused(server) ? std::nullopt : try_waiting(server, goal_, deadline);
    server.waited += Clock::now() - began;
    if (obstacle) return Hold{server.endpoint.label(), std::move(*obstacle)};
  }
  const bool is_everywhere = std::ranges::none_of(servers_, [](const Server& server) { return !!server.overdue; });
  if (is_everywhere && !goal_.sampled_end.file.empty()) applied_end_ = goal_.sampled_end;
  return std::nullopt;
}

void ServerGate::excuse_holder() {
  ASSERT_HOLDS(cleared_ < servers_.size());
  servers_[cleared_++].overdue = goal_;
}

void ServerGate::take_times(const std::function<void(const std::string& server, Clock::duration)>& visit) {
  for (Server& server : servers_) visit(server.endpoint.label(), std::exchange(server.waited, {}));
}

Session& ServerGate::connect(Server& server) {
  if (server.session) return *server.session;
  const bool is_first = &server == &servers_.front();
  Session session = is_first ? source_.connect(stop_, kPatience) : Session(server.endpoint, stop_, kPatience);
  if (is_first) {
    server.is_source = true;
    server.sight = sight_of(session);
  } else {
    server.uuid = server_uuid(session);
    server.is_source = server.uuid == source_.settings().uuid() && leads_to_source(session);
    server.reach = {};
    server.committers.reset();
    if (server.uuid == source_.settings().uuid() && !server.is_source && replica_channels(session).empty()) {
      throw base::Fault(
          fmt::format("nothing tells when the reader {} has a transaction of {}: it is another server with the same "
                      "server_uuid, as a copied data directory or a reader of Aurora is",
                      server.endpoint.label(), source_.endpoint().label()),
          "remove auto.cnf from a copy and give it its own server_id, restart it and have it replicate the source; or "
          "take it out of source.readers");
    }
  }
  return server.session.emplace(std::move(session));
}

// Servers can share any of their variables, but not a named lock.
bool ServerGate::leads_to_source(Session& session) {
  Session& source = source_session();
  const std::string name = quote_text("aftercommit " + source.value("SELECT UUID()"));
  source.query(fmt::format("SELECT GET_LOCK({}, 0)", name));
  const bool is_seen = !session.value(fmt::format("SELECT IS_USED_LOCK({})", name)).empty();
  source.query("SELECT RELEASE_ALL_LOCKS()");
  return is_seen;
}

void ServerGate::check_reader(Server& reader) {
  Session& session = *reader.session;
  const std::string source = source_.endpoint().label();
  if (reader.is_source) return;
  if (source_.settings().gtids()) {
    if (ServerSettings(session).gtids()) return;
    throw base::Fault(fmt::format("gtid_mode is ON on {}, but not on the reader {}", source, reader.endpoint.label()),
                      "list only servers that replicate with the source in source.readers");
  }
  const std::vector<Channel> channels = replica_channels(session);
  if (channel_from(channels, source_.settings().uuid()) != nullptr) return;
  bool related = false;
  for (const Channel& primary : replica_channels(source_session())) {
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

bool ServerGate::is_excused(Server& server) {
  if (!server.overdue) return false;
  const auto began = Clock::now();
  if (began < server.next_look) return true;
  narrow_upstream(*server.overdue);
  if (try_waiting(server, *server.overdue, began)) {
    // However slow the server is to answer, looking takes a tenth of the time at most.
    server.next_look = began + 10 * (Clock::now() - began);
    return true;
  }
  spdlog::info("{} has caught up, so messages wait for it again", server.endpoint.label());
  server.overdue.reset();
  return false;
}

ServerGate::Obstacle ServerGate::try_waiting(Server& server, Goal& goal, Clock::time_point deadline) {
  if (&server == &servers_.front()) return wait_on(server, goal, deadline);
  std::string obstacle;
  try {
    return wait_on(server, goal, deadline);
  } catch (const base::Stopped&) {
    throw;
  } catch (const base::Outage& outage) {
    obstacle = outage.what();
  } catch (const base::Fault& fault) {
    obstacle = fmt::format("{}; {}", fault.what(), fault.fix());
  }
  server.session.reset();
  source_session().query("SELECT 1");  // it may have been the source that failed
  std::this_thread::sleep_until(deadline);
  return obstacle;
}

ServerGate::Obstacle ServerGate::wait_on(Server& server, Goal& goal, Clock::time_point deadline) {
  Session& session = connect(server);
  const GateTarget& target = goal.target;
  if (!target.gtids.empty()) {
    const GtidSet gtids = server.is_source ? target.gtids : server.reach.part_of(target, session, source_session());
    if (!gtids.empty() && !session.flavor().wait_until_executed(session, gtids, deadline - Clock::now())) {
      return fmt::format("it has not committed {:.200}", gtids.minus(executed_gtids(session)).text());
    }
  }
  if (Obstacle obstacle = wait_for_decisions(session, target.decisions, deadline)) return obstacle;
  if (target.end.file.empty()) return std::nullopt;
  return &server == &servers_.front() ? wait_on_source(server, goal, deadline) : wait_on_reader(server, goal, deadline);
}

// A branch is listed as prepared until the engine has committed it.
ServerGate::Obstacle ServerGate::wait_for_decisions(Session& session, std::span<const Commit> decisions,
                                                    Clock::time_point deadline) {
  if (decisions.empty() || !session.dialect().counts_branches_early) return std::nullopt;
  for (auto pause = kFirstPause;; pause = std::min<std::chrono::microseconds>(2 * pause, kLongestPause)) {
    const std::set<std::string> prepared = prepared_branches(session);
    const auto holder = std::ranges::find_if(decisions, [&](const Commit& commit) {
      return prepared.contains(commit.branch) && !latest_.is_prepared_after(commit.branch, commit.start);
    });
    if (holder == decisions.end()) return std::nullopt;
    if (Clock::now() >= deadline) return fmt::format("the XA branch {} is still committing", holder->branch);
    std::this_thread::sleep_for(pause);
  }
}

ServerGate::Obstacle ServerGate::wait_on_source(Server& source, Goal& goal, Clock::time_point deadline) {
  if (source.sight == Sight::none) return wait_by_positions(source, goal, deadline);
  try {
    return wait_for_committers(source, goal.target.end, deadline);
  } catch (const base::Fault&) {
    // A grant may have been revoked.
    const Sight before = std::exchange(source.sight, sight_of(*source.session));
    if (source.sight == before) throw;
    return wait_on_source(source, goal, deadline);
  }
}

// Where a replica's appliers cannot be seen, they must get through all that it had received.
ServerGate::Obstacle ServerGate::wait_by_positions(Server& source, Goal& goal, Clock::time_point deadline) {
  Session& session = *source.session;
  const std::vector<Channel> channels = replica_channels(session);
  // The unknown writers of a replica's history are taken to be its appliers.
  if (goal.target.has_own || channels.empty()) {
    if (Obstacle obstacle = wait_for_committers(source, goal.target.end, deadline)) return obstacle;
  }
  if (!goal.upstream) return std::nullopt;
  for (const Channel& sampled : *goal.upstream) {
    const auto now = std::ranges::find(channels, sampled.name, &Channel::name);
    if (now == channels.end()) continue;
    if (Obstacle obstacle = wait_for_channel(session, *now, upper_bound(sampled), deadline)) return obstacle;
  }
  return std::nullopt;
}

ServerGate::Obstacle ServerGate::wait_on_reader(Server& reader, Goal& goal, Clock::time_point deadline) {
  Session& session = *reader.session;
  if (reader.is_source) {
    session.query("SELECT 1");  // or nothing would show that its address has come to lead elsewhere
    return std::nullopt;
  }
  const std::vector<Channel> channels = replica_channels(session);
  if (const Channel* channel = channel_from(channels, source_.settings().uuid())) {
    return wait_for_channel(session, *channel, goal.target.end, deadline);
  }
  check_reader(reader);
  if (!goal.upstream) return std::nullopt;  // the target is known to be applied, or is the source's own
  for (const Channel& primary : *goal.upstream) {
    Obstacle obstacle;
    if (const Channel* channel = channel_from(channels, primary.source_uuid)) {
      obstacle = wait_for_channel(session, *channel, upper_bound(primary), deadline);
    } else if (reader.uuid == primary.source_uuid) {
      // A primary hands a transaction to its replicas before it commits it.
      obstacle = wait_for_committers(reader, goal.target.end, deadline);
    }
    if (obstacle) return obstacle;
  }
  return std::nullopt;
}

// `end` is in the source's log. The log does not tell whose a transaction is, since a session can set the thread id and
// the server id that go there. So every thread that was committing counts, until it is seen to have left that commit or
// to have logged something later.
ServerGate::Obstacle ServerGate::wait_for_committers(Server& server, const FilePosition& end,
                                                     Clock::time_point deadline) {
  Session& session = *server.session;
  const auto has_logged_after = [&](uint32_t thread, const FilePosition& place) {
    return server.is_source && latest_.has_logged_after(thread, place);
  };
  if (!server.committers || !server.committers_end.covers(end)) {
    // Busy writers are seldom seen outside a commit, so one wait for them should do for a whole backlog.
    const bool looks_ahead = server.is_source && std::exchange(has_busy_writers_, false);
    server.committers.reset();
    server.committers_end = looks_ahead ? log_status(session).end : end;
  }
  for (auto pause = kFirstPause;; pause = std::min<std::chrono::microseconds>(2 * pause, kLongestPause)) {
    if (server.committers && server.committers->empty()) return std::nullopt;
    const Committers committing = committing_threads(session, server.sight);
    if (!server.committers) server.committers = committing;
    std::erase_if(*server.committers, [&](const auto& entry) {
      const auto& [thread, sampled] = entry;
      const auto now = committing.find(thread);
      return now == committing.end() || now->second.moved_on_since(sampled) ||
             has_logged_after(thread, server.committers_end);
    });
    const auto holder = std::ranges::find_if(*server.committers,
                                             [&](const auto& entry) { return !has_logged_after(entry.first, end); });
    if (holder == server.committers->end()) return std::nullopt;
    if (Clock::now() >= deadline) {
      const auto& [thread, committer] = *holder;
      return fmt::format("{} {} is still committing", committer.applier ? "replication thread" : "connection", thread);
    }
    has_busy_writers_ |= server.is_source && pause == kLongestPause;
    std::this_thread::sleep_for(pause);
  }
}

void ServerGate::sample_upstream(Goal& goal) {
  const GateTarget& target = goal.target;
  if (target.end.file.empty() || !target.may_be_replicated() || applied_end_.covers(target.end)) return;
  Session& session = source_session();
  if (servers_.size() == 1 && servers_.front().sight != Sight::none) return;
  const FilePosition end = log_status(session).end;
  std::vector<Channel>& channels = goal.upstream.emplace(replica_channels(session));
  // A transaction from further up can have come by any channel.
  const bool are_direct = !target.has_history && std::ranges::all_of(target.origins, [&](uint32_t origin) {
    return std::ranges::count(channels, origin, &Channel::source_id) > 0;
  });
  const size_t unrelated = std::erase_if(channels, [&](const Channel& channel) {
    return are_direct && std::ranges::count(target.origins, channel.source_id) == 0;
  });
  if (unrelated == 0) goal.sampled_end = end;
}

// A channel that has stopped, or has nothing whole left to apply, has committed all that it logged.
void ServerGate::narrow_upstream(Goal& goal) {
  if (!goal.upstream) return;
  Session& session = source_session();
  for (Channel& now : replica_channels(session)) {
    const auto sampled = std::ranges::find(*goal.upstream, now.name, &Channel::name);
    if (sampled == goal.upstream->end() || now.applied.covers(upper_bound(*sampled))) continue;
    if (now.applying && !has_only_a_fragment_left(session, now)) continue;
    now.received = now.applied;
    *sampled = std::move(now);
  }
}

}  // namespace binlog
