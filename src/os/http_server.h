#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace onward::os {

// The parts of a request that a handler gets.
struct HttpRequest {
  std::string method;
  std::string target;  // the path and the query
  std::string host;    // the Host header; empty unless there is exactly one
};

// What a handler returns. `type` is the Content-Type.
struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
};

// A small HTTP server for requests that have no body. It limits the size of a request, the time that it may
// take, and the number of connections. The thread that calls serve() runs the handler, one request at a time.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Starts to listen, on any free port if `port` is 0. Throws if `address` is no IP address, or cannot be
  // listened on.
  HttpServer(const std::string& address, uint16_t port);
  ~HttpServer();

  uint16_t port() const;
  bool is_loopback() const;
  bool is_on_every_interface() const;

  // Answers requests until the process gets SIGINT or SIGTERM.
  void serve(const Handler& handler);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

bool is_ip_address(const std::string& text);

}  // namespace onward::os
