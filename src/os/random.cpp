#include "os/random.h"

#include <unistd.h>

#include <array>

#include "base/hash.h"
#include "os/fd.h"

namespace onward::os {

std::string random_token() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) throw system_error("get", "random numbers");
  return to_hex(bits[0]) + to_hex(bits[1]);
}

}  // namespace onward::os
