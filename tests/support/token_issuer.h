#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

namespace support {

// An OIDC token endpoint on loopback. Its tokens last twelve seconds and have no signature, as Kafka's default
// validator wants them. Any thread may call it.
class TokenIssuer {
 public:
  TokenIssuer();
  TokenIssuer(const TokenIssuer&) = delete;
  TokenIssuer& operator=(const TokenIssuer&) = delete;
  ~TokenIssuer();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_) + "/token"; }
  // A token like those that it serves, but with this lifetime.
  static std::string issue(std::chrono::seconds lifetime);
  void refuse(bool refuses) { refuses_ = refuses; }

 private:
  void answer(int client) const;

  const uint16_t port_;
  const int listener_;
  std::atomic<bool> refuses_ = false;
  std::thread thread_;
};

}  // namespace support
