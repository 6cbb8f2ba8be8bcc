#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/variable.h"

namespace onward::os {

// A set of environment variables to give to a new process. Changing it does not affect this process. Several
// threads may read it, as long as none changes it.
class Environment {
 public:
  // Returns a copy of this process's own environment.
  static Environment inherited();

  std::optional<std::string_view> get(std::string_view name) const;
  void set(std::string_view name, std::string_view value);
  void unset(std::string_view name);
  // Sets each variable that has a value, and unsets the others.
  void apply(const std::vector<Variable>& variables);
  // Returns the variables as NAME=value.
  const Strings& entries() const { return entries_; }

 private:
  size_t index_of(std::string_view name) const;

  Strings entries_;
};

// Returns one of this process's own environment variables.
std::optional<std::string> variable(const char* name);
// Sets one of them. No other thread may be running.
void set_variable(const char* name, const char* value);

}  // namespace onward::os
