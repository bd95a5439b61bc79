#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "sinks/batch.h"
#include "sinks/error.h"

namespace sinks {

// All the state of one name. A sink stores the bytes and does not look inside.
struct State {
  std::string head;  // small, and written with every commit
  // Up to many megabytes, and never null. It is written only when it is another object than the last one committed or
  // acquired. A head is always read back with the attachment that it was committed with.
  std::shared_ptr<const std::string> attachment;
};

// Hears what a blocked call is waiting for, about once a second, on the calling thread.
using WaitObserver = std::function<void(const std::string& reason)>;

// Whether that is the lease, and not a broker that is away. Each sink puts these words in such a reason.
inline constexpr std::string_view kHeldByAnother = "which another instance holds";
inline bool is_standby(std::string_view reason) { return reason.find(kHeldByAnother) != std::string_view::npos; }

// Where messages go, and where the checkpoint is kept. For one thread at a time; it keeps its lease and its connections
// alive by itself between calls. Calls throw Fault or Outage, and return within a second of a stop request.
class Sink {
 public:
  virtual ~Sink() = default;

  // Takes the lease, waiting as a standby while another instance holds it, and then reads the checkpoint: empty only if
  // the name has never had one. Call it again after any failure: it keeps a lease that is still held, and drops what
  // was not committed.
  virtual std::optional<State> acquire(const std::stop_token& stop, const WaitObserver& standing_by) = 0;

  // Reads the checkpoint without the lease. It creates nothing and fences nobody.
  virtual std::optional<State> peek(const std::stop_token& stop) = 0;

  // Returns once every message is acknowledged and the checkpoint is stored, never the checkpoint before the messages.
  // Needs the lease.
  virtual void commit(const Batch& batch, const State& checkpoint, const std::stop_token& stop,
                      const WaitObserver& waiting) = 0;

  // Starts sending messages that the next `commit` will count among its own, which should come within seconds. It
  // takes them out of `batch`. Returns false, having done nothing, if the sink gains nothing by that. Needs the lease.
  virtual bool stage(Batch& /*batch*/, const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
    return false;
  }

  // Returns once every message is acknowledged. Needs no lease, and disturbs neither its holder nor the checkpoint.
  virtual void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) = 0;

  // Throws what would keep `acquire` or `commit` from working, as far as that shows without changing anything.
  virtual void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) = 0;

  // Throws Outage if the lease is known to be lost. Does not block.
  virtual void verify_lease() = 0;
};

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

struct Options {
  enum class Kind { kafka, amqp, file, standard_output };

  Kind kind = Kind::standard_output;
  std::string name;                           // of the checkpoint and the lease
  std::string address;                        // kafka: host:port,host:port; amqp: host:port; file: the path
  std::filesystem::path state_dir;            // standard_output keeps its checkpoint here or, if empty, in memory
  bool exactly_once = true;                   // kafka: use transactions
  std::map<std::string, std::string> client;  // kafka: for librdkafka
  AmqpOptions amqp;
};

// Why librdkafka or the promises rule out one of `Options::client`; empty if it is fine. Does no I/O.
std::optional<std::string> refuse_client_option(const std::string& key, const std::string& value);

// Does no I/O.
std::unique_ptr<Sink> make_sink(const Options& options);

}  // namespace sinks
