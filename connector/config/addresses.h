#pragma once

#include <string>
#include <string_view>

#include "binlog/client/endpoint.h"
#include "connector/config/setting.h"

namespace connector {

// These throw ConfigError, which starts with `subject` and repeats nothing of `url`.

struct MysqlAddress {
  binlog::Endpoint endpoint;
  std::string database;  // the URL's path
};

// `password` is for a URL that has none.
MysqlAddress parse_mysql_url(std::string_view url, std::string_view password, std::string_view subject);
// For a config's URL. A login that comes from a file is read again at each connect.
binlog::Endpoint parse_endpoint(const Setting& url, const Setting& password);

}  // namespace connector
