#pragma once

#include <stop_token>

#include "base/blocked_calls.h"
#include "binlog/client/server.h"

namespace binlog {

// The server that an address led to when the Source was made. An address can come to lead elsewhere, as in a failover,
// so each further connection is checked: another server is an Outage, after which the caller starts again.
class Source {
 public:
  // Borrows `blocked_calls`, if there is one.
  Source(const Endpoint& endpoint, const std::stop_token& stop, base::BlockedCalls* blocked_calls = nullptr);

  // Any thread may call these.
  const Endpoint& endpoint() const { return endpoint_; }
  const ServerSettings& settings() const { return settings_; }
  const Flavor& flavor() const { return session_.flavor(); }
  const Dialect& dialect() const { return flavor().dialect(); }
  const std::stop_token& stop() const { return stop_; }
  Session connect(const std::stop_token& stop, std::chrono::seconds patience) const;
  // Says, for as long as the result lives, that a thread waits for "MySQL at HOST to `task`".
  base::BlockedCalls::Scope waiting_to(std::string_view task) const;

  // For the thread that reads the log.
  Session& session() { return session_; }

 private:
  Endpoint endpoint_;
  std::stop_token stop_;
  base::BlockedCalls* blocked_calls_;
  Session session_;
  ServerSettings settings_;
};

}  // namespace binlog
