#include "base/hash.h"

// Inlined, the hash of a fixed length is several times as fast.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <charconv>

namespace onward {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hasher& Hasher::add(std::string_view field) { return add(hash_bytes(field)); }

Hasher& Hasher::add(uint64_t field) {
  static_assert(std::endian::native == std::endian::little);
  const std::array words{state_, field};
  state_ = XXH3_64bits(words.data(), sizeof words);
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
