#include "report/labels.h"

#include <fmt/core.h>

#include "base/unicode.h"

namespace onward {

std::string short_id(TrialId id) { return to_string(id).substr(0, 8); }

std::string trial_label(const TrialDef& trial) {
  constexpr size_t kWidest = 120;
  std::string label = short_id(trial.id);
  for (const std::string& part : {trial.scenario, describe_params(unpack_params(trial.params))}) {
    label.append(part.empty() ? "" : " ").append(part);
  }
  return shortened(printable(label), kWidest) +
         (trial.repeat > 0 ? fmt::format(" (repeat {})", trial.repeat) : "");
}

std::string describe_counts(const StatusCounts& counts) {
  Strings parts;
  counts.for_each_present([&](Status status, uint64_t count) {
    parts.push_back(fmt::format("{} {}", with_commas(count), name_of(status)));
  });
  return join(parts, ", ");
}

}  // namespace onward
