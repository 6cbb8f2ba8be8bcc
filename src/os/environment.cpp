#include "os/environment.h"

#include <unistd.h>

#include <cstdlib>

namespace onward::os {

Environment Environment::inherited() {
  Environment environment;
  for (char** entry = environ; *entry; ++entry) environment.entries_.emplace_back(*entry);
  return environment;
}

size_t Environment::index_of(std::string_view name) const {
  size_t index = 0;
  for (; index < entries_.size(); ++index) {
    const std::string& entry = entries_[index];
    if (entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name)) break;
  }
  return index;
}

std::optional<std::string_view> Environment::get(std::string_view name) const {
  const size_t index = index_of(name);
  if (index == entries_.size()) return std::nullopt;
  return std::string_view(entries_[index]).substr(name.size() + 1);
}

void Environment::set(std::string_view name, std::string_view value) {
  const size_t index = index_of(name);
  if (index == entries_.size()) entries_.emplace_back();
  entries_[index].assign(name).append("=").append(value);
}

void Environment::unset(std::string_view name) {
  const size_t index = index_of(name);
  if (index < entries_.size()) entries_.erase(entries_.begin() + static_cast<ptrdiff_t>(index));
}

void Environment::apply(const std::vector<Variable>& variables) {
  for (const auto& [name, value] : variables) value ? set(name, *value) : unset(name);
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

void set_variable(const char* name, const char* value) { setenv(name, value, 1); }

}  // namespace onward::os
