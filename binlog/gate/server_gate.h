#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binlog/client/source.h"
#include "binlog/gate/committers.h"
#include "binlog/gate/gate.h"

namespace binlog {

// The gate of a source and its readers. It has connections of its own, and borrows `source` and `writers`.
class ServerGate final : public Gate {
 public:
  using Clock = std::chrono::steady_clock;

  ServerGate(const Source& source, std::span<const Endpoint> readers, const LastCommitByThread& writers,
             std::stop_token stop);

  // Each topology or grant that allows no gate. A reader that is away is a warning, since it only holds messages.
  std::vector<base::Fault> problems(std::vector<std::string>& warnings);

  void open(GateTarget target) override;
  std::optional<Hold> wait(Clock::time_point deadline) override;
  Position replicated_part(const Position& position) override;
  void take_times(const std::function<void(const std::string& server, Duration)>& visit) override;

 private:
  struct Server {
    Endpoint endpoint;
    std::optional<Session> session;
    std::string uuid;
    Sight sight = Sight::states;
    Clock::duration waited{};
  };
  // What keeps a target from being readable on one server.
  using Obstacle = std::optional<std::string>;
  // The committers to wait for, besides the target's own writers.
  enum class Others { none, appliers, all };

  Session& connect(Server& server);
  Obstacle wait_on(Server& server, Clock::time_point deadline);
  Obstacle wait_on_source(Server& source, Clock::time_point deadline);
  Obstacle wait_by_positions(Server& source, bool appliers, Clock::time_point deadline);
  Obstacle wait_on_reader(Server& reader, Clock::time_point deadline);
  Obstacle wait_for_committers(Server& server, Others others, Clock::time_point deadline);
  std::vector<Channel> narrow_upstream();
  void check_reader(Server& reader);

  const Source& source_;
  const LastCommitByThread& last_commits_;
  std::stop_token stop_;
  std::vector<Server> servers_;  // the source first

  GateTarget target_;
  size_t cleared_ = 0;                    // servers on which the target is readable
  std::optional<Committers> committers_;  // the threads that the next server is waiting for
  // Without GTIDs, the siblings of a source that is a replica are waited for in its primaries' positions. Once a sample
  // is applied everywhere, so is all that the source had logged by then, which makes catching up free.
  std::optional<std::vector<Channel>> upstream_;
  FilePosition sampled_end_;
  FilePosition applied_end_;
};

}  // namespace binlog
