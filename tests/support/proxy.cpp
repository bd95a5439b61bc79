#include "tests/support/proxy.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>

#include "tests/support/port.h"
#include "tests/support/wait.h"

namespace support {
namespace {

using Buffer = std::array<char, 65536>;

// Hands over what a socket receives, each piece a fixed time later.
class DelayLine {
 public:
  DelayLine(int socket, std::chrono::nanoseconds delay) : socket_(socket), delay_(delay) {}

  // As recv.
  int64_t receive(Buffer& buffer) {
    if (delay_ == 0ns) return recv(socket_, buffer.data(), buffer.size(), 0);
    while (pieces_.empty() || pieces_.front().due > Clock::now()) {
      const auto left = pieces_.empty() ? 1s : std::max<Clock::duration>(pieces_.front().due - Clock::now(), 0s);
      const timespec patience{left / 1s, left % 1s / 1ns};
      const bool has_ended = !pieces_.empty() && pieces_.back().bytes.empty();
      pollfd watched{.fd = has_ended ? -1 : socket_, .events = POLLIN};
      if (ppoll(&watched, 1, &patience, nullptr) != 1) continue;
      const int64_t size = std::max<int64_t>(recv(socket_, buffer.data(), buffer.size(), 0), 0);
      pieces_.push_back({Clock::now() + delay_, std::string(buffer.data(), size)});
    }
    const auto size = static_cast<int64_t>(pieces_.front().bytes.copy(buffer.data(), buffer.size()));
    pieces_.pop_front();
    return size;
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Piece {
    Clock::time_point due;
    std::string bytes;  // empty for the end
  };

  int socket_;
  std::chrono::nanoseconds delay_;
  std::deque<Piece> pieces_;
};

}  // namespace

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
      listener_(listen_on(port_)),
      target_(target) {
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
  Buffer buffer{};
  DelayLine line(from, round_trip_.load() / 2);
  int64_t from_server = 0;
  for (bool more = true; more;) {
    int64_t size = line.receive(buffer);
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
