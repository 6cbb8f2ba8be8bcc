#include "report/terminal/failure_list.h"

#include <unordered_map>

#include "base/unicode.h"
#include "diagnosis/likeness.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"

namespace onward {
namespace {

// Trials that failed in the same way.
struct Kind {
  const Trial* first;
  uint64_t count = 0;
};

}  // namespace

std::string logs_hint(const RunFolder& run, const Trial& trial) {
  const Attempt& attempt = *trial.latest();
  const std::string target = fmt::format("{} {}", run.layout().as_argument(), short_id(trial.def.id));
  if (attempt.result.rank > 0) {
    return fmt::format("onward logs {} --rank {} --stderr", target, attempt.result.rank);
  }
  if (attempt.result.stderr_bytes > 0) return fmt::format("onward logs {} --stderr", target);
  if (attempt.result.stdout_bytes > 0) return "onward logs " + target;
  if (!attempt.result.wall && run.files().size(run.files_of(attempt).hooks_file()) > 0U) {
    return fmt::format("onward logs {} --hooks", target);
  }
  return "onward show " + target;
}

std::string describe_failures(const RunFolder& run, std::span<const TrialId> failures) {
  constexpr size_t kMaxKinds = 8;
  std::vector<Kind> kinds;
  std::unordered_map<std::string, size_t> positions;
  for (const TrialId id : failures) {
    const Trial* trial = run.state().find(id);
    const auto [position, is_new] = positions.emplace(failure_likeness(*trial), kinds.size());
    if (is_new) kinds.push_back({trial});
    ++kinds[position->second].count;
  }
  std::string text;
  uint64_t listed = 0;
  for (const auto& [trial, count] : std::span(kinds).first(std::min(kinds.size(), kMaxKinds))) {
    text +=
        fmt::format("{}: {}{}\n  {}\n  Look further: {}\n", name_of(trial->status), trial_label(trial->def),
                    count > 1 ? fmt::format(", and {} more like it", with_commas(count - 1)) : "",
                    printable(trial->evidence()), logs_hint(run, *trial));
    listed += count;
  }
  if (listed < failures.size()) {
    text += fmt::format("For the other {}: onward results {} --where \"status != 'ok'\"\n",
                        with_commas(failures.size() - listed), run.layout().as_argument());
  }
  return text;
}

}  // namespace onward
