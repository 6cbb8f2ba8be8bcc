#include "report/html/page_address.h"

#include <fmt/core.h>

#include "base/text.h"
#include "os/machine.h"

namespace onward {
namespace {

std::string bracketed_if_ipv6(const std::string& address) {
  return contains(address, ":") ? "[" + address + "]" : address;
}

}  // namespace

std::string page_url(const os::HttpServer& server, const std::string& address, const std::string& path) {
  return fmt::format("http://{}:{}{}",
                     server.is_on_every_interface() ? os::host_name() : bracketed_if_ipv6(address),
                     server.port(), path);
}

std::string tunnel_command(const os::HttpServer& server, const std::string& address) {
  return fmt::format("ssh -N -L {0}:{1}:{0} {2}", server.port(), bracketed_if_ipv6(address), os::host_name());
}

}  // namespace onward
