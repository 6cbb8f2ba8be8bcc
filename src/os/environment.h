#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/variable.h"

namespace onward::os {

// The variables to give a new process.
class Environment {
 public:
  static Environment inherited();

  std::optional<std::string_view> get(std::string_view name) const;
  void set(std::string_view name, std::string_view value);
  void unset(std::string_view name);
  void apply(const std::vector<Variable>& variables);
  const Strings& entries() const { return entries_; }  // NAME=value

 private:
  size_t index_of(std::string_view name) const;

  Strings entries_;
};

// One of this process's own variables.
std::optional<std::string> variable(const char* name);

}  // namespace onward::os
