#include "scheduler/launch_table.h"

namespace onward {

LaunchTable::LaunchTable(const std::vector<const Scenario*>& scenarios, const RunStarted& start)
    : scenarios_(scenarios), start_(start) {
  for (const Scenario* scenario : scenarios) {
    if (scenario->launch_spec.service) with_services_.emplace(scenario, scenario->launch_spec);
  }
}

std::vector<LaunchSpecOrder> LaunchTable::orders() const {
  std::vector<LaunchSpecOrder> orders;
  for (uint32_t id = 0; id < scenarios_.size() * revisions(); ++id) {
    const Checkout* checkout = checkout_of(id);
    orders.push_back({id, checkout ? checkout->directory : start_.directory,
                      start_.with_folders(scenario_of(id).launch_spec, checkout)});
  }
  return orders;
}

uint32_t LaunchTable::id_of(const Cell& cell) const {
  const size_t scenario = std::ranges::find(scenarios_, cell.scenario) - scenarios_.begin();
  const Checkout* checkout = start_.checkout_for(cell.params);
  return scenario * revisions() + (checkout ? checkout - start_.checkouts.data() : 0);
}

uint64_t LaunchTable::service_of(const Cell& cell) const {
  const auto builder = with_services_.find(cell.scenario);
  if (builder == with_services_.end()) return 0;
  const Checkout* checkout = start_.checkout_for(cell.params);
  return builder->second.service_key(cell.params, checkout ? checkout->directory : "",
                                     cell.scenario->resources.needs_of(cell.params));
}

}  // namespace onward
