#include "os/http_server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <csignal>
#include <deque>

#include "base/error.h"

namespace onward::os {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using SocketError = boost::system::error_code;

constexpr uint32_t kMaxRequestBytes = 8192;
constexpr size_t kMaxConnections = 64;
constexpr auto kRequestTimeout = std::chrono::seconds(10);
constexpr auto kResponseTimeout = std::chrono::seconds(120);

}  // namespace

// Reads one request and writes its response. The pending read or write keeps the object alive.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  explicit Exchange(Tcp::socket socket) : stream_(std::move(socket)) {
    parser_.header_limit(kMaxRequestBytes);
  }

  void begin(const HttpServer::Handler& handler) {
    stream_.expires_after(kRequestTimeout);
    http::async_read(stream_, buffer_, parser_,
                     [self = shared_from_this(), &handler](SocketError error, size_t /*bytes*/) {
                       self->answer(error, handler);
                     });
  }

  bool is_being_served() const { return is_being_served_; }
  void hang_up() { stream_.close(); }

 private:
  void answer(SocketError error, const HttpServer::Handler& handler) {
    if (error == http::error::end_of_stream || error == boost::beast::error::timeout) return;
    if (error == http::error::header_limit) return send({431, "The request is too long.\n"});
    if (error) return send({400, "The request is malformed, or has a body.\n"});
    const auto& request = parser_.get();
    const bool has_one_host = request.count(http::field::host) == 1;
    send(handler({std::string(request.method_string()), std::string(request.target()),
                  has_one_host ? std::string(request[http::field::host]) : ""}));
  }

  void send(HttpResponse answer) {
    is_being_served_ = answer.status == 200;
    response_.result(answer.status);
    response_.set(http::field::content_type, answer.type);
    response_.set(http::field::allow, "GET");
    response_.set(http::field::cache_control, "no-store");
    response_.set("Referrer-Policy", "no-referrer");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.set("X-Frame-Options", "DENY");
    response_.keep_alive(false);
    response_.body() = std::move(answer.body);
    response_.prepare_payload();
    stream_.expires_after(kResponseTimeout);
    http::async_write(stream_, response_, [self = shared_from_this()](SocketError, size_t) {});
  }

  boost::beast::tcp_stream stream_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> parser_;
  http::response<http::string_body> response_;
  bool is_being_served_ = false;
};

class HttpServer::Listener {
 public:
  explicit Listener(const Tcp::endpoint& endpoint) : acceptor_(context_, endpoint) {}

  Tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  void serve(const Handler& handler) {
    signals_.async_wait([this](SocketError, int) { context_.stop(); });
    accept(handler);
    context_.run();
  }

 private:
  void accept(const Handler& handler) {
    acceptor_.async_accept([this, &handler](SocketError error, Tcp::socket socket) {
      if (!error && make_room()) {
        const auto exchange = std::make_shared<Exchange>(std::move(socket));
        exchanges_.push_back(exchange);
        exchange->begin(handler);
      }
      accept(handler);
    });
  }

  // At the limit, this closes the oldest connection that is not being served, so that idle ones keep nobody
  // out.
  bool make_room() {
    std::erase_if(exchanges_, [](const auto& exchange) { return exchange.expired(); });
    if (exchanges_.size() < kMaxConnections) return true;
    const auto silent =
        std::ranges::find_if(exchanges_, [](const auto& each) { return !each.lock()->is_being_served(); });
    if (silent == exchanges_.end()) return false;
    silent->lock()->hang_up();
    exchanges_.erase(silent);
    return true;
  }

  asio::io_context context_;
  Tcp::acceptor acceptor_;
  asio::signal_set signals_{context_, SIGINT, SIGTERM};
  std::deque<std::weak_ptr<Exchange>> exchanges_;
};

HttpServer::HttpServer(const std::string& address, uint16_t port) {
  if (!is_ip_address(address)) {
    throw bad_input("'{}' is not an IP address, such as 127.0.0.1 or 0.0.0.0.", address);
  }
  try {
    listener_ = std::make_unique<Listener>(Tcp::endpoint(asio::ip::make_address(address), port));
  } catch (const boost::system::system_error& error) {
    throw bad_input("cannot listen on port {} of {}: {}.", port, address, error.code().message());
  }
}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return listener_->endpoint().port(); }
bool HttpServer::is_loopback() const { return listener_->endpoint().address().is_loopback(); }
bool HttpServer::is_on_every_interface() const { return listener_->endpoint().address().is_unspecified(); }
void HttpServer::serve(const Handler& handler) { listener_->serve(handler); }

bool is_ip_address(const std::string& text) {
  SocketError error;
  asio::ip::make_address(text, error);
  return !error;
}

}  // namespace onward::os
