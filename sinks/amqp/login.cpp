#include "sinks/amqp/login.h"

#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "sinks/amqp/bytes.h"
#include "sinks/denied.h"
#include "sinks/store_name.h"

namespace sinks::amqp {
namespace {

constexpr timeval kConnectTimeout{10, 0};

// Why the broker's certificate was refused in this thread's handshake.
thread_local int certificate_error = X509_V_OK;

int note_certificate_error(int good, X509_STORE_CTX* store) {
  if (good == 0) certificate_error = X509_STORE_CTX_get_error(store);
  return good;
}

amqp_socket_t* tls_socket(amqp_connection_state_t state, const AmqpOptions& options) {
  amqp_socket_t* socket = amqp_ssl_socket_new(state);
  if (socket == nullptr) throw std::bad_alloc();
  auto* context = static_cast<SSL_CTX*>(amqp_ssl_socket_get_context(socket));
  if (options.ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (amqp_ssl_socket_set_cacert(socket, options.ca_file.c_str()) != AMQP_STATUS_OK) {
    throw Denied(Denied::What::connection, fmt::format("cannot read certificates from {}", options.ca_file),
                 "set cacertfile in sink.url to a readable PEM file");
  }
  const std::string& key_file = options.key_file.empty() ? options.cert_file : options.key_file;
  if (!key_file.empty() &&
      amqp_ssl_socket_set_key(socket, options.cert_file.c_str(), key_file.c_str()) != AMQP_STATUS_OK) {
    throw Denied(Denied::What::connection,
                 fmt::format("cannot use the certificate {} with the key {}", options.cert_file, key_file),
                 "set certfile and keyfile in sink.url to a readable pair of PEM files");
  }
  // OpenSSL checks the name, because rabbitmq-c's own check knows no IP addresses.
  amqp_ssl_socket_set_verify_hostname(socket, 0);
  X509_VERIFY_PARAM* wanted = SSL_CTX_get0_param(context);
  if (X509_VERIFY_PARAM_set1_ip_asc(wanted, options.host.c_str()) != 1 &&
      X509_VERIFY_PARAM_set1_host(wanted, options.host.c_str(), 0) != 1) {
    throw std::bad_alloc();
  }
  certificate_error = X509_V_OK;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, note_certificate_error);
  return socket;
}

void fail_on_tls_error(const std::string& address) {
  if (certificate_error != X509_V_OK) {
    throw Denied(Denied::What::connection,
                 fmt::format("the certificate of RabbitMQ at {} cannot be trusted: {}", address,
                             X509_verify_cert_error_string(certificate_error)),
                 "in sink.url, use a host name that is in the certificate, and set cacertfile to its authority");
  }
  const auto error = ERR_peek_last_error();
  const int reason = ERR_GET_REASON(error);
  if (ERR_GET_LIB(error) != ERR_LIB_SSL || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING ||
      reason == SSL_R_TLSV1_ALERT_INTERNAL_ERROR) {
    return;
  }
  const char* text = ERR_reason_error_string(error);
  throw Denied(Denied::What::connection,
               fmt::format("TLS with RabbitMQ at {} failed: {}", address, text != nullptr ? text : "unknown error"),
               "in sink.url, use the broker's TLS port, and set certfile and keyfile if it asks for a certificate");
}

[[noreturn]] void fail(int status, const Options& options) {
  if (options.amqp.tls) fail_on_tls_error(options.address);
  if (status == AMQP_STATUS_BAD_AMQP_DATA || status == AMQP_STATUS_INCOMPATIBLE_AMQP_VERSION) {
    throw Denied(Denied::What::connection, fmt::format("{} does not answer in AMQP 0-9-1", options.address),
                 "in sink.url, use amqp:// with the broker's plain port (5672), or amqps:// with its TLS port (5671)");
  }
  if (status == AMQP_STATUS_BROKER_UNSUPPORTED_SASL_METHOD) {
    throw Denied(Denied::What::connection, fmt::format("RabbitMQ at {} takes no passwords", options.address),
                 "add PLAIN to its auth_mechanisms");
  }
  throw base::Outage(fmt::format("cannot connect to RabbitMQ at {}: {}", options.address, amqp_error_string2(status)));
}

[[noreturn]] void refused(const amqp_connection_close_t& close, const Options& options) {
  const auto& [user, vhost] = std::tie(options.amqp.user, options.amqp.vhost);
  const std::string cause =
      fmt::format(R"(RabbitMQ at {} refused the user "{}": {})", options.address, user, view(close.reply_text));
  if (close.reply_code == AMQP_ACCESS_REFUSED) {
    throw Denied(Denied::What::connection, cause,
                 "correct the user and the password in sink.url; guest may log in only over loopback");
  }
  // A limit on connections has the same code, and passes.
  if (close.reply_code == AMQP_NOT_ALLOWED && view(close.reply_text).find("limit (") == std::string_view::npos) {
    throw Denied(Denied::What::connection, cause,
                 fmt::format("correct the vhost in sink.url, or open it to the user: "
                             "rabbitmqctl set_permissions -p '{}' '{}' '^aftercommit\\.' '.*' '^aftercommit\\.'",
                             vhost, user));
  }
  throw base::Outage(cause);
}

}  // namespace

void log_in(amqp_connection_state_t state, const Options& options) {
  const AmqpOptions& broker = options.amqp;
  amqp_socket_t* socket = broker.tls ? tls_socket(state, broker) : amqp_tcp_socket_new(state);
  if (socket == nullptr) throw std::bad_alloc();
  timeval timeout = kConnectTimeout;
  const int status = amqp_socket_open_noblock(socket, broker.host.c_str(), broker.port, &timeout);
  if (status != AMQP_STATUS_OK) fail(status, options);

  const std::string name = store_name(options);
  std::array capabilities{amqp_table_entry_t{bytes("connection.blocked"), {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}}};
  std::array fields{text_field("connection_name", name),
                    amqp_table_entry_t{bytes("capabilities"), {AMQP_FIELD_KIND_TABLE, {.table = table(capabilities)}}}};
  const amqp_table_t client = table(fields);
  const amqp_rpc_reply_t reply =
      amqp_login_with_properties(state, broker.vhost.c_str(), 0, AMQP_DEFAULT_FRAME_SIZE, broker.heartbeat_seconds,
                                 &client, AMQP_SASL_METHOD_PLAIN, broker.user.c_str(), broker.password.c_str());
  if (reply.reply_type == AMQP_RESPONSE_NORMAL) return;
  if (reply.reply_type != AMQP_RESPONSE_SERVER_EXCEPTION) fail(reply.library_error, options);
  refused(*static_cast<const amqp_connection_close_t*>(reply.reply.decoded), options);
}

}  // namespace sinks::amqp
