#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace binlog {

// Something that waiting cannot cure. `what()` is the cause; neither text holds row values or credentials.
class Fault : public std::runtime_error {
 public:
  Fault(const std::string& cause, std::string fix) : std::runtime_error(cause), fix_(std::move(fix)) {}
  const std::string& fix() const { return fix_; }
  Fault in_transaction(const std::string& description) const {
    return {std::string(what()) + " (transaction " + description + ")", fix_};
  }

 private:
  std::string fix_;
};

// Bytes that are not what their format allows.
class Malformed : public Fault {
 public:
  explicit Malformed(const std::string& what)
      : Fault("malformed binlog data: " + what, "check the log with `mysqlbinlog --verify-binlog-checksum`") {}
};

// A server is away or behind, or a stop cut the call short. Trying again may work.
class Outage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace binlog
