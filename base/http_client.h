#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace base {

// An http:// or https:// address, with its login.
struct HttpAddress {
  std::string url;  // without the login and the parameters, so errors may show it
  std::string user;
  std::string password;
  std::string ca_file;  // by default the system's authorities
  std::string cert_file;
  std::string key_file;

  // The URL may have the parameters cacertfile, certfile and keyfile. Throws ConfigError, which starts with `subject`.
  static HttpAddress parse(std::string_view text, std::string_view subject);
};

// Requests to one address through libcurl, on a connection that is kept. It follows no redirect. One thread.
class HttpClient {
 public:
  struct Response {
    long status = 0;
    std::string body;
  };

  // `role` names the server in errors: "the schema registry".
  HttpClient(HttpAddress address, std::string role, std::stop_token stop);

  // "the schema registry at https://registry:8081"
  const std::string& label() const { return label_; }
  // A GET, or with a body a POST. `path` is added to the address. Throws Outage if no whole answer comes, and Rebuff
  // if TLS fails.
  Response request(std::string_view path, const std::optional<std::string>& body = {},
                   std::string_view content_type = "application/json");

 private:
  HttpAddress address_;
  std::string label_;
  std::stop_token stop_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace base
