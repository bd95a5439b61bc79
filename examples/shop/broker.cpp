#include "examples/shop/broker.h"

#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <fmt/core.h>

#include <stdexcept>
#include <vector>

#include "examples/shop/environment.h"

namespace shop {
namespace {

constexpr amqp_channel_t kChannel = 1;
constexpr int kHeartbeatSeconds = 30;
constexpr uint16_t kPrefetch = 20;

amqp_bytes_t bytes(const std::string& text) { return amqp_cstring_bytes(text.c_str()); }

std::string text(amqp_bytes_t bytes) { return {static_cast<const char*>(bytes.bytes), bytes.len}; }

[[noreturn]] void fail(const std::string& action, const std::string& cause) {
  throw std::runtime_error(fmt::format("RabbitMQ: cannot {}: {}", action, cause));
}

void check(const std::string& action, int status) {
  if (status != AMQP_STATUS_OK) fail(action, amqp_error_string2(status));
}

void check(const std::string& action, const amqp_rpc_reply_t& reply) {
  if (reply.reply_type == AMQP_RESPONSE_NORMAL) return;
  if (reply.reply_type != AMQP_RESPONSE_SERVER_EXCEPTION) fail(action, amqp_error_string2(reply.library_error));
  fail(action, text(reply.reply.id == AMQP_CHANNEL_CLOSE_METHOD
                        ? static_cast<amqp_channel_close_t*>(reply.reply.decoded)->reply_text
                        : static_cast<amqp_connection_close_t*>(reply.reply.decoded)->reply_text));
}

}  // namespace

Broker::Broker() : connection_(amqp_new_connection(), amqp_destroy_connection) {
  std::string url = setting("AMQP_URL", "amqp://127.0.0.1");
  amqp_connection_info address;
  check("read AMQP_URL", amqp_parse_url(url.data(), &address));
  if (address.ssl != 0) fail("use AMQP_URL", "the shop speaks only amqp://");
  const char* vhost = *address.vhost == '\0' ? "/" : address.vhost;

  check("connect", amqp_socket_open(amqp_tcp_socket_new(connection_.get()), address.host, address.port));
  check("log in", amqp_login(connection_.get(), vhost, 0, AMQP_DEFAULT_FRAME_SIZE, kHeartbeatSeconds,
                             AMQP_SASL_METHOD_PLAIN, address.user, address.password));
  amqp_channel_open(connection_.get(), kChannel);
  check_reply("open a channel");
  amqp_basic_qos(connection_.get(), kChannel, 0, kPrefetch, /*global=*/0);
  check_reply("set the prefetch");
}

void Broker::declare_exchange(const std::string& name) {
  amqp_exchange_declare(connection_.get(), kChannel, bytes(name), amqp_cstring_bytes("topic"), /*passive=*/0,
                        /*durable=*/1, /*auto_delete=*/0, /*internal=*/0, amqp_empty_table);
  check_reply("declare " + name);
}

void Broker::declare_queue(const std::string& name, const Arguments& arguments) {
  std::vector<amqp_table_entry_t> entries;
  for (const auto& [key, value] : arguments) {
    if (const auto* number = std::get_if<int64_t>(&value)) {
      entries.push_back({bytes(key), {AMQP_FIELD_KIND_I64, {.i64 = *number}}});
    } else {
      entries.push_back({bytes(key), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes(std::get<std::string>(value))}}});
    }
  }
  amqp_queue_declare(connection_.get(), kChannel, bytes(name), /*passive=*/0, /*durable=*/1, /*exclusive=*/0,
                     /*auto_delete=*/0, {static_cast<int>(entries.size()), entries.data()});
  check_reply("declare " + name);
}

void Broker::bind(const std::string& queue, const std::string& exchange, const std::string& pattern) {
  amqp_queue_bind(connection_.get(), kChannel, bytes(queue), bytes(exchange), bytes(pattern), amqp_empty_table);
  check_reply("bind " + queue);
}

void Broker::subscribe(const std::string& queue) {
  amqp_basic_consume(connection_.get(), kChannel, bytes(queue), /*consumer_tag=*/bytes(queue), /*no_local=*/0,
                     /*no_ack=*/0, /*exclusive=*/0, amqp_empty_table);
  check_reply("subscribe to " + queue);
}

Delivery Broker::receive() {
  amqp_maybe_release_buffers(connection_.get());
  amqp_envelope_t envelope;
  check("receive", amqp_consume_message(connection_.get(), &envelope, nullptr, 0));
  const amqp_basic_properties_t& properties = envelope.message.properties;
  Delivery delivery{.tag = envelope.delivery_tag,
                    .queue = text(envelope.consumer_tag),
                    .id = (properties._flags & AMQP_BASIC_MESSAGE_ID_FLAG) != 0 ? text(properties.message_id) : "",
                    .type = (properties._flags & AMQP_BASIC_TYPE_FLAG) != 0 ? text(properties.type) : "",
                    .body = text(envelope.message.body)};
  amqp_destroy_envelope(&envelope);
  return delivery;
}

void Broker::acknowledge(const Delivery& delivery) {
  check("acknowledge", amqp_basic_ack(connection_.get(), kChannel, delivery.tag, /*multiple=*/0));
}

void Broker::reject(const Delivery& delivery) {
  check("reject", amqp_basic_reject(connection_.get(), kChannel, delivery.tag, /*requeue=*/0));
}

void Broker::check_reply(const std::string& action) { check(action, amqp_get_rpc_reply(connection_.get())); }

}  // namespace shop
