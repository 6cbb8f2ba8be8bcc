#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace onward {

// Warnings that many trials may share, gathered so that each kind is told once.
class Warnings {
 public:
  void add(const std::string& kind, std::string example);
  void add(const Warnings& later);
  Strings lines(std::string_view others = "other trial") const;

 private:
  struct Kind {
    std::string example;
    uint64_t count = 0;
  };
  std::map<std::string, Kind> kinds_;
};

}  // namespace onward
