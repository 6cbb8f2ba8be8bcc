#include "coverage.h"

#include <fmt/core.h>

#include "store/schema.h"

namespace onward::sim {
namespace {

template <class... Kinds>
constexpr auto names_of_kinds(std::type_identity<std::variant<Kinds...>> /*variant*/) {
  return std::array{schema::kType<Kinds>...};
}

constexpr auto kEventNames = names_of_kinds(std::type_identity<Event>());

void print_count(std::string_view name, uint64_t count) {
  fmt::print("{:>10}  {}\n", with_commas(count), name);
}

}  // namespace

void Coverage::print() const {
  fmt::print("Faults\n");
  for (const auto& [name, count] : faults) print_count(name, count);
  fmt::print("User actions\n");
  for (const auto& [name, count] : user_actions) print_count(name, count);
  print_count("resume from the state cache", resumes_from_cache);
  print_count("start of a worker in a running job", joined_workers);
  fmt::print("Events\n");
  for (size_t kind = 0; kind < events.size(); ++kind) print_count(kEventNames[kind], events[kind]);
}

Strings Coverage::missing_events() const {
  Strings names;
  for (size_t kind = 0; kind < events.size(); ++kind) {
    if (events[kind] == 0) names.emplace_back(kEventNames[kind]);
  }
  if (joined_workers == 0) names.emplace_back("worker_arrived in a running job");
  return names;
}

}  // namespace onward::sim
