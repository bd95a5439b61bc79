#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "binlog/client/endpoint.h"
#include "binlog/client/flavor.h"

struct MYSQL;

namespace binlog {

// Owns one libmysqlclient handle, for Session and Dump. A stop request, from any thread, breaks a blocked call,
// the constructor too.
class Connection {
 public:
  Connection(Endpoint endpoint, const std::stop_token& stop, std::chrono::seconds patience);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  MYSQL* handle() const { return handle_.get(); }
  const Endpoint& endpoint() const { return endpoint_; }
  const Flavor& flavor() const { return *flavor_; }

  // Throws the handle's last error, as an Outage or an SqlError, or Stopped once a stop is requested.
  [[noreturn]] void fail() const;

 private:
  Endpoint endpoint_;
  std::stop_token stop_;
  std::shared_ptr<MYSQL> handle_;         // shared only with the thread that logs in
  std::shared_ptr<const Flavor> flavor_;  // null until it has logged in
  int socket_ = -1;                       // our own copy, since the library closes its descriptor on an error
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace binlog
