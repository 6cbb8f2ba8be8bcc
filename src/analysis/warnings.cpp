#include "analysis/warnings.h"

#include <fmt/core.h>

namespace onward {

void Warnings::add(const std::string& kind, std::string example) {
  Kind& entry = kinds_[kind];
  if (entry.count++ == 0) entry.example = std::move(example);
}

void Warnings::add(const Warnings& later) {
  for (const auto& [name, kind] : later.kinds_) {
    add(name, kind.example);
    kinds_[name].count += kind.count - 1;
  }
}

Strings Warnings::lines(std::string_view others) const {
  Strings lines;
  for (const auto& [name, kind] : kinds_) {
    lines.push_back(kind.example +
                    (kind.count > 1 ? fmt::format(" Likewise {}.", count_of(kind.count - 1, others)) : ""));
  }
  return lines;
}

}  // namespace onward
