#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace base {

// Something that waiting cannot cure. `what()` is the cause; neither text holds row values or credentials.
class Fault : public std::runtime_error {
 public:
  Fault(const std::string& cause, std::string fix) : std::runtime_error(cause), fix_(std::move(fix)) {}
  const std::string& fix() const { return fix_; }
  // Keeps `lacks_column`.
  Fault reworded(const std::string& cause, std::string fix) const {
    Fault fault(cause, std::move(fix));
    fault.lacks_column = lacks_column;
    return fault;
  }
  Fault in_transaction(const std::string& description) const {
    return reworded(std::string(what()) + " (transaction " + description + ")", fix_);
  }

  // A table has no column of some name, which a rename further on in the log may yet explain.
  bool lacks_column = false;

 private:
  std::string fix_;
};

// Wrong usage or a wrong config: exit code 2. `what()` starts with where, as in "orders.toml:12: ...".
class ConfigError : public Fault {
 public:
  using Fault::Fault;
};

// A server is away or behind, the lease is lost, or an outcome is in doubt. Starting again may work.
// `what()` reads on from "waiting for".
class Outage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A stop request cut a call short. As after any Outage, the object that threw is of no more use.
class Stopped : public Outage {
 public:
  explicit Stopped(const std::string& what = "stopped") : Outage(what) {}
};

}  // namespace base
