#include "connector/http/server.h"

#include <spdlog/spdlog.h>

#include <utility>  // before Asio, which forgets it

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <thread>
#include <tuple>

namespace connector {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr size_t kMostConnections = 64;
constexpr auto kRequestTime = 5s;

// One request and its reply.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(tcp::socket socket, const HttpServer::Handler& handler) : stream_(std::move(socket)), handler_(handler) {}

  void start() {
    stream_.expires_after(kRequestTime);
    http::async_read_header(stream_, buffer_, parser_,
                            [self = shared_from_this()](error_code error, size_t) { self->answer(error); });
  }
  void close() { stream_.close(); }

 private:
  HttpReply reply_to(error_code error) const {
    const auto& request = parser_.get();
    if (error) return {error == http::error::header_limit ? 431U : 400U, "text/plain", "bad request\n"};
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      return {405, "text/plain", "only GET and HEAD are answered\n"};
    }
    const std::string_view target(request.target().data(), request.target().size());
    return handler_(target.substr(0, target.find('?')));
  }

  void answer(error_code error) {
    HttpReply reply = reply_to(error);
    response_.result(reply.status);
    response_.keep_alive(false);
    response_.set(http::field::content_type, reply.content_type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.content_length(reply.body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(reply.body);
    http::async_write(stream_, response_, [self = shared_from_this()](error_code, size_t) {});
  }

  boost::beast::tcp_stream stream_;
  const HttpServer::Handler& handler_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> parser_;
  http::response<http::string_body> response_;
};

tcp::endpoint resolve(asio::io_context& context, const std::string& host, uint16_t port) {
  return *tcp::resolver(context).resolve(host, std::to_string(port)).begin();
}

}  // namespace

class HttpServer::Listener {
 public:
  Listener(const std::string& host, uint16_t port, Handler handler)
      : handler_(std::move(handler)), address_(resolve(context_, host, port)) {
    acceptor_.open(address_.protocol());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    const error_code error = listen();
    if (error && error != asio::error::address_in_use) throw std::system_error(error);
    if (error) spdlog::warn("port {} is taken; HTTP will be served once it is free", port);
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~Listener() { context_.stop(); }

 private:
  error_code listen() {
    error_code error;
    error = acceptor_.bind(address_, error);
    if (!error) error = acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    if (error) {
      later([this] { std::ignore = listen(); });
    } else {
      accept();
    }
    return error;
  }

  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) return later([this] { accept(); });
      std::erase_if(open_, [](const auto& exchange) { return exchange.expired(); });
      if (open_.size() == kMostConnections) {
        open_.front().lock()->close();
        open_.pop_front();
      }
      const auto exchange = std::make_shared<Exchange>(std::move(socket), handler_);
      open_.push_back(exchange);
      exchange->start();
      accept();
    });
  }

  void later(std::function<void()> work) {
    timer_.expires_after(1s);
    timer_.async_wait([work = std::move(work)](error_code) { work(); });
  }

  Handler handler_;
  asio::io_context context_{1};
  tcp::endpoint address_;
  tcp::acceptor acceptor_{context_};
  asio::steady_timer timer_{context_};
  std::list<std::weak_ptr<Exchange>> open_;
  std::jthread thread_;
};

HttpServer::HttpServer(const std::string& host, uint16_t port, Handler handler)
    : listener_(std::make_unique<Listener>(host, port, std::move(handler))) {}

HttpServer::~HttpServer() = default;

void try_address(const std::string& host, uint16_t port) {
  asio::io_context context;
  const tcp::endpoint address = resolve(context, host, port);
  tcp::acceptor acceptor(context, address.protocol());
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  error_code error;
  error = acceptor.bind(address, error);
  if (error && error != asio::error::address_in_use) throw std::system_error(error);
}

std::optional<std::string> http_get(const std::string& host, uint16_t port, const char* path) {
  asio::io_context context(1);
  tcp::socket socket(context);
  const std::string request = fmt::format("GET {} HTTP/1.0\r\n\r\n", path);
  boost::beast::flat_buffer buffer;
  http::response<http::string_body> response;
  std::optional<std::string> body;
  socket.async_connect(resolve(context, host, port), [&](error_code error) {
    if (!error) asio::write(socket, asio::buffer(request), error);
    if (error) return;
    http::async_read(socket, buffer, response, [&](error_code failure, size_t) {
      if (!failure && response.result() == http::status::ok) body = response.body();
    });
  });
  context.run_for(2s);
  return body;
}

}  // namespace connector
