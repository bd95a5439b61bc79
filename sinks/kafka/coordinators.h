#pragma once

#include "sinks/kafka/admin.h"

namespace sinks::kafka {

// A cluster that is too small for its internal topics never says so: clients just wait for a coordinator.
// Throws the Fault that says so, as far as this user may see the settings.
void verify_coordinators(Admin& admin, bool transactions);

}  // namespace sinks::kafka
