#pragma once

#include <optional>
#include <stop_token>

#include "binlog/client/server.h"

namespace binlog {

// The server that an address led to when this was made. An address can come to lead elsewhere, as in a failover, so
// each further connection is checked: another server is an Outage, after which the caller starts again.
class Source {
 public:
  Source(const Endpoint& endpoint, const std::stop_token& stop);

  // Any thread may call these.
  const Endpoint& endpoint() const { return endpoint_; }
  const ServerSettings& settings() const { return settings_; }
  unsigned version() const { return version_; }
  const std::stop_token& stop() const { return stop_; }
  Session connect(const std::stop_token& stop, std::chrono::seconds patience) const;

  // For the thread that reads the log.
  Session& session() { return session_; }

 private:
  Endpoint endpoint_;
  std::stop_token stop_;
  Session session_;
  ServerSettings settings_;
  unsigned version_;
};

}  // namespace binlog
