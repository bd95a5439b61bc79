#include "tests/support/proxy.h"

#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "tests/support/port.h"
#include "tests/support/wait.h"

namespace support {

struct Proxy::Link {
  Link(int client_socket, int server_socket) : client(client_socket), server(server_socket) {
    const int on = 1;
    for (const int side : {client, server}) setsockopt(side, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  ~Link() {
    cut();
    up.join();
    down.join();
    close(client);
    close(server);
  }

  void cut() {
    open = false;
    shutdown(client, SHUT_RDWR);
    shutdown(server, SHUT_RDWR);
  }

  const int client;
  const int server;
  std::atomic<bool> open = true;
  std::thread up;
  std::thread down;
};

Proxy::Proxy(uint16_t target, std::string word, std::string substitute)
    : word_(std::move(word)),
      substitute_(std::move(substitute)),
      port_(free_port()),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      target_(target) {
  const sockaddr_in address = loopback(port_);
  if (bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_, SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "the proxy cannot listen");
  }
  acceptor_ = std::thread([this] { accept_clients(); });
}

Proxy::~Proxy() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  links_.clear();
}

void Proxy::cut() {
  const std::lock_guard lock(mutex_);
  links_.clear();
}

void Proxy::accept_clients() {
  for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; ++accepted_) {
    const int server = connect_to(target_);
    if (server < 0) {
      close(client);
      continue;
    }
    const std::lock_guard lock(mutex_);
    links_.remove_if([](const Link& link) { return !link.open; });
    Link& link = links_.emplace_back(client, server);
    link.up = std::thread([this, &link] { relay(link, link.client, link.server); });
    link.down = std::thread([this, &link] { relay(link, link.server, link.client); });
  }
}

void Proxy::relay(Link& link, int from, int to) {
  std::array<char, 65536> buffer{};
  int64_t from_server = 0;
  for (bool more = true; more;) {
    int64_t size = recv(from, buffer.data(), buffer.size(), 0);
    if (from == link.server && size > 0) from_server += size;
    if (from_server > allowance_) allowance_ran_out_ = true;
    while ((stalled_ || from_server > allowance_) && link.open) std::this_thread::sleep_for(5ms);
    if (size <= 0) break;
    const size_t word = std::string_view(buffer.data(), size).find(word_);
    if (from == link.client && word != std::string::npos) substitute_.copy(&buffer[word], word_.size());
    if (const int64_t rate = rate_; rate > 0 && from == link.client) std::this_thread::sleep_for(1000ms * size / rate);
    if (from == link.server && budget_ >= 0) {
      const int64_t left = budget_.fetch_sub(size);
      more = left < 0 || left >= size;
      if (!more) size = left;
    }
    if (send(to, buffer.data(), size, MSG_NOSIGNAL) != size) break;
  }
  link.cut();
}

}  // namespace support
