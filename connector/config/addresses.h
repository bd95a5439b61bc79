#pragma once

#include <string>
#include <string_view>

#include "binlog/client/endpoint.h"

namespace connector {

// These throw ConfigError, which starts with `subject` and repeats nothing of `url`.

struct MysqlAddress {
  binlog::Endpoint endpoint;
  std::string database;  // the URL's path
};

// `password` is for a URL that has none.
MysqlAddress parse_mysql_url(std::string_view url, std::string_view password, std::string_view subject);

}  // namespace connector
