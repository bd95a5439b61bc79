#include "tests/support/token_issuer.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/json.h"
#include "tests/support/port.h"

namespace support {
namespace {

std::string base64url(std::string_view bytes) {
  std::string text;
  base::append_base64(text, bytes);
  std::erase_if(text, [](char c) { return c == '=' || c == '"'; });
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace

TokenIssuer::TokenIssuer() : port_(free_port()), listener_(listen_on(port_)) {
  thread_ = std::thread([this] {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; close(client))
      answer(client);
  });
}

TokenIssuer::~TokenIssuer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::string TokenIssuer::issue(std::chrono::seconds lifetime) {
  const std::string claims = fmt::format(R"({{"sub":"cdc","exp":{}}})", std::time(nullptr) + lifetime.count());
  return fmt::format("{}.{}.", base64url(R"({"alg":"none"})"), base64url(claims));
}

void TokenIssuer::answer(int client) const {
  std::array<char, 4096> buffer{};
  for (std::string request; request.find("grant_type") == std::string::npos;) {
    const ssize_t size = recv(client, buffer.data(), buffer.size(), 0);
    if (size <= 0) return;
    request.append(buffer.data(), size);
  }
  const std::string body = fmt::format(R"({{"access_token":"{}"}})", issue(std::chrono::seconds(12)));
  const std::string response = refuses_
                                   ? "HTTP/1.1 401 Unauthorized\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
                                   : fmt::format(
                                         "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json\r\n"
                                         "Content-Length: {}\r\n\r\n{}",
                                         body.size(), body);
  send(client, response.data(), response.size(), MSG_NOSIGNAL);
}

}  // namespace support
