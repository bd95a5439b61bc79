#pragma once

#include <optional>

#include "tests/support/avro.h"
#include "tests/support/certificates.h"
#include "tests/support/process.h"

namespace support {

// Sends a request to a loopback server with curl, and returns the body. Throws unless it is a success.
std::string call(const std::string& method, const std::string& url, const std::string& json = "");

// A real Apicurio Registry, ready when the constructor returns. As Confluent's does, it insists on BACKWARD.
class Registry {
 public:
  // With `tls` it also listens at tls_url().
  explicit Registry(const Certificates* tls = nullptr);

  uint16_t port() const { return port_; }
  // Confluent's API, and Apicurio's own.
  std::string url(std::optional<uint16_t> through = {}) const;
  std::string tls_url() const { return "https://127.0.0.1:" + std::to_string(tls_port_) + "/apis/ccompat/v7"; }
  std::string own_url() const { return "http://127.0.0.1:" + std::to_string(port_) + "/apis/registry/v2"; }

  // Returns its id.
  uint32_t add(const std::string& subject, const std::string& schema) const;
  std::string schema(uint32_t id) const;
  std::string decode(std::string_view message) { return decoder_.decode(message); }

 private:
  uint16_t port_;
  uint16_t tls_port_;
  Process process_;
  AvroDecoder decoder_{[this](uint32_t id) { return schema(id); }};
};

}  // namespace support
