#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace onward::os {

struct HttpRequest {
  std::string method;
  std::string target;
  std::string host;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
};

// Answers requests that have no body, one at a time. Their size and time, and the connections, are bounded.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // With port 0, any that is free. Throws if `address` is no IP address, or cannot be listened on.
  HttpServer(const std::string& address, uint16_t port);
  ~HttpServer();

  uint16_t port() const;
  bool is_loopback() const;
  bool is_on_every_interface() const;

  // Until SIGINT or SIGTERM.
  void serve(const Handler& handler);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

bool is_ip_address(const std::string& text);

}  // namespace onward::os
