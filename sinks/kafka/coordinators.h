#pragma once

#include "sinks/kafka/admin.h"

namespace sinks::kafka {

// A cluster that is too small for its internal topics never says so: clients just wait for a coordinator.
// Throws the Fault that says so, as far as this user may see the settings.
void verify_coordinators(Admin& admin, bool transactions);

// Does not make the cluster create its internal topics, or wait for ones that it cannot create.
bool has_group(Admin& admin, const std::string& group);

}  // namespace sinks::kafka
