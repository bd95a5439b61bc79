#include "binlog/client/source.h"

#include <fmt/format.h>

namespace binlog {

Source::Source(const Endpoint& endpoint, const std::stop_token& stop, base::BlockedCalls* blocked_calls)
    : endpoint_(endpoint), stop_(stop), blocked_calls_(blocked_calls), session_(endpoint, stop), settings_(session_) {}

Session Source::connect(const std::stop_token& stop, std::chrono::seconds patience) const {
  Session session(endpoint_, stop, patience);
  if (server_uuid(session) != settings_.uuid()) {
    throw base::Outage(fmt::format("MySQL at {}: the address now leads to another server", endpoint_.label()));
  }
  return session;
}

base::BlockedCalls::Scope Source::waiting_to(std::string_view task) const {
  return {blocked_calls_, fmt::format("MySQL at {} to {}", endpoint_.label(), task)};
}

}  // namespace binlog
