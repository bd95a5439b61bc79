#include "base/http_client.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>

#include "base/letter_case.h"
#include "base/rebuff.h"
#include "base/url.h"
#include "base/words.h"

namespace base {
namespace {

constexpr std::string_view kHttpExample = "https://user:password@host:8081";
constexpr size_t kLargestResponse = size_t{16} << 20;
constexpr long kConnectSeconds = 10;
constexpr long kRequestSeconds = 30;

size_t take_body(const char* bytes, size_t /*one*/, size_t size, void* body) {
  return static_cast<std::string*>(body)->append(bytes, size).size() <= kLargestResponse ? size : 0;
}

int is_stopped(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

CURL* new_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

}  // namespace

HttpAddress HttpAddress::parse(std::string_view text, std::string_view subject) {
  const Url url = Url::parse(text, subject, kHttpExample);
  if (url.scheme != "http" && url.scheme != "https")
    throw ConfigError(fmt::format("{} is not an http:// or https:// URL", subject),
                      fmt::format("write it as {}", kHttpExample));
  const bool is_ipv6 = url.host.find(':') != std::string::npos;
  HttpAddress address{fmt::format("{}://{}", url.scheme, is_ipv6 ? '[' + url.host + ']' : url.host), url.user,
                      url.password.value_or("")};
  if (url.port) address.url += fmt::format(":{}", *url.port);
  for (const std::string_view piece : split(url.path, '/')) {
    if (!piece.empty()) address.url += '/' + percent_encode(piece);
  }
  const std::array files{&address.ca_file, &address.cert_file, &address.key_file};
  for (const auto& [name, value] : url.parameters) {
    *files.at(choose(name, {"cacertfile", "certfile", "keyfile"}, fmt::format("a parameter of {}", subject))) = value;
    if (url.scheme == "https") continue;
    throw ConfigError(fmt::format("{} has {}, but does not ask for TLS", subject, lower_case(name)),
                      "start it with https://");
  }
  return address;
}

HttpClient::HttpClient(HttpAddress address, std::string role, std::stop_token stop)
    : address_(std::move(address)),
      label_(std::move(role) + " at " + address_.url),
      stop_(std::move(stop)),
      handle_(new_handle(), curl_easy_cleanup) {}

HttpClient::Response HttpClient::request(std::string_view path, const std::optional<std::string>& body,
                                         std::string_view content_type) {
  CURL* curl = handle_.get();
  curl_easy_reset(curl);
  const auto set_if_given = [&](CURLoption option, const std::string& value) {
    if (!value.empty()) curl_easy_setopt(curl, option, value.c_str());
  };
  set_if_given(CURLOPT_URL, address_.url + std::string(path));
  set_if_given(CURLOPT_USERNAME, address_.user);
  set_if_given(CURLOPT_PASSWORD, address_.password);
  set_if_given(CURLOPT_CAINFO, address_.ca_file);
  set_if_given(CURLOPT_SSLCERT, address_.cert_file);
  set_if_given(CURLOPT_SSLKEY, address_.key_file);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, fmt::format("Content-Type: {}", content_type).c_str()), curl_slist_free_all);
  if (body) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  }
  Response response;
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop_);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kRequestSeconds);

  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_ABORTED_BY_CALLBACK) throw Stopped();
  const std::string problem = fmt::format("{}: {}", label_, curl_easy_strerror(code));
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_SSL_CERTPROBLEM)
    throw Rebuff(problem, "name its authority with ?cacertfile=/path/to/ca.pem, and the host as its certificate does");
  if (code != CURLE_OK) throw Outage(problem);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace base
