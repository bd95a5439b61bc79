#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "base/error.h"
#include "sinks/batch.h"

// Where messages go, where the checkpoint is kept, and who may write either. All three interfaces are for one thread
// at a time. Their calls throw Fault or Outage, and return within a second of a stop request.
namespace sinks {

// All the state of one name. A sink stores the bytes and does not look inside.
struct State {
  std::string head;  // small, and written every time
  // Up to many megabytes, and never null. It is written only when it is another object than the last one stored or
  // loaded. A head is always read back with the attachment that it was stored with.
  std::shared_ptr<const std::string> attachment;
};

// What a blocked call is waiting for.
struct Waiting {
  std::string reason;
  bool standby = false;  // the broker is there, and another instance holds the lease
};
// Called about once a second, on the calling thread.
using WaitObserver = std::function<void(const Waiting&)>;

// A message that can never be sent as it is: it is too large, say, or its topic is not a legal name.
struct Refusal {
  size_t index = 0;  // in its batch
  base::Fault why;
};

// The right to publish under a name. It is kept alive between calls.
class Lease {
 public:
  virtual ~Lease() = default;

  // Waits as a standby while another instance holds the lease. Call it again after any failure: it keeps a lease that
  // is still held.
  virtual void acquire(const std::stop_token& stop, const WaitObserver& waiting) = 0;
  // Throws Outage if the lease is known to be lost. Does not block.
  virtual void verify_lease() = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;

  // Names every message of the batch that cannot be sent, in order, and sends nothing. The calls below take only
  // messages that were admitted since the last failure.
  virtual std::vector<Refusal> admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) = 0;

  // Starts sending, and borrows the batch until StateStore::store, which must be the next call. Needs the lease.
  virtual void write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) = 0;
  // As `write`, but it takes the messages out of `batch`, so more can follow before the `store`, which should come
  // within seconds. Returns false, having done nothing, if the sink gains nothing by staging.
  virtual bool stage(Batch& /*batch*/, const std::stop_token& /*stop*/, const WaitObserver& /*waiting*/) {
    return false;
  }
  // As `write`, but it gives up on messages that have had no route for Options::unroutable_after, and returns them in
  // order. The others are acknowledged on return, and a `write` may follow. Only for a sink that routes by exchange.
  virtual std::vector<Refusal> offer(const Batch& /*batch*/, const std::stop_token& /*stop*/,
                                     const WaitObserver& /*waiting*/) {
    throw std::logic_error("this sink has a route for every message");
  }
  // Returns once every message is acknowledged. Needs no lease, and disturbs neither its holder nor the stored state.
  virtual void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) = 0;

  // Throws what would keep the sink from working, as far as that shows without changing anything.
  virtual void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) = 0;
};

class StateStore {
 public:
  virtual ~StateStore() = default;

  // Follows each Lease::acquire. It drops what was written and not stored, where the sink can.
  // Empty only if the name has never had a state: one that is lost or damaged is a Fault.
  virtual std::optional<State> load(const std::stop_token& stop, const WaitObserver& waiting) = 0;
  // For an operator who says where to go on; call it before Lease::acquire. A loss is then only logged, `load` returns
  // the state if that is still whole, and the next `store` makes the name sound again.
  virtual void accept_loss() {}
  // Reads the state without the lease. It creates nothing and fences nobody.
  virtual std::optional<State> peek(const std::stop_token& stop) = 0;
  // Returns once all that was written or staged is acknowledged and the state is stored, never the state first.
  // Where delivery is exactly once, the two take effect together. Needs the lease.
  virtual void store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) = 0;
};

// The three interfaces of one destination, which may share its connections and transactions. A Driver makes it.
class Sink : public Lease, public Transport, public StateStore {};

}  // namespace sinks
