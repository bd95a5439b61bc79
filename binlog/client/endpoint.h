#pragma once

#include <cstdint>
#include <string>

namespace binlog {

// As the mysql client's --ssl-mode.
enum class SslMode { disabled, preferred, required, verify_ca, verify_identity };

// How to reach and log in to one MySQL server. Every connection to it is made from the same Endpoint.
struct Endpoint {
  std::string host;
  uint16_t port = 3306;
  std::string user;
  std::string password;
  SslMode ssl_mode = SslMode::preferred;
  std::string ssl_ca;
  std::string ssl_cert;
  std::string ssl_key;
  // What caching_sha2_password needs without TLS.
  std::string server_public_key_path;
  bool get_server_public_key = false;

  // For messages; it holds no credentials.
  std::string label() const { return host + ':' + std::to_string(port); }
};

}  // namespace binlog
