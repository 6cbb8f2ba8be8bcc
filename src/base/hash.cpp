#include "base/hash.h"

#include <xxhash.h>

#include <array>
#include <charconv>

namespace onward {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hasher& Hasher::add(std::string_view field) { return add(hash_bytes(field)); }

Hasher& Hasher::add(uint64_t field) {
  std::array<char, 16> bytes{};
  for (size_t i = 0; i < 8; ++i) {
    bytes[i] = static_cast<char>(state_ >> (8 * i));
    bytes[8 + i] = static_cast<char>(field >> (8 * i));
  }
  state_ = hash_bytes({bytes.data(), bytes.size()});
  return *this;
}

std::string to_hex(uint64_t number) {
  std::string digits(16, '0');
  for (size_t i = digits.size(); i-- > 0; number >>= 4) digits[i] = "0123456789abcdef"[number & 15];
  return digits;
}

std::optional<uint64_t> from_hex(std::string_view digits) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

}  // namespace onward
