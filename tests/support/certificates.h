#pragma once

#include <string>

#include "tests/support/files.h"

namespace support {

// PEM files of a new authority. The server's certificate is for 127.0.0.1 and for no name, not even localhost.
class Certificates {
 public:
  Certificates();

  std::string ca() const { return dir_ / "ca.pem"; }
  std::string server_cert() const { return dir_ / "server.pem"; }
  std::string server_key() const { return dir_ / "server.key"; }
  std::string client_cert() const { return dir_ / "client.pem"; }
  std::string client_key() const { return dir_ / "client.key"; }

 private:
  TempDir dir_;
};

}  // namespace support
