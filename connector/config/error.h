#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace connector {

// Wrong usage or a wrong config: exit code 2. `what()` starts with where, as in "orders.toml:12: ...".
class ConfigError : public std::runtime_error {
 public:
  ConfigError(const std::string& cause, std::string fix) : std::runtime_error(cause), fix_(std::move(fix)) {}
  const std::string& fix() const { return fix_; }

 private:
  std::string fix_;
};

}  // namespace connector
