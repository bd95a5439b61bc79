#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace base {

// A URL's parts, percent-decoded. Any of them may hold a piece of a badly written password: keep them out of errors.
struct Url {
  std::string scheme;  // in lower case
  std::string user;
  std::optional<std::string> password;
  std::string host;  // an IPv6 address has no brackets
  std::optional<uint16_t> port;
  std::string path;  // without its first slash
  std::vector<std::pair<std::string, std::string>> parameters;

  // Throws ConfigError, which starts with `subject`, shows `example` and repeats nothing of `text`.
  static Url parse(std::string_view text, std::string_view subject, std::string_view example);
};

// `url` must be valid, and is unchanged if it has no password. `password` is not encoded; an empty one removes the old.
std::string replace_password(std::string_view url, std::string_view password);

std::string percent_encode(std::string_view text);

}  // namespace base
