#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "tests/support/kafka.h"
#include "tests/support/rabbitmq.h"

// Consumers that stay connected, and hand over messages as they arrive until there is a stop.
namespace support {

using Arrivals = std::function<void(const Messages&)>;

// Reads what is committed, from the start of a topic that exists. It outlasts brokers that come and go.
void follow(const Kafka& kafka, const std::string& topic, const std::stop_token& stop, const Arrivals& handler);

// Acknowledges messages after the handler has had them. Throws std::runtime_error if the broker is away.
void follow(const RabbitMq& rabbitmq, const std::string& queue, const std::stop_token& stop, const Arrivals& handler);

// The node that leads each partition of a topic. Empty until all partitions of all topics have `replicas` in sync.
std::vector<int> leaders(const Kafka& kafka, const std::string& topic, int replicas);

// How many nodes have joined the cluster.
int nodes(const Kafka& kafka);

}  // namespace support
