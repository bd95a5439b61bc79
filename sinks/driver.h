#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sinks/finder.h"
#include "sinks/mailbox.h"
#include "sinks/sink.h"

namespace sinks {

struct Options;

// All that others need to know of one kind of sink. Only `confirm_same_place` talks to a broker.
struct Driver {
  std::string_view prefix;  // of its URLs, as a label shows it
  // Sets the address, and whatever else the URL holds. `rest` follows the scheme and any slashes.
  // Throws ConfigError, which starts with `subject` and repeats nothing of the URL.
  void (*parse)(std::string_view url, std::string_view rest, std::string_view subject, Options& options) = nullptr;
  std::unique_ptr<Sink> (*make)(const Options& options) = nullptr;
  std::unique_ptr<Mailbox> (*make_mailbox)(const Options& options) = nullptr;
  // Null if the sink cannot look for a message.
  std::unique_ptr<Finder> (*make_finder)(const Options& options) = nullptr;
  // Whether two sinks of this kind reach the same consumers, as far as their addresses show.
  bool (*is_same_place)(const Options& a, const Options& b) = nullptr;
  // As `is_same_place`, but asks the brokers, which can have many addresses. Null if the addresses tell all.
  bool (*confirm_same_place)(const Options& a, const Options& b, const std::stop_token& stop) = nullptr;

  // How long a dead holder's lease can outlast it.
  std::chrono::seconds lease_expiry{2};
  // The broker turns some messages down, as for their size.
  bool refuses_messages = false;
  // Messages go to an exchange, and their topic is a routing key, which may be any text or none.
  bool routes_by_exchange = false;
  // The broker refuses a topic that is_legal_topic does not pass.
  bool restricts_topics = false;
  // A body that is JSON is nested in a line, so it matters whether a text is.
  bool nests_json = false;
  // Even a replay needs the lease.
  bool has_one_writer = false;
  // What consumers must do to get each message once; empty if nothing.
  std::string_view advice_for_exactly_once;
  // What a proposed config names in place of the URL's password; empty if its URLs have none.
  std::string_view password_variable;
};

extern const Driver kKafka;
extern const Driver kAmqp;
extern const Driver kFile;
extern const Driver kStandardOutput;

struct AmqpOptions {
  std::string host;
  uint16_t port = 0;
  std::string user = "guest";
  std::string password = "guest";
  std::string vhost = "/";
  bool tls = false;
  std::string ca_file;  // by default the system's authorities
  std::string cert_file;
  std::string key_file;
  uint16_t heartbeat_seconds = 5;
};

// Kafka's, for the topics of messages; -1 is the broker's default.
struct NewTopics {
  int partitions = -1;
  int replicas = -1;
  std::map<std::string, std::string> settings;
};

struct Options {
  const Driver* driver = &kStandardOutput;
  std::string name;                           // of the checkpoint and the lease
  std::string address;                        // kafka: host:port,host:port; amqp: host:port; file: the path
  std::filesystem::path state_dir;            // standard output keeps its checkpoint here or, if empty, in memory
  bool exactly_once = true;                   // kafka: use transactions
  std::map<std::string, std::string> client;  // kafka: for librdkafka
  AmqpOptions amqp;
  std::string token;                                          // kafka: for OAUTHBEARER
  std::optional<std::chrono::milliseconds> unroutable_after;  // amqp: see Transport::offer
  NewTopics new_topics;
  // Reads the logins again from their files; null if there are none. Any thread may call it. Throws Rebuff.
  std::function<void(Options&)> renew;

  // For a new connection.
  Options renewed() const {
    Options options = *this;
    if (renew) renew(options);
    return options;
  }
  // Without credentials.
  std::string label() const { return std::string(driver->prefix) + address; }
  bool is_same_place(const Options& other) const {
    return driver == other.driver && driver->is_same_place(*this, other);
  }
  // As `is_same_place`, but where the addresses differ it asks the brokers. Throws Fault or Outage.
  bool reaches_same_place(const Options& other, const std::stop_token& stop) const {
    return is_same_place(other) || (driver == other.driver && driver->confirm_same_place != nullptr &&
                                    driver->confirm_same_place(*this, other, stop));
  }
};

// Picks the driver by the URL's scheme, and lets it read the rest. Throws as Driver::parse does.
void parse_url(std::string_view url, std::string_view subject, Options& options);

// Why librdkafka or the promises rule out one of `Options::client`; empty if it is fine. Does no I/O.
std::optional<std::string> refuse_client_option(const std::string& key, const std::string& value);

inline std::unique_ptr<Sink> make_sink(const Options& options) { return options.driver->make(options); }

}  // namespace sinks
