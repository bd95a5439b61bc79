#pragma once

#include "tests/support/kafka.h"
#include "tests/support/mysql.h"
#include "tests/support/rabbitmq.h"

// Long-lived servers for tests that need nothing special. Other tests use them at the same time, so a test keeps to
// its own databases and topics, and leaves global and session settings alone. Under ctest they are a fixture that
// AFTERCOMMIT_TEST_SERVERS names; otherwise each starts on first use.
namespace support {

// MySQL's defaults: GTIDs off and MINIMAL metadata.
MySql& shared_mysql();
// GTIDs on and FULL metadata.
MySql& shared_gtid_mysql();
Kafka& shared_kafka();
RabbitMq& shared_rabbitmq();

}  // namespace support
