#include "os/port.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace onward::os {
namespace {

// These are below Linux's ephemeral range, so that no outgoing connection takes the port before the trial
// does.
constexpr uint16_t kFirstPort = 20000;
constexpr uint16_t kPortCount = 9000;

template <class Address>
bool bind_to(const Fd& socket, const Address& address) {
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool is_free(uint16_t port) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return !probe || bind_to(probe, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_ANY)}});
}

template <class Address>
bool connects_to(int family, const Address& address) {
  const Fd probe(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // A server whose backlog is full would keep the call waiting for minutes.
  const timeval limit{.tv_sec = 1};
  return probe && setsockopt(probe.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
         connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// An abstract socket name is a host-wide lock that needs no file and ends with its process.
Fd claim(const std::string& name) {
  Fd lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!lock) throw system_error("create", "a socket");
  sockaddr_un address{AF_UNIX};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return bind_to(lock, address) ? std::move(lock) : Fd();
}

}  // namespace

Fd claim_fixed_port(uint16_t port) { return claim(fmt::format("onward-fixed-port-{}", port)); }

uint16_t PortLease::free_port(bool other) {
  if (!other && claim_ && is_free(port_)) return port_;
  const int start = claim_ ? port_ - kFirstPort + 1 : getpid();
  for (int step = 0; step < kPortCount; ++step) {
    port_ = static_cast<uint16_t>(kFirstPort + (start + step) % kPortCount);
    claim_ = claim(fmt::format("onward-port-{}", port_));
    if (claim_ && is_free(port_)) return port_;
  }
  throw cannot_go_on("no TCP port from {} to {} is free.", kFirstPort, kFirstPort + kPortCount - 1);
}

bool accepts_connections(uint16_t port) {
  return connects_to(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}) ||
         connects_to(AF_INET6, sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback});
}

}  // namespace onward::os
