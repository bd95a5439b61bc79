#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binlog/client/source.h"
#include "binlog/gate/committers.h"
#include "binlog/gate/gate.h"
#include "binlog/gate/reach.h"

namespace binlog {

// The gate of a source and its readers. It has connections of its own, and borrows `source` and `latest`.
// Whatever is wrong with a reader only holds the target, since an operator may be in the middle of changing it.
class ServerGate final : public Gate {
 public:
  using Clock = std::chrono::steady_clock;

  ServerGate(const Source& source, std::span<const Endpoint> readers, const LatestTransactions& latest,
             std::stop_token stop);

  // Each topology or grant that allows no gate. A reader that is away is a warning, since it only holds messages.
  std::vector<base::Fault> problems(std::vector<std::string>& warnings);

  void open(GateTarget target) override;
  std::optional<Hold> wait(Clock::time_point deadline) override;
  void excuse_holder() override;
  void take_times(const std::function<void(const std::string& server, Duration)>& visit) override;

 private:
  struct Goal {
    GateTarget target;
    // Without GTIDs, the siblings of a source that is a replica are waited for in its primaries' positions. These are
    // the channels that the target can have come by.
    std::optional<std::vector<Channel>> upstream;
    // Once `upstream` is applied everywhere, so is the source's log up to here, so a backlog needs only one wait.
    FilePosition sampled_end;
    bool has_waited = false;
  };
  struct Server {
    Endpoint endpoint;
    std::optional<Session> session;
    std::string uuid;
    bool is_source = false;  // a reader's address can lead there too
    Sight sight = Sight::states;
    Reach reach;
    std::optional<Committers> committers;  // those that may not have finished a transaction before `committers_end`
    FilePosition committers_end;
    std::optional<Goal> overdue;  // the server is excused until it has this goal
    Clock::time_point next_look;  // at whether it has `overdue`
    Clock::duration waited{};
  };
  // What keeps a target from being readable on one server.
  using Obstacle = std::optional<std::string>;

  Session& connect(Server& server);
  Session& source_session() { return connect(servers_.front()); }
  bool leads_to_source(Session& session);
  void check_reader(Server& reader);
  bool is_excused(Server& server);
  Obstacle try_waiting(Server& server, Goal& goal, Clock::time_point deadline);
  Obstacle wait_on(Server& server, Goal& goal, Clock::time_point deadline);
  Obstacle wait_for_decisions(Session& session, std::span<const Commit> decisions, Clock::time_point deadline);
  Obstacle wait_on_source(Server& source, Goal& goal, Clock::time_point deadline);
  Obstacle wait_by_positions(Server& source, Goal& goal, Clock::time_point deadline);
  Obstacle wait_on_reader(Server& reader, Goal& goal, Clock::time_point deadline);
  Obstacle wait_for_committers(Server& server, const FilePosition& end, Clock::time_point deadline);
  void sample_upstream(Goal& goal);
  void narrow_upstream(Goal& goal);

  const Source& source_;
  const LatestTransactions& latest_;
  std::stop_token stop_;
  std::vector<Server> servers_;  // the source first

  Goal goal_;
  size_t cleared_ = 0;  // servers on which the target is readable, or that are excused
  FilePosition applied_end_;
  bool has_busy_writers_ = false;
};

}  // namespace binlog
