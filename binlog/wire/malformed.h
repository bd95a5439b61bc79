#pragma once

#include <string>

#include "base/error.h"

namespace binlog {

// Bytes that are not what their format allows.
class Malformed : public base::Fault {
 public:
  explicit Malformed(const std::string& what)
      : Fault("malformed binlog data: " + what, "check the log with `mysqlbinlog --verify-binlog-checksum`") {}
};

}  // namespace binlog
