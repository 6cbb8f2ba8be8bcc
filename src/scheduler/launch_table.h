#pragma once

#include "model/messages.h"
#include "spec/cells.h"

namespace onward {

// Holds a LaunchSpec for each scenario and revision of one start, and finds the one for a cell. The scenarios
// and the record must outlive it. It is immutable, so any thread may use it.
class LaunchTable {
 public:
  LaunchTable(const std::vector<const Scenario*>& scenarios, const RunStarted& start);

  // Returns what each Job::launch_spec_id stands for.
  std::vector<LaunchSpecOrder> orders() const;
  uint32_t id_of(const Cell& cell) const;
  const Scenario& scenario_of(uint32_t id) const { return *scenarios_[id / revisions()]; }
  // Returns a key that is equal for the cells that share a service, or 0 if the cell has none.
  uint64_t service_of(const Cell& cell) const;

 private:
  size_t revisions() const { return std::max<size_t>(1, start_.checkouts.size()); }
  const Checkout* checkout_of(uint32_t id) const {
    return start_.checkouts.empty() ? nullptr : &start_.checkouts[id % revisions()];
  }

  const std::vector<const Scenario*>& scenarios_;
  const RunStarted& start_;
  std::map<const Scenario*, CommandBuilder> with_services_;
};

}  // namespace onward
