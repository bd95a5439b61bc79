#pragma once

#include <string>

#include "sinks/driver.h"

namespace sinks {

// What a broker knows this connector by. On Kafka it names the checkpoint's topic, the lease's consumer group and the
// transactional id; on RabbitMQ it names the connection, and starts the names of the queues.
inline std::string store_name(const Options& options) { return "aftercommit." + options.name; }

// The topic or exchange that shows that the name has had a checkpoint, and outlives the checkpoint.
inline std::string started_name(const Options& options) { return store_name(options) + ".started"; }

// The topic or queue of the Mailbox.
inline std::string requests_name(const Options& options) { return store_name(options) + ".requests"; }

}  // namespace sinks
