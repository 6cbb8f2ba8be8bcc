#include "tuning/added_repeats.h"

#include "spec/cells.h"

namespace onward {

void attach_added_repeats(Scenario& scenario, const State& state) {
  if (!scenario.precision) return;
  scenario.grid.added_repeats.clear();
  if (state.trials().empty()) return;
  const uint32_t most = scenario.precision->max_repeats;
  for (const Cell& cell : all_cells({&scenario}, {})) {
    uint32_t repeats = most;
    while (repeats > scenario.repeat && !state.trials().peek(cell.trial(repeats - 1))) --repeats;
    if (repeats > scenario.repeat) scenario.grid.added_repeats[cell.hash] = repeats - scenario.repeat;
  }
}

void list_all_repeats(Spec& spec) {
  for (Scenario& scenario : spec.scenarios) {
    if (!scenario.precision) continue;
    const uint32_t added = scenario.precision->max_repeats - scenario.repeat;
    for (const Cell& cell : all_cells({&scenario}, {})) scenario.grid.added_repeats[cell.hash] = added;
  }
}

}  // namespace onward
