#include "analysis/rounds.h"

#include <algorithm>
#include <cmath>

namespace onward {

Rounds shared_rounds(const Group& before, const Group& after, const std::string& metric) {
  struct Launch {
    Timestamp time;
    uint32_t repeat;
    bool is_new;
    double value;
  };
  std::vector<Launch> launches;
  for (const Group* cell : {&before, &after}) {
    for (const IndexedRow& indexed : cell->indexed) {
      const Row& row = *indexed.row;
      if (!row.timestamp || !row.aggregates.empty()) continue;
      launches.push_back({*row.timestamp, row.repeat, cell == &after,
                          row.status == Status::ok ? trial_value(indexed, metric) : NAN});
    }
  }
  std::ranges::sort(launches, {}, &Launch::time);

  Rounds rounds;
  for (size_t i = 0; i + 1 < launches.size(); ++i) {
    const Launch& first = launches[i];
    const Launch& second = launches[i + 1];
    // Rows with the same time, such as the date of a whole file, may have run in any order.
    const bool is_order_known = (i == 0 || launches[i - 1].time < first.time) &&
                                (i + 2 == launches.size() || second.time < launches[i + 2].time);
    if (!is_order_known || first.repeat != second.repeat || first.is_new == second.is_new ||
        !std::isfinite(first.value) || !std::isfinite(second.value)) {
      continue;
    }
    rounds.before.push_back((first.is_new ? second : first).value);
    rounds.after.push_back((first.is_new ? first : second).value);
    ++i;
  }
  return rounds;
}

}  // namespace onward
