#include "spec/spec.h"

#include <algorithm>

#include "base/suggest.h"

namespace onward {

size_t Grid::position_of(const std::string& name) const {
  const auto found = positions.find(name);
  return found == positions.end() ? names.size() : found->second;
}

const Domain* Grid::domain_of(std::string_view name) const {
  if (!search) return nullptr;
  const auto found = std::ranges::find(search->space, name, &Domain::name);
  return found == search->space.end() ? nullptr : &*found;
}

uint64_t Grid::matrix_cells() const {
  if (dimensions.empty() && !include.empty() && !search) return 0;
  uint64_t cells = 1;
  // Capped, so that the product cannot overflow before the limit is checked.
  for (const Dimension& dimension : dimensions) cells = std::min(cells * dimension.rows(), kMaxTrials + 1);
  return cells;
}

bool Spec::skips_by_gpu_memory() const {
  const auto uses_it = [](const Rule& rule) {
    return rule.formula && contains(rule.formula->expression.names(), kGpuMemoryName);
  };
  return !contains(parameter_names, kGpuMemoryName) &&
         std::ranges::any_of(scenarios, [&](const Scenario& scenario) {
           return std::ranges::any_of(scenario.skip_if.all(), uses_it);
         });
}

Duration Spec::teardown_time() const {
  Duration longest{};
  for (const Scenario& scenario : scenarios) {
    const LaunchSpec& launch_spec = scenario.launch_spec;
    const int residents = (launch_spec.reuse ? 1 : 0) + (launch_spec.service ? 1 : 0);
    longest = std::max(longest, residents * launch_spec.grace);
  }
  return longest;
}

bool Spec::cares_about_gpus() const {
  return skips_by_gpu_memory() || std::ranges::any_of(scenarios, [](const Scenario& scenario) {
           return scenario.has_hardware || scenario.resources.may_take_gpus();
         });
}

void Spec::set_hardware(const std::string& hardware) {
  for (Scenario& scenario : scenarios) {
    if (scenario.has_hardware) scenario.hardware = source.hardware = hardware;
  }
}

const Scenario* Spec::find_scenario(std::string_view name) const {
  const auto found = std::ranges::find(scenarios, name, &Scenario::name);
  return found == scenarios.end() ? nullptr : &*found;
}

std::vector<const Scenario*> Spec::all_scenarios() const {
  std::vector<const Scenario*> all;
  for (const Scenario& scenario : scenarios) all.push_back(&scenario);
  return all;
}

std::vector<const Scenario*> Spec::selected_scenarios(const Strings& names) const {
  Strings known;
  for (const Scenario& scenario : scenarios) {
    if (!scenario.name.empty()) known.push_back(scenario.name);
  }
  for (const std::string& name : names) {
    if (!contains(known, name)) {
      throw bad_input("there is no scenario '{}'. {}", name, suggest(name, known, "The spec has"));
    }
  }
  std::vector<const Scenario*> selected = all_scenarios();
  std::erase_if(selected,
                [&](const Scenario* s) { return names.empty() ? s->optional : !contains(names, s->name); });
  return selected;
}

}  // namespace onward
