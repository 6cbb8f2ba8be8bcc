#include "run/other_code_warnings.h"

#include <algorithm>
#include <set>

#include "base/unicode.h"

namespace onward {
namespace {

// Some trials, and the other commits that they come from.
struct OtherCommits {
  uint64_t trials = 0;
  std::set<std::string> commits;

  std::string names() const { return shortened(join({commits.begin(), commits.end()}, " or "), 100); }
};

}  // namespace

Strings commit_warnings(const Selection& selection, const State& state) {
  // The code of a revision is part of its trials' identity.
  if (!state.starts().back().record.checkouts.empty()) return {};
  const GitState& now = state.git_states().back();
  const auto is_other = [&](const GitState& git) {
    return git.git_commit && git.describe_commit() != now.describe_commit();
  };
  if (!now.git_commit || std::ranges::none_of(state.git_states(), is_other)) return {};
  uint64_t results = 0;
  OtherCommits finished;
  OtherCommits resuming;
  selection.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = state.trials().peek(planned.id);
    if (!planned.cell->scenario->git.empty()) return;
    if (!trial || !trial->latest() || (!trial->is_done() && trial->checkpoints.empty())) return;
    results += trial->is_done() ? 1 : 0;
    OtherCommits& group = trial->is_done() ? finished : resuming;
    bool has_other = false;
    for (const Attempt& attempt : std::span(trial->attempts).subspan(trial->superseded)) {
      const bool contributes = attempt.saves > 0 || (trial->is_done() && &attempt == trial->latest());
      if (!contributes || !is_other(state.git_of(*trial, attempt))) continue;
      has_other = true;
      group.commits.insert(state.git_of(*trial, attempt).describe_commit());
    }
    group.trials += has_other ? 1 : 0;
  });

  Strings warnings;
  if (finished.trials > 0) {
    const bool all = finished.trials == results;
    warnings.push_back(
        fmt::format("{} from commit {}, and {} from {}. To measure this one, add --dir or --redo true.",
                    all ? "the results are"
                        : fmt::format("{} of the {} results {}", finished.trials, results,
                                      finished.trials == 1 ? "is" : "are"),
                    finished.names(), all ? "none" : "not", now.describe_commit()));
  }
  if (resuming.trials > 0) {
    warnings.push_back(fmt::format("{} began under commit {}, and will resume under {}.",
                                   count_of(resuming.trials, "trial"), resuming.names(),
                                   now.describe_commit()));
  }
  return warnings;
}

Strings image_warnings(const Selection& selection, const State& state, const std::string& image) {
  const auto is_other = [&](const WorkerAdded& worker) {
    return worker.pilot && !worker.pilot->image.empty() && worker.pilot->image != image;
  };
  if (image.empty() || std::ranges::none_of(state.workers(), is_other, &WorkerState::added)) return {};
  uint64_t trials = 0;
  Strings images;
  selection.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = state.trials().peek(planned.id);
    if (!trial || !trial->latest() || (!trial->is_done() && trial->checkpoints.empty())) return;
    const WorkerAdded& worker = state.worker_of(*trial->latest());
    if (!is_other(worker)) return;
    ++trials;
    add_unique(images, worker.as_pilot().image);
  });
  if (trials == 0) return {};
  return {fmt::format("{} ran in the image {}, and not in {}. To run in this one, add --dir or --redo true.",
                      count_of(trials, "trial"), join(images, " or "), image)};
}

}  // namespace onward
