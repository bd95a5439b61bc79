#include "binlog/client/flavor.h"

#include <fmt/format.h>

#include "binlog/wire/log_writer.h"

namespace binlog {

std::shared_ptr<const Flavor> Flavor::of(std::string_view version) {
  const auto [number, is_mariadb] = ServerVersion::parse(version);
  return is_mariadb ? mariadb_flavor(number) : mysql_flavor(number);
}

std::string Flavor::lasting_setting(std::string_view name, std::string_view value) const {
  if (dialect_.persists_settings) return fmt::format("SET PERSIST {} = {};", name, value);
  return fmt::format("SET GLOBAL {0} = {1};  and put {0} = {1} under [mysqld] in the server's option file", name,
                     value);
}

}  // namespace binlog
