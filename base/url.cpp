#include "base/url.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>

#include "base/error.h"
#include "base/words.h"

namespace base {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::optional<std::string> part(CURLU* url, CURLUPart which) {
  char* text = nullptr;
  if (curl_url_get(url, which, &text, 0) != CURLUE_OK) return std::nullopt;
  return CurlText(text, curl_free).get();
}

std::string percent_decode(std::string_view text) {
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, std::string(text).c_str(), 0, &size), curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

}  // namespace

Url Url::parse(std::string_view text, std::string_view subject, std::string_view example) {
  const auto malformed = [&](std::string_view why) {
    return ConfigError(fmt::format("{} is not a URL: {}", subject, why),
                       fmt::format("write it as {}; in a user or password, write @ / ? # % and a space as "
                                   "%40 %2F %3F %23 %25 and %20",
                                   example));
  };
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle(curl_url(), curl_url_cleanup);
  const auto code =
      curl_url_set(handle.get(), CURLUPART_URL, std::string(trim(text)).c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK) throw malformed(curl_url_strerror(code));
  const auto get = [&](CURLUPart which) { return part(handle.get(), which).value_or(""); };
  if (!get(CURLUPART_FRAGMENT).empty()) throw malformed("it has a #");
  if (get(CURLUPART_PATH).find('@') != std::string::npos) throw malformed("it has a / before its @");

  Url url{get(CURLUPART_SCHEME), percent_decode(get(CURLUPART_USER))};
  if (const auto password = part(handle.get(), CURLUPART_PASSWORD)) url.password = percent_decode(*password);
  url.host = get(CURLUPART_HOST);
  if (url.host.starts_with('[')) url.host = url.host.substr(1, url.host.size() - 2);
  if (const auto zone = part(handle.get(), CURLUPART_ZONEID)) url.host += '%' + *zone;
  if (const auto port = part(handle.get(), CURLUPART_PORT)) url.port = std::stoi(*port);
  if (url.port == 0) throw malformed("its port is 0");
  url.path = percent_decode(get(CURLUPART_PATH)).erase(0, 1);
  const std::string query = get(CURLUPART_QUERY);
  for (const std::string_view parameter : split(query, '&')) {
    if (parameter.empty()) continue;
    const std::string_view name = split(parameter, '=').front();
    const std::string_view value = parameter.substr(std::min(name.size() + 1, parameter.size()));
    url.parameters.emplace_back(percent_decode(name), percent_decode(value));
  }
  return url;
}

std::string replace_password(std::string_view url, std::string_view password) {
  std::string text(trim(url));
  const size_t user = text.find("://") + 3;
  const size_t at = text.rfind('@', text.find_first_of("/?", user));
  const size_t colon = text.find(':', user);
  if (at != std::string::npos && colon < at)
    text.replace(colon, at - colon, password.empty() ? "" : fmt::format(":{}", password));
  return text;
}

std::string percent_encode(std::string_view text) {
  return CurlText(curl_easy_escape(nullptr, std::string(text).c_str(), 0), curl_free).get();
}

}  // namespace base
