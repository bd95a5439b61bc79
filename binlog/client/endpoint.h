#pragma once

#include <cstdint>
#include <functional>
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
  bool cleartext = false;  // the server may ask for the password as it is, as for a token
  // Reads `user` and `password` again from their files; null if there are none. Any thread may call it. Throws Rebuff.
  std::function<void(Endpoint&)> renew;

  // For messages; it holds no credentials.
  std::string label() const { return host + ':' + std::to_string(port); }
};

}  // namespace binlog
