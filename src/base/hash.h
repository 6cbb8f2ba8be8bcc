#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace onward {

// Returns the XXH3 hash of the bytes. Trial ids and checksums are made of it, so it can never change.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

// Hashes a sequence of fields, so that ("ab", "c") and ("a", "bc") differ. One thread may use it at a time.
class Hasher {
 public:
  Hasher& add(std::string_view field);
  Hasher& add(uint64_t field);
  uint64_t digest() const { return state_; }

 private:
  uint64_t state_ = 0;
};

// Returns the number as sixteen lower-case hexadecimal digits.
std::string to_hex(uint64_t number);
// Returns nothing unless all of the text is hexadecimal digits.
std::optional<uint64_t> from_hex(std::string_view digits);

}  // namespace onward
