#include "sinks/kafka/client.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>

#include "sinks/denied.h"
#include "sinks/store_name.h"

namespace sinks::kafka {
namespace {

using namespace std::chrono_literals;

// librdkafka repeats an error that lasts every 30 s.
constexpr auto kTroubleLifetime = 40s;
constexpr auto kOptionsFix = "correct sink.options; librdkafka's CONFIGURATION.md describes them";

// What matters in librdkafka's log also arrives as an error, and is reported by whoever waits.
template <spdlog::level::level_enum level>
void log(const rd_kafka_t* /*handle*/, int /*severity*/, const char* facility, const char* text) {
  spdlog::log(level, "librdkafka {}: {}", facility, text);
}

Conf configure(const Options& options, const Settings& settings) {
  const Settings common{{"bootstrap.servers", options.address},
                        {"client.id", store_name(options)},
                        {"socket.nagle.disable", "true"},
                        {"socket.keepalive.enable", "true"},
                        {"reconnect.backoff.ms", "20"},
                        {"reconnect.backoff.max.ms", "1000"},
                        {"retry.backoff.ms", "20"},
                        {"allow.auto.create.topics", "false"},
                        {"enable.metrics.push", "false"}};
  Conf conf(rd_kafka_conf_new());
  for (const auto* layer : {&common, &settings, &options.client}) {
    for (const auto& [key, value] : *layer) {
      std::array<char, 512> error{};
      if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), error.data(), error.size()) != RD_KAFKA_CONF_OK) {
        throw base::Fault(fmt::format("librdkafka refuses the option {}: {}", key, error.data()), kOptionsFix);
      }
    }
  }
  rd_kafka_conf_set_log_cb(conf.get(),
                           options.client.contains("debug") ? log<spdlog::level::info> : log<spdlog::level::debug>);
  rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR);
  return conf;
}

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Empty for an outage.
std::string_view fix_for(rd_kafka_resp_err_t code, std::string_view detail) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
      // A connection that breaks during the login has the same code.
      if (mentions(detail, "Local: ") || mentions(detail, "Disconnected")) return {};
      if (mentions(detail, "token"))
        return "check the sasl.oauthbearer settings in sink.options or sink.token, and the token's issuer";
      return "check sasl.mechanism, sasl.username and sasl.password in sink.options";
    case RD_KAFKA_RESP_ERR__SSL:
      if (!mentions(detail, "certificate") && !mentions(detail, "alert") && !mentions(detail, "wrong version")) {
        return {};
      }
      return "check security.protocol and ssl.ca.location in sink.options, that the broker's certificate names the "
             "host in sink.url, and ssl.certificate.location and ssl.key.location if the broker asks for them";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return "allow this user Write, DescribeConfigs and (unless they exist) Create on its topics, and also Read on "
             "aftercommit.NAME; a backfill needs those on aftercommit.NAME.requests";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return "allow this user Read on the consumer group aftercommit.NAME";
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return "allow this user Write on the transactional id aftercommit.NAME";
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return "allow this user Write on its topics, and IdempotentWrite on the cluster";
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
      if (mentions(detail, "KIP-464")) return "create the topic by hand, or use Kafka 2.4 or later";
      return "use a newer broker or, if it only lacks transactions, set sink.delivery = \"at-least-once\"";
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return "set transaction.timeout.ms in sink.options to no more than the broker's transaction.max.timeout.ms";
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
      return "set session.timeout.ms in sink.options to the broker's group.min.session.timeout.ms";
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
      return "stop the other program that uses the consumer group aftercommit.NAME";
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return "raise the topic's max.message.bytes and segment.bytes, and allow this user DescribeConfigs on it";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
      return "the broker's log says what is wrong; check the topic's settings, this machine's clock and "
             "compression.type in sink.options, and allow this user DescribeConfigs on a compacted topic";
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      return "create the topic by hand (aftercommit.NAME with one partition and cleanup.policy=compact), or use "
             "another name";
    default:
      return {};
  }
}

// The same messages would be refused again.
bool is_lasting(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
         code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
}

}  // namespace

void fail_if_refused(rd_kafka_resp_err_t code, std::string_view action, std::string_view detail) {
  const std::string fix(fix_for(code, detail));
  if (fix.empty()) return;
  const std::string cause = fmt::format("cannot {}: {}", action, detail);
  if (is_lasting(code)) throw base::Fault(cause, fix);
  const bool at_login = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
  throw Denied(at_login ? Denied::What::connection : Denied::What::request, cause, fix);
}

Client::Client(rd_kafka_type_t type, const Options& options, const Settings& settings, Listener listener)
    : address_(options.address), listener_(std::move(listener)), login_(options) {
  Conf conf = configure(login_.options(), settings);
  std::array<char, 512> error{};
  handle_.reset(rd_kafka_new(type, conf.get(), error.data(), error.size()));
  if (!handle_) {
    // It reads certificates and keys, which may be in the middle of a renewal.
    throw Denied(Denied::What::connection, fmt::format("cannot set up a Kafka client: {}", error.data()), kOptionsFix);
  }
  std::ignore = conf.release();  // the instance owns it now

  const bool in_group = settings.contains("group.id");
  if (in_group) rd_kafka_poll_set_consumer(get());
  events_.reset(in_group ? rd_kafka_queue_get_consumer(get()) : rd_kafka_queue_get_main(get()));
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

// Leaving a group waits for the broker, so it is left to Membership, which can give up.
void Client::destroy(rd_kafka_t* handle) { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

uint64_t Client::number_setting(const char* key) const {
  std::array<char, 32> value{};
  size_t size = value.size();
  rd_kafka_conf_get(rd_kafka_conf(get()), key, value.data(), &size);
  return std::stoull(value.data());
}

TopicHandle Client::open_topic(const std::string& name) const {
  TopicHandle topic(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (!topic) {
    throw base::Fault(fmt::format("cannot open topic {}: {}", name, rd_kafka_err2str(rd_kafka_last_error())),
                      kOptionsFix);
  }
  return topic;
}

std::optional<int32_t> Client::live_broker() const {
  const rd_kafka_metadata_t* answer = nullptr;
  // Asking for only the known topics would let the broker create those that it lacks.
  if (rd_kafka_metadata(get(), 1, nullptr, &answer, 500) != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
  const Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  // The connection that it bootstrapped from has no id.
  return metadata->orig_broker_id >= 0 ? std::optional(metadata->orig_broker_id) : std::nullopt;
}

void Client::tick(Wait& wait, std::string_view task) const {
  std::unique_lock lock(mutex_);
  const Trouble trouble = trouble_;
  lock.unlock();
  std::string reason = fmt::format("Kafka at {} to {}", address_, task);
  if (!trouble.text.empty() && Wait::Clock::now() - trouble.time < kTroubleLifetime) {
    fail_if_refused(trouble.code, "use Kafka at " + address_, trouble.text);
    reason += fmt::format(" ({})", trouble.text);
  }
  wait.tick(reason);
}

void Client::pause(Wait& wait, std::string_view task) const {
  tick(wait, task);
  std::this_thread::sleep_for(50ms);
}

void Client::forget_error() {
  const std::lock_guard lock(mutex_);
  trouble_ = {};
}

void Client::serve(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { rd_kafka_queue_yield(events_.get()); });
  while (!stop.stop_requested()) {
    login_.supply(get());
    const Event event(rd_kafka_queue_poll(events_.get(), 500));
    if (!event || rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH) continue;
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) {
      note(rd_kafka_event_error(event.get()), rd_kafka_event_error_string(event.get()));
    } else if (listener_) {
      listener_(get(), event.get());
    }
  }
}

void Client::note(rd_kafka_resp_err_t code, const char* text) {
  // This one only sums up the errors before it, which say more.
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;
  // The connection's name before the cause, and the timings after it, would make each report of one outage look new.
  std::string_view cause = text;
  for (size_t end = 0; (end = cause.find(": ")) < cause.find(' ');) cause.remove_prefix(end + 2);
  cause = cause.substr(0, cause.rfind(" (after "));
  const std::lock_guard lock(mutex_);
  trouble_ = {code, std::string(cause), Wait::Clock::now()};
}

}  // namespace sinks::kafka
