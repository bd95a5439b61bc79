#pragma once

#include "binlog/client/server.h"

namespace binlog {

// Whether all that a channel has received and not applied is the first part of one transaction, as after its primary
// died. False if the relay log does not tell. Throws Outage.
bool has_only_a_fragment_left(Session& replica, const Channel& channel);

}  // namespace binlog
