#include "binlog/client/connection.h"

#include <errmsg.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <thread>

#include "binlog/client/library.h"
#include "binlog/client/session.h"

namespace binlog {
namespace {

constexpr unsigned kConnectSeconds = 5;
constexpr std::chrono::milliseconds kStopCheck{20};

MYSQL* new_handle() {
  initialise_client_library();
  MYSQL* handle = mysql_init(nullptr);
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

unsigned library_mode(SslMode mode) {
  switch (mode) {
    case SslMode::disabled:
      return SSL_MODE_DISABLED;
    case SslMode::preferred:
      return SSL_MODE_PREFERRED;
    case SslMode::required:
      return SSL_MODE_REQUIRED;
    case SslMode::verify_ca:
      return SSL_MODE_VERIFY_CA;
    case SslMode::verify_identity:
      break;
  }
  return SSL_MODE_VERIFY_IDENTITY;
}

void configure(MYSQL* handle, const Endpoint& endpoint, std::chrono::seconds patience) {
  const auto set_number = [&](mysql_option option, unsigned value) { mysql_options(handle, option, &value); };
  const auto set_text = [&](mysql_option option, const std::string& value) {
    if (!value.empty()) mysql_options(handle, option, value.c_str());
  };
  set_number(MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);  // or "localhost" would mean a Unix socket
  set_number(MYSQL_OPT_CONNECT_TIMEOUT, kConnectSeconds);
  set_number(MYSQL_OPT_READ_TIMEOUT, patience.count());
  set_number(MYSQL_OPT_WRITE_TIMEOUT, patience.count());
  set_text(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_text(MYSQL_OPT_SSL_CA, endpoint.ssl_ca);
  set_text(MYSQL_OPT_SSL_CERT, endpoint.ssl_cert);
  set_text(MYSQL_OPT_SSL_KEY, endpoint.ssl_key);
  set_number(MYSQL_OPT_SSL_MODE, library_mode(endpoint.ssl_mode));
  set_text(MYSQL_SERVER_PUBLIC_KEY, endpoint.server_public_key_path);
  mysql_options(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &endpoint.get_server_public_key);
  mysql_options4(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "aftercommit");
}

// Nothing interrupts a name lookup or a login, so after a stop their thread is left to end, and to close the handle.
bool log_in(const std::shared_ptr<MYSQL>& handle, const Endpoint& endpoint, const std::stop_token& stop) {
  std::promise<bool> promise;
  std::future<bool> succeeded = promise.get_future();
  std::thread thread([handle, endpoint, promise = std::move(promise)]() mutable {
    promise.set_value(mysql_real_connect(handle.get(), endpoint.host.c_str(), endpoint.user.c_str(),
                                         endpoint.password.c_str(), nullptr, endpoint.port, nullptr, 0) != nullptr);
  });
  while (succeeded.wait_for(kStopCheck) != std::future_status::ready) {
    if (!stop.stop_requested()) continue;
    thread.detach();
    throw base::Stopped();
  }
  thread.join();
  return succeeded.get();
}

bool mentions(std::string_view message, std::initializer_list<std::string_view> fragments) {
  return std::ranges::any_of(fragments, [&](auto fragment) { return message.find(fragment) != std::string::npos; });
}

bool is_outage(unsigned code, std::string_view message) {
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_IPSOCK_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SERVER_HANDSHAKE_ERR:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_CANT_CREATE_THREAD:
    case ER_HANDSHAKE_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_SERVER_OFFLINE_MODE:
    case ER_QUERY_INTERRUPTED:
    case ER_SESSION_WAS_KILLED:
    case ER_CLIENT_INTERACTION_TIMEOUT:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
      return true;
    case CR_SSL_CONNECTION_ERROR:  // one code for both a refused certificate and a handshake that was cut
      return !mentions(message, {"certificate", "SSL is required", "verify", "Unable to get", "rivate key", "alert"});
    default:
      return false;
  }
}

std::string remedy(unsigned code, const Endpoint& endpoint) {
  switch (code) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
      return "check the user and the password, that the account may log in from this host, and whether it requires "
             "TLS or a client certificate (ssl-mode, ssl-cert and ssl-key in the URL)";
    case CR_AUTH_PLUGIN_ERR:
      return "use TLS (ssl-mode=REQUIRED in the URL), or give the server's public key with "
             "server-public-key-path=FILE or get-server-public-key=true";
    case ER_SECURE_TRANSPORT_REQUIRED:
      return "use TLS: put ssl-mode=REQUIRED in the URL";
    case CR_SSL_CONNECTION_ERROR:
      return "check ssl-mode, ssl-ca, ssl-cert and ssl-key in the URL, and that the server's certificate names this "
             "host";
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
      return fmt::format("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {};", quote_account(endpoint.user));
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return fmt::format("grant that privilege on the whole table to {}", quote_account(endpoint.user));
    default:
      return fmt::format("look up MySQL error {}, and the server's error log", code);
  }
}

}  // namespace

Connection::Connection(Endpoint endpoint, const std::stop_token& stop, std::chrono::seconds patience)
    : endpoint_(std::move(endpoint)), stop_(stop), handle_(new_handle(), mysql_close) {
  if (stop.stop_requested()) throw base::Stopped();
  configure(handle(), endpoint_, patience);
  if (!log_in(handle_, endpoint_, stop)) fail();
  socket_ = fcntl(handle()->net.fd, F_DUPFD_CLOEXEC, 0);
  on_stop_.emplace(stop, [this] { shutdown(socket_, SHUT_RDWR); });
}

Connection::~Connection() {
  on_stop_.reset();
  close(socket_);
}

void Connection::fail() const {
  if (stop_.stop_requested()) throw base::Stopped();
  const unsigned code = mysql_errno(handle());
  const std::string cause = fmt::format("MySQL at {}: {}", endpoint_.label(), mysql_error(handle()));
  if (is_outage(code, mysql_error(handle()))) throw base::Outage(cause);
  throw SqlError(code, cause, remedy(code, endpoint_));
}

}  // namespace binlog
