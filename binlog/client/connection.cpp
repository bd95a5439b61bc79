#include "binlog/client/connection.h"

#include <fcntl.h>
#include <mysql.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "base/abandon.h"
#include "base/error.h"
#include "binlog/client/errors.h"
#include "binlog/client/library.h"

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
  mysql_options(handle, MYSQL_ENABLE_CLEARTEXT_PLUGIN, &endpoint.cleartext);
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
    base::abandon(thread);
    throw base::Stopped();
  }
  thread.join();
  return succeeded.get();
}

}  // namespace

Connection::Connection(Endpoint endpoint, const std::stop_token& stop, std::chrono::seconds patience)
    : endpoint_(std::move(endpoint)), stop_(stop), handle_(new_handle(), mysql_close) {
  if (stop.stop_requested()) throw base::Stopped();
  if (endpoint_.renew) endpoint_.renew(endpoint_);
  configure(handle(), endpoint_, patience);
  if (!log_in(handle_, endpoint_, stop)) fail();
  socket_ = fcntl(handle()->net.fd, F_DUPFD_CLOEXEC, 0);
  on_stop_.emplace(stop, [this] { shutdown(socket_, SHUT_RDWR); });
  flavor_ = Flavor::of(mysql_get_server_info(handle()));
}

Connection::~Connection() {
  on_stop_.reset();
  close(socket_);
}

void Connection::fail() const {
  if (stop_.stop_requested()) throw base::Stopped();
  throw_error(endpoint_, flavor_ ? flavor_->dialect() : Dialect(), mysql_errno(handle()), mysql_sqlstate(handle()),
              mysql_error(handle()));
}

}  // namespace binlog
