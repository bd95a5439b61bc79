#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "binlog/wire/gtid.h"

// MariaDB's GTIDs are DOMAIN-SERVER-NUMBER. Their GtidSource has a UUID that is made from the server's id, and the
// domain's digits as its tag. All servers of a domain draw on one series of numbers, so each server's numbers have
// gaps; a position has them all, up to that server's last.
namespace binlog {

Uuid uuid_of_server_id(uint32_t server_id);
Gtid domain_gtid(uint32_t domain, uint32_t server_id, int64_t number);

// `DOMAIN-SERVER-`, for a source that `has_domain`.
std::string domain_prefix(const GtidSource& source);
// Takes such a prefix off `text`; empty if it has none.
std::optional<GtidSource> take_domain_prefix(std::string_view& text);

}  // namespace binlog
