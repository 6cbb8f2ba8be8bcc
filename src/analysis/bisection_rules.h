#pragma once

#include "analysis/statistics.h"
#include "spec/analysis_keys.h"

namespace onward {

// The statistics of `onward bisect`. Each step measures some commits in rounds, and looks at the results
// after more and more of them, until the answer is clear. docs/revisions.md explains the rules.

// One commit's value in each round. A round in which it has none is NaN. Those of one step are equally long.
using RoundValues = std::vector<double>;

// Returns after how many rounds a step looks at its results. The first look only finds out what runs at all.
std::vector<uint32_t> rounds_of_looks(uint32_t max_rounds);

// How one commit differs from another, over the rounds that both have.
struct RoundChange {
  double before = 0;   // the median
  double after = 0;    // that, changed as in the median round
  double p_value = 1;  // one-sided, in the direction from `before` to `after`
  size_t rounds = 0;

  double change() const { return after == before ? 0 : (after - before) / std::abs(before); }
  // Returns the change with its sign turned so that a loss is above 0.
  double loss(Goal goal) const { return goal == Goal::min ? change() : -change(); }
};
// Returns nothing unless they have two rounds in common.
std::optional<RoundChange> change_between(const RoundValues& before, const RoundValues& after, Goal goal);

enum class Finding { unclear, worse, not_worse };

// Returns whether `after` is clearly worse than `before` by `threshold` or more, or clearly not by that much.
// `tests` counts the cells of which this is asked.
Finding find_regression(const RoundValues& before, const RoundValues& after, Goal goal, double threshold,
                        size_t tests);

// Which of two commits a third is nearer to.
struct NearerSide {
  bool is_bad = false;
  double p_value = 1;

  bool is_clear() const;
};
// Returns nothing unless the three have two rounds in common.
std::optional<NearerSide> nearer_side(const RoundValues& good, const RoundValues& candidate,
                                      const RoundValues& bad, Goal goal);

}  // namespace onward
