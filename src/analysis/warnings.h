#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace onward {

// Collects warnings by kind, so that one which applies to many trials is printed once, with a count. It is
// not thread-safe: give each thread its own, and merge them.
class Warnings {
 public:
  // Counts a warning. Only the first `example` of each kind is kept.
  void add(const std::string& kind, std::string example);
  // Merges the warnings of `later` into these.
  void add(const Warnings& later);
  // Returns a line for each kind. `others` is the noun with which the further cases are counted.
  Strings lines(std::string_view others = "other trial") const;

 private:
  struct Kind {
    std::string example;
    uint64_t count = 0;
  };
  std::map<std::string, Kind> kinds_;
};

}  // namespace onward
