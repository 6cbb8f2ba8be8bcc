#pragma once

#include "os/http_server.h"

// Tells the user how to reach a served page. `address` is the IP address that `server` listens on.
namespace onward {

// Returns the URL of `path` on the server. A server on every interface is named by its host name.
std::string page_url(const os::HttpServer& server, const std::string& address, const std::string& path);

// Returns the SSH command that lets another machine open the same URL.
std::string tunnel_command(const os::HttpServer& server, const std::string& address);

}  // namespace onward
