#include "sinks/kafka/login.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace sinks::kafka {
namespace {

using namespace std::chrono_literals;

// A token need not tell when it ends, and librdkafka wants a time. The broker is the judge.
constexpr auto kClaimedLifetime = 60min;

}  // namespace

void Login::supply(rd_kafka_t* handle) {
  const auto now = Wait::Clock::now();
  if (now < next_read_) return;
  next_read_ = now + 250ms;
  bool is_due = now >= next_token_;
  try {
    if (options_.renew) {
      const Options old = std::exchange(options_, options_.renewed());
      is_due |= old.token != options_.token || old.client != options_.client;
    }
  } catch (const base::Outage& outage) {
    spdlog::debug("keeping the login for Kafka: {}", outage.what());
  }
  if (!is_due) return;
  next_token_ = now + kClaimedLifetime / 2;
  give(handle);
}

void Login::give(rd_kafka_t* handle) {
  const auto user = options_.client.find("sasl.username");
  const auto password = options_.client.find("sasl.password");
  if (user != options_.client.end() && password != options_.client.end()) {
    const Error ignored(rd_kafka_sasl_set_credentials(handle, user->second.c_str(), password->second.c_str()));
  }
  if (options_.token.empty()) return;
  const auto end = std::chrono::system_clock::now().time_since_epoch() + kClaimedLifetime;
  // The library's reason would quote the token.
  if (rd_kafka_oauthbearer_set_token(handle, options_.token.c_str(), end / 1ms, "aftercommit", nullptr, 0, nullptr,
                                     0) != RD_KAFKA_RESP_ERR_NO_ERROR)
    rd_kafka_oauthbearer_set_token_failure(handle, "sink.token is not a bearer token");
}

}  // namespace sinks::kafka
