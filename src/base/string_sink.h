#pragma once

#include <string>

namespace onward {

// An output stream for RapidJSON that appends to a string, which must outlive it.
// NOLINTBEGIN(readability-identifier-naming): RapidJSON fixes these names.
struct StringSink {
  using Ch = char;

  void Put(char c) { text.push_back(c); }
  void Flush() {}

  std::string& text;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace onward
