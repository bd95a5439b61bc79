#include "sinks/amqp/connection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sinks/amqp/bytes.h"
#include "sinks/amqp/login.h"
#include "sinks/denied.h"

namespace sinks::amqp {
namespace {

using namespace std::chrono_literals;

constexpr amqp_channel_t kChannel = 1;

template <typename Method>
const Method& as(const amqp_method_t& method) {
  return *static_cast<const Method*>(method.decoded);
}

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace

Connection::Connection(const Options& options)
    : address_(options.address),
      permit_(fmt::format("let the user \"{}\" configure and read ^aftercommit\\. and write to amq.default and the "
                          "rules' exchanges, with rabbitmqctl set_permissions",
                          options.amqp.user)),
      state_(amqp_new_connection(), amqp_destroy_connection) {
  if (!state_) throw std::bad_alloc();
  log_in(state_.get(), options);
  socket_ = fcntl(amqp_get_sockfd(state_.get()), F_DUPFD_CLOEXEC, 0);
  if (socket_ < 0) check(AMQP_STATUS_SOCKET_ERROR);
}

Connection::~Connection() { ::close(socket_); }

// The answer lasts until the next call.
template <typename Request>
const void* Connection::exchange(amqp_method_number_t method, Request request, amqp_method_number_t answer) {
  check(amqp_send_method(state_.get(), kChannel, method, &request));
  while (true) {
    const amqp_method_t next = next_method(1s);
    if (next.id == answer) return next.decoded;
    Notice notice = handle(next);
    if (notice.kind == Notice::Kind::delivered) delivered_.push_back(std::move(notice.text));
  }
}

template <typename Request>
const void* Connection::call(amqp_method_number_t method, Request request, amqp_method_number_t answer) {
  open_channel();
  return exchange(method, request, answer);
}

void Connection::open_channel() {
  if (channel_open_) return;
  exchange(AMQP_CHANNEL_OPEN_METHOD, amqp_channel_open_t{}, AMQP_CHANNEL_OPEN_OK_METHOD);
  exchange(AMQP_CONFIRM_SELECT_METHOD, amqp_confirm_select_t{}, AMQP_CONFIRM_SELECT_OK_METHOD);
  channel_open_ = true;
  last_tag_ = 0;
}

void Connection::declare_queue(const std::string& queue, std::optional<int> keep) {
  std::vector arguments{text_field("x-queue-type", "classic")};
  if (keep) {
    arguments.push_back({bytes("x-max-length"), {AMQP_FIELD_KIND_I32, {.i32 = *keep}}});
    arguments.push_back(text_field("x-overflow", "drop-head"));
  }
  try {
    call(AMQP_QUEUE_DECLARE_METHOD,
         amqp_queue_declare_t{.queue = bytes(queue), .durable = 1, .arguments = table(arguments)},
         AMQP_QUEUE_DECLARE_OK_METHOD);
  } catch (const ChannelClosed& refusal) {
    if (refusal.code() != AMQP_PRECONDITION_FAILED) throw;
    throw base::Fault(refusal.what(),
                      fmt::format("leave it to aftercommit to declare {}, or choose another name", queue));
  }
}

bool Connection::claim_queue(const std::string& queue) try {
  call(AMQP_QUEUE_DECLARE_METHOD, amqp_queue_declare_t{.queue = bytes(queue), .exclusive = 1},
       AMQP_QUEUE_DECLARE_OK_METHOD);
  return true;
} catch (const ChannelClosed& refusal) {
  if (refusal.code() != AMQP_RESOURCE_LOCKED) throw;
  return false;
}

uint32_t Connection::count_ready(const std::string& queue) {
  const void* answer = call(AMQP_QUEUE_DECLARE_METHOD, amqp_queue_declare_t{.queue = bytes(queue), .passive = 1},
                            AMQP_QUEUE_DECLARE_OK_METHOD);
  return static_cast<const amqp_queue_declare_ok_t*>(answer)->message_count;
}

std::optional<uint32_t> Connection::count_messages(const std::string& queue) try {
  return count_ready(queue);
} catch (const ChannelClosed& refusal) {
  // A queue whose node is down has the same code.
  if (!mentions(refusal.what(), "NOT_FOUND - no queue")) throw;
  return std::nullopt;
}

std::optional<bool> Connection::has_exchange(const std::string& name) try {
  call(AMQP_EXCHANGE_DECLARE_METHOD, amqp_exchange_declare_t{.exchange = bytes(name), .passive = 1},
       AMQP_EXCHANGE_DECLARE_OK_METHOD);
  return true;
} catch (const ChannelClosed& refusal) {
  if (refusal.code() != AMQP_NOT_FOUND) throw;
  return false;
} catch (const Denied&) {
  return std::nullopt;
}

void Connection::declare_unused_exchange(const std::string& name) {
  call(AMQP_EXCHANGE_DECLARE_METHOD,
       amqp_exchange_declare_t{.exchange = bytes(name), .type = bytes("fanout"), .durable = 1, .internal = 1},
       AMQP_EXCHANGE_DECLARE_OK_METHOD);
}

// AMQP tells an exchange's type only in refusing to declare it with another. The argument is invalid, so that a missing
// exchange is not made.
bool Connection::may_delay(const std::string& exchange) try {
  if (exchange.empty() || exchange.starts_with("amq.")) return false;
  std::array arguments{amqp_table_entry_t{bytes("alternate-exchange"), {AMQP_FIELD_KIND_I32, {.i32 = 0}}}};
  call(AMQP_EXCHANGE_DECLARE_METHOD,
       amqp_exchange_declare_t{.exchange = bytes(exchange), .type = bytes("direct"), .arguments = table(arguments)},
       AMQP_EXCHANGE_DECLARE_OK_METHOD);
  return false;
} catch (const ChannelClosed& refusal) {
  if (refusal.code() != AMQP_PRECONDITION_FAILED) throw;
  const auto is_current = [&](std::string_view type) { return mentions(refusal.what(), fmt::format("is '{}'", type)); };
  return mentions(refusal.what(), "inequivalent arg 'type'") &&
         std::ranges::none_of(std::array{"topic", "fanout", "headers"}, is_current);
} catch (const Denied&) {
  return true;
}

void Connection::purge(const std::string& queue) {
  call(AMQP_QUEUE_PURGE_METHOD, amqp_queue_purge_t{.queue = bytes(queue)}, AMQP_QUEUE_PURGE_OK_METHOD);
}

bool Connection::consume_alone(const std::string& queue) try {
  call(AMQP_BASIC_CONSUME_METHOD, amqp_basic_consume_t{.queue = bytes(queue), .exclusive = 1},
       AMQP_BASIC_CONSUME_OK_METHOD);
  return true;
} catch (const ChannelClosed& refusal) {
  if (refusal.code() != AMQP_ACCESS_REFUSED) throw;
  return false;
}

std::vector<std::string> Connection::browse(const std::string& queue,
                                            const std::function<bool(std::string_view)>& taken) {
  delivered_.clear();
  // Overrides the broker's default_consumer_prefetch, at which deliveries would stall.
  const auto lift_prefetch = [&] { call(AMQP_BASIC_QOS_METHOD, amqp_basic_qos_t{}, AMQP_BASIC_QOS_OK_METHOD); };
  for (lift_prefetch(); !consume_alone(queue); lift_prefetch()) {
    set_waiting_for(fmt::format("another consumer to leave the queue {}", queue));
    pause(50ms);
  }
  set_waiting_for("");
  while (count_ready(queue) > 0) pause(1ms);
  // The last deliveries may follow that answer, but not the next.
  count_ready(queue);
  // The channel has had no other deliveries, so their tags count from one.
  for (size_t i = 0; taken && i < delivered_.size(); ++i) {
    if (taken(delivered_[i])) check(amqp_basic_ack(state_.get(), kChannel, i + 1, 0));
  }
  // In one step, the queue takes its messages back and admits the next reader.
  call(AMQP_CHANNEL_CLOSE_METHOD, amqp_channel_close_t{.reply_code = AMQP_REPLY_SUCCESS}, AMQP_CHANNEL_CLOSE_OK_METHOD);
  channel_open_ = false;
  return std::exchange(delivered_, {});
}

std::optional<std::string> Connection::misfit(const Message& message) {
  return properties_.misfit(message, amqp_get_frame_max(state_.get()));
}

bool Connection::ready_to_publish() {
  if (amqp_frames_enqueued(state_.get()) != 0 || amqp_data_in_buffer(state_.get()) != 0) return false;
  pollfd socket{.fd = socket_, .events = POLLIN | POLLOUT};
  return poll(&socket, 1, 0) == 1 && socket.revents == POLLOUT;
}

uint64_t Connection::publish(const Message& message, bool mandatory) {
  open_channel();
  check(amqp_basic_publish(state_.get(), kChannel, bytes(message.exchange), bytes(message.topic), mandatory ? 1 : 0, 0,
                           &properties_.of(message), bytes(message.body.bytes)));
  return ++last_tag_;
}

// A channel returns a message as it routes it, and takes its methods in order. This one changes nothing.
void Connection::ask_if_routed() {
  amqp_channel_flow_t flow{.active = 1};
  check(amqp_send_method(state_.get(), kChannel, AMQP_CHANNEL_FLOW_METHOD, &flow));
}

Notice Connection::receive(std::chrono::milliseconds timeout) { return handle(next_method(timeout)); }

void Connection::pause(std::chrono::milliseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  for (; time > 0ms; time = std::chrono::ceil<std::chrono::milliseconds>(end - std::chrono::steady_clock::now())) {
    Notice notice = receive(time);
    if (notice.kind == Notice::Kind::delivered) delivered_.push_back(std::move(notice.text));
  }
}

void Connection::close() { amqp_connection_close(state_.get(), AMQP_REPLY_SUCCESS); }

// Its id is 0 if none came.
amqp_method_t Connection::next_method(std::chrono::milliseconds timeout) {
  amqp_maybe_release_buffers(state_.get());
  timeval limit{timeout / 1s, timeout % 1s / 1us};
  amqp_frame_t frame{};
  const int status = amqp_simple_wait_frame_noblock(state_.get(), &frame, &limit);
  if (status == AMQP_STATUS_TIMEOUT) return {};
  check(status);
  if (frame.frame_type != AMQP_FRAME_METHOD) check(AMQP_STATUS_UNEXPECTED_STATE);
  return frame.payload.method;
}

Notice Connection::handle(const amqp_method_t& method) {
  switch (method.id) {
    case AMQP_BASIC_ACK_METHOD:
      return {Notice::Kind::ack, as<amqp_basic_ack_t>(method).delivery_tag, as<amqp_basic_ack_t>(method).multiple != 0};
    case AMQP_BASIC_NACK_METHOD:
      return {Notice::Kind::nack, as<amqp_basic_nack_t>(method).delivery_tag,
              as<amqp_basic_nack_t>(method).multiple != 0};
    case AMQP_CHANNEL_FLOW_OK_METHOD:
      return {Notice::Kind::routed};
    case AMQP_BASIC_RETURN_METHOD:
      return read_content(Notice::Kind::returned);
    case AMQP_BASIC_DELIVER_METHOD:
      return read_content(Notice::Kind::delivered);
    case AMQP_CHANNEL_CLOSE_METHOD:
      channel_closed(as<amqp_channel_close_t>(method));
    case AMQP_CONNECTION_CLOSE_METHOD:
      throw base::Outage(fmt::format("RabbitMQ at {} closed the connection: {}", address_,
                                     view(as<amqp_connection_close_t>(method).reply_text)));
    case AMQP_CONNECTION_BLOCKED_METHOD: {
      const std::lock_guard lock(mutex_);
      alarm_ = view(as<amqp_connection_blocked_t>(method).reason);
      return {};
    }
    case AMQP_CONNECTION_UNBLOCKED_METHOD: {
      const std::lock_guard lock(mutex_);
      alarm_.reset();
      return {};
    }
    default:
      return {};
  }
}

Notice Connection::read_content(Notice::Kind kind) {
  amqp_message_t message{};
  if (amqp_read_message(state_.get(), kChannel, &message, 0).reply_type != AMQP_RESPONSE_NORMAL) {
    check(AMQP_STATUS_CONNECTION_CLOSED);
  }
  const std::unique_ptr<amqp_message_t, void (*)(amqp_message_t*)> owner(&message, amqp_destroy_message);
  return {.kind = kind,
          .text = std::string(view(kind == Notice::Kind::returned ? message.properties.message_id : message.body))};
}

void Connection::channel_closed(const amqp_channel_close_t& close) {
  const std::string cause = fmt::format("RabbitMQ at {} answered {}", address_, view(close.reply_text));
  channel_open_ = false;
  amqp_channel_close_ok_t answer{};
  check(amqp_send_method(state_.get(), kChannel, AMQP_CHANNEL_CLOSE_OK_METHOD, &answer));
  if (close.reply_code == AMQP_ACCESS_REFUSED && !mentions(cause, "in exclusive use"))
    throw Denied(Denied::What::request, cause, permit_);
  throw ChannelClosed(close.reply_code, cause);
}

void Connection::check(int status) const {
  if (status == AMQP_STATUS_OK) return;
  throw base::Outage(fmt::format("the connection to RabbitMQ at {} is lost: {}", address_, amqp_error_string2(status)));
}

void Connection::cut() const { shutdown(socket_, SHUT_RDWR); }

void Connection::set_waiting_for(std::string reason, bool standby) {
  const std::lock_guard lock(mutex_);
  waiting_ = {std::move(reason), standby};
}

Waiting Connection::waiting_for() const {
  const std::lock_guard lock(mutex_);
  if (alarm_) return {fmt::format("RabbitMQ at {}, which has blocked publishers: {}", address_, *alarm_)};
  return waiting_.reason.empty() ? Waiting{fmt::format("RabbitMQ at {} to answer", address_)} : waiting_;
}

}  // namespace sinks::amqp
