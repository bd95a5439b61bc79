#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <thread>

namespace support {

// A TCP relay between two loopback ports, which breaks connections on request. Any thread may call it.
class Proxy {
 public:
  // In what clients send, it replaces `word` by `substitute`, which is as long.
  explicit Proxy(uint16_t target, std::string word = "", std::string substitute = "");
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  uint16_t port() const { return port_; }
  // How many clients have connected so far.
  size_t accepted() const { return accepted_; }

  // Closes every open connection.
  void cut();
  // Closes one connection, once: the one on which the server's next `bytes` bytes run out. -1 calls that off.
  void cut_after(int64_t bytes) { budget_ = bytes; }
  bool cut_is_pending() const { return budget_ >= 0; }
  // Forwards nothing on open and new connections, and keeps their sockets open.
  void stall() { stalled_ = true; }
  // Stalls each connection on which the server has sent more than `bytes`, and no other.
  void stall_each_after(int64_t bytes) { allowance_ = bytes; }
  bool has_stalled_one() const { return allowance_ran_out_; }
  // Slows what each client sends. 0 is no limit.
  void throttle(int64_t bytes_a_second) { rate_ = bytes_a_second; }
  // Puts the server that far away, there and back, for new connections. It does not limit their bandwidth.
  void set_round_trip(std::chrono::microseconds time) { round_trip_ = time; }
  void resume() {
    stalled_ = false;
    allowance_ = INT64_MAX;
  }
  // Sends new connections to another port.
  void retarget(uint16_t target) { target_ = target; }

 private:
  struct Link;

  void accept_clients();
  void relay(Link& link, int from, int to);

  const std::string word_;
  const std::string substitute_;
  const uint16_t port_;
  const int listener_;
  std::atomic<uint16_t> target_;
  std::atomic<size_t> accepted_ = 0;
  std::atomic<int64_t> budget_ = -1;
  std::atomic<bool> stalled_ = false;
  std::atomic<int64_t> rate_ = 0;
  std::atomic<int64_t> allowance_ = INT64_MAX;
  std::atomic<bool> allowance_ran_out_ = false;
  std::atomic<std::chrono::microseconds> round_trip_{};
  std::mutex mutex_;
  std::list<Link> links_;
  std::thread acceptor_;
};

}  // namespace support
