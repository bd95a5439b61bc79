#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/session.h"

namespace binlog {

// What a session's account may do, its active roles included. The catalogue hides things without saying so, and only
// this tells "none" from "not shown".
class Grants {
 public:
  explicit Grants(Session& session);

  // `privilege` is in lower case. A grant on some columns does not count.
  bool allow(std::string_view privilege, const TableName& table) const;
  bool allow_everywhere(std::string_view privilege) const { return allow(privilege, {}); }

  // The statement that would give the account a privilege `on` a scope such as `*.*`.
  std::string remedy(std::string_view privilege, std::string_view on) const;

 private:
  struct Grant {
    std::string privilege;
    TableName scope;  // a part is empty for *
    bool revoked = false;
  };

  void read(std::string_view line);

  std::vector<Grant> grants_;
  std::string account_;
};

}  // namespace binlog
