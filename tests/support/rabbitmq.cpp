#include "tests/support/rabbitmq.h"

#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <fmt/core.h>

#include <memory>
#include <set>
#include <span>

#include "tests/support/consumers.h"
#include "tests/support/port.h"

namespace support {
namespace {

constexpr amqp_channel_t kChannel = 1;

amqp_bytes_t bytes(const std::string& text) { return amqp_cstring_bytes(text.c_str()); }

std::string text(amqp_bytes_t bytes) { return {static_cast<const char*>(bytes.bytes), bytes.len}; }

void require(const amqp_rpc_reply_t& reply) {
  if (reply.reply_type == AMQP_RESPONSE_NORMAL) return;
  if (reply.reply_type != AMQP_RESPONSE_SERVER_EXCEPTION) {
    throw std::runtime_error(fmt::format("RabbitMQ: {}", amqp_error_string2(reply.library_error)));
  }
  // connection.close has the same fields.
  throw std::runtime_error(text(static_cast<const amqp_channel_close_t*>(reply.reply.decoded)->reply_text));
}

// A connection with one channel, and a client that shares no code with the sink.
class Client {
 public:
  explicit Client(uint16_t port) {
    if (amqp_socket_open(amqp_tcp_socket_new(get()), "127.0.0.1", port) != AMQP_STATUS_OK) {
      throw std::runtime_error("RabbitMQ is not listening");
    }
    require(amqp_login(get(), "/", 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN, "guest", "guest"));
    call(amqp_channel_open);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { amqp_connection_close(get(), AMQP_REPLY_SUCCESS); }

  amqp_connection_state_t get() const { return state_.get(); }

  template <typename Method, typename... Arguments>
  auto call(Method method, Arguments... arguments) const -> decltype(method(get(), kChannel, arguments...)) {
    auto* answer = method(get(), kChannel, arguments...);
    require(amqp_get_rpc_reply(get()));
    return answer;
  }

 private:
  std::unique_ptr<amqp_connection_state_t_, decltype(&amqp_destroy_connection)> state_{amqp_new_connection(),
                                                                                       amqp_destroy_connection};
};

Message to_message(const amqp_envelope_t& envelope) {
  const amqp_basic_properties_t& properties = envelope.message.properties;
  const auto has = [&](amqp_flags_t flag) { return (properties._flags & flag) != 0; };
  Message message{.topic = text(envelope.routing_key), .value = text(envelope.message.body)};
  auto& all = message.headers;
  all["@exchange"] = text(envelope.exchange);
  if (has(AMQP_BASIC_MESSAGE_ID_FLAG)) all["@message_id"] = text(properties.message_id);
  if (has(AMQP_BASIC_TYPE_FLAG)) all["@type"] = text(properties.type);
  if (has(AMQP_BASIC_TIMESTAMP_FLAG)) all["@timestamp"] = std::to_string(properties.timestamp);
  if (has(AMQP_BASIC_CONTENT_TYPE_FLAG)) all["@content_type"] = text(properties.content_type);
  if (has(AMQP_BASIC_DELIVERY_MODE_FLAG)) all["@delivery_mode"] = std::to_string(properties.delivery_mode);
  if (!has(AMQP_BASIC_HEADERS_FLAG)) return message;
  for (const auto& header : std::span(properties.headers.entries, properties.headers.num_entries)) {
    if (header.value.kind != AMQP_FIELD_KIND_UTF8) continue;
    const std::string name = text(header.key);
    (name == "key" ? message.key : all[name]) = text(header.value.value.bytes);
  }
  return message;
}

}  // namespace

RabbitMq::RabbitMq(const Strings& settings) : port_(free_port()) {
  command_ =
      Strings{
          project_file("scripts/server"), "rabbitmq", dir_.path(), std::to_string(port_), std::to_string(free_port()),
          std::to_string(free_port())} +
      settings;
  start();
}

void RabbitMq::start() {
  process_.emplace(command_);
  // The first start on a machine may download the broker.
  process_->wait_until("RabbitMQ to start", [&] { return listening(port_); }, 10min);
}

std::string RabbitMq::control(const Strings& arguments) const {
  return run_tool(Strings{project_file("scripts/server"), "rabbitmqctl", dir_.path()} + arguments);
}

void RabbitMq::declare_exchange(const std::string& exchange, const std::string& type) const {
  Client(port_).call(amqp_exchange_declare, bytes(exchange), bytes(type), 0, 1, 0, 0, amqp_empty_table);
}

void RabbitMq::declare_queue(const std::string& queue, const QueueArguments& arguments) const {
  std::vector<amqp_table_entry_t> entries;
  for (const auto& [name, value] : arguments) {
    if (const int* number = std::get_if<int>(&value)) {
      entries.push_back({bytes(name), {AMQP_FIELD_KIND_I32, {.i32 = *number}}});
    } else {
      entries.push_back({bytes(name), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes(std::get<std::string>(value))}}});
    }
  }
  const amqp_table_t table{static_cast<int>(entries.size()), entries.data()};
  Client(port_).call(amqp_queue_declare, bytes(queue), 0, 1, 0, 0, table);
}

void RabbitMq::bind(const std::string& queue, const std::string& exchange, const std::string& pattern) const {
  Client(port_).call(amqp_queue_bind, bytes(queue), bytes(exchange), bytes(pattern), amqp_empty_table);
}

void RabbitMq::purge(const std::string& queue) const { Client(port_).call(amqp_queue_purge, bytes(queue)); }

void RabbitMq::delete_queue(const std::string& queue) const {
  Client(port_).call(amqp_queue_delete, bytes(queue), 0, 0);
}

void RabbitMq::delete_exchange(const std::string& exchange) const {
  Client(port_).call(amqp_exchange_delete, bytes(exchange), 0);
}

void RabbitMq::publish(const std::string& queue, const std::string& body) const {
  const Client client(port_);
  amqp_basic_publish(client.get(), kChannel, amqp_empty_bytes, bytes(queue), 0, 0, nullptr, bytes(body));
  // The queue answers this after it has taken the message.
  client.call(amqp_queue_declare, bytes(queue), 1, 0, 0, 0, amqp_empty_table);
}

void RabbitMq::publish_confirmed(const Messages& messages) const {
  constexpr size_t kWindow = 4096;
  const Client client(port_);
  client.call(amqp_confirm_select);
  std::set<uint64_t> unconfirmed;
  const auto await_confirm = [&] {
    amqp_maybe_release_buffers(client.get());
    amqp_frame_t frame{};
    if (amqp_simple_wait_frame(client.get(), &frame) != AMQP_STATUS_OK ||
        frame.payload.method.id != AMQP_BASIC_ACK_METHOD)
      throw std::runtime_error("RabbitMQ has not confirmed a message");
    const auto& ack = *static_cast<const amqp_basic_ack_t*>(frame.payload.method.decoded);
    unconfirmed.erase(ack.multiple != 0 ? unconfirmed.begin() : unconfirmed.lower_bound(ack.delivery_tag),
                      unconfirmed.upper_bound(ack.delivery_tag));
  };
  std::vector<amqp_table_entry_t> fields;
  for (uint64_t tag = 0; const Message& message : messages) {
    fields.assign(1, {amqp_cstring_bytes("key"), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes(message.key)}}});
    for (const auto& [name, value] : message.headers) {
      if (!name.starts_with('@')) fields.push_back({bytes(name), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes(value)}}});
    }
    const amqp_basic_properties_t properties{._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_HEADERS_FLAG |
                                                       AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG,
                                             .content_type = bytes(message.headers.at("@content_type")),
                                             .headers = {static_cast<int>(fields.size()), fields.data()},
                                             .delivery_mode = AMQP_DELIVERY_PERSISTENT,
                                             .message_id = bytes(message.headers.at("@message_id"))};
    amqp_basic_publish(client.get(), kChannel, bytes(message.headers.at("@exchange")), bytes(message.topic), 1, 0,
                       &properties, bytes(message.value.value()));
    unconfirmed.insert(++tag);
    while (unconfirmed.size() >= kWindow) await_confirm();
  }
  while (!unconfirmed.empty()) await_confirm();
}

bool RabbitMq::has_queue(const std::string& queue) const {
  const Client client(port_);
  return amqp_queue_declare(client.get(), kChannel, bytes(queue), 1, 0, 0, 0, amqp_empty_table) != nullptr;
}

size_t RabbitMq::depth(const std::string& queue) const {
  return Client(port_).call(amqp_queue_declare, bytes(queue), 1, 0, 0, 0, amqp_empty_table)->message_count;
}

Messages RabbitMq::take(const std::string& queue) const {
  const size_t count = depth(queue);
  if (count == 0) return {};
  const Client client(port_);
  client.call(amqp_basic_consume, bytes(queue), amqp_empty_bytes, 0, 0, 0, amqp_empty_table);
  Messages messages;
  amqp_envelope_t envelope{};
  while (messages.size() < count) {
    timeval patience{std::chrono::duration_cast<std::chrono::seconds>(kPatience).count(), 0};
    amqp_maybe_release_buffers(client.get());
    require(amqp_consume_message(client.get(), &envelope, &patience, 0));
    messages.push_back(to_message(envelope));
    amqp_destroy_envelope(&envelope);
  }
  // Later arrivals go back. Only closing the channel waits for the acknowledgement to take effect.
  amqp_basic_ack(client.get(), kChannel, count, 1);
  require(amqp_channel_close(client.get(), kChannel, AMQP_REPLY_SUCCESS));
  return messages;
}

Messages RabbitMq::take(const std::string& queue, size_t count) const {
  if (!within(kPatience, [&] { return depth(queue) >= count; })) {
    throw std::runtime_error(fmt::format("only {} of {} messages reached {}", depth(queue), count, queue));
  }
  return take(queue);
}

void follow(const RabbitMq& rabbitmq, const std::string& queue, const std::stop_token& stop, const Arrivals& handler) {
  const Client client(rabbitmq.port());
  client.call(amqp_basic_consume, bytes(queue), amqp_empty_bytes, 0, 0, 0, amqp_empty_table);
  for (uint64_t delivered = 0; !stop.stop_requested();) {
    Messages messages;
    for (amqp_envelope_t envelope{};; amqp_destroy_envelope(&envelope)) {
      timeval patience{0, messages.empty() ? 100'000 : 0};
      amqp_maybe_release_buffers(client.get());
      const amqp_rpc_reply_t reply = amqp_consume_message(client.get(), &envelope, &patience, 0);
      if (reply.library_error == AMQP_STATUS_TIMEOUT) break;
      require(reply);
      messages.push_back(to_message(envelope));
    }
    if (messages.empty()) continue;
    handler(messages);
    amqp_basic_ack(client.get(), kChannel, delivered += messages.size(), 1);
  }
}

}  // namespace support
