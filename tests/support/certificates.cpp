#include "tests/support/certificates.h"

#include "tests/support/process.h"

namespace support {

Certificates::Certificates() {
  const auto make = [&](const std::string& name, const Strings& more) {
    run_tool(Strings{"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=" + name,
                     "-keyout", dir_ / (name + ".key"), "-out", dir_ / (name + ".pem")} +
             more);
  };
  const Strings signed_by_ca{"-CA", ca(), "-CAkey", dir_ / "ca.key", "-addext", "basicConstraints=CA:FALSE"};
  make("ca", {});
  make("server", signed_by_ca + Strings{"-addext", "subjectAltName=IP:127.0.0.1"});
  make("client", signed_by_ca);
}

}  // namespace support
