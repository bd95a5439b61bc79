#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace connector {

struct HttpReply {
  unsigned status = 200;
  std::string content_type;
  std::string body;
};

// Answers GET and HEAD on a thread of its own, so no client can hold anything else up. A request has 5 seconds and
// 8 KiB, and the oldest connection gives way when there are 64.
class HttpServer {
 public:
  // Gets the path, without its query.
  using Handler = std::function<HttpReply(std::string_view path)>;

  // While the port is taken, as by the active instance on the same machine, it keeps trying.
  // Throws std::system_error if it can never listen there.
  HttpServer(const std::string& host, uint16_t port, Handler handler);
  ~HttpServer();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

// Throws as HttpServer would, and does not listen.
void try_address(const std::string& host, uint16_t port);

// The body that an HttpServer answers with; empty if there is none within 2 seconds.
std::optional<std::string> http_get(const std::string& host, uint16_t port, const char* path);

}  // namespace connector
