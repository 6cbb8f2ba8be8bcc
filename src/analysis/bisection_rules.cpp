#include "analysis/bisection_rules.h"

#include <algorithm>
#include <cmath>

namespace onward {
namespace {

// A step looks about ten times, so each look must be stricter than a single test would be.
constexpr double kSignificanceOfLook = 0.002;

using Commits = std::vector<RoundValues>;

// Drops the rounds in which some commit has no value.
Commits whole_rounds(const Commits& commits) {
  Commits whole(commits.size());
  for (size_t round = 0; round < commits.front().size(); ++round) {
    if (!std::ranges::all_of(commits,
                             [&](const RoundValues& values) { return std::isfinite(values[round]); })) {
      continue;
    }
    for (size_t i = 0; i < commits.size(); ++i) whole[i].push_back(commits[i][round]);
  }
  return whole;
}

bool are_positive(const Commits& commits) {
  return std::ranges::all_of(commits, [](const RoundValues& values) { return std::ranges::min(values) > 0; });
}

// Returns scores of which a lower one is better: the values' logarithms, if all are above 0.
Commits plain_scores(Commits commits, Goal goal) {
  const bool takes_logarithm = are_positive(commits);
  for (RoundValues& values : commits) {
    for (double& value : values) {
      value = (goal == Goal::min ? 1 : -1) * (takes_logarithm ? std::log(value) : value);
    }
  }
  return commits;
}

// Replaces each score by the square root of its rank among all. A noisy neighbour makes some trials far
// worse, and leaves the others as they were, so the order of the best ones says the most.
Commits rank_scores(Commits scores) {
  std::vector<double> sorted;
  for (const RoundValues& values : scores) sorted.insert(sorted.end(), values.begin(), values.end());
  std::ranges::sort(sorted);
  for (RoundValues& values : scores) {
    for (double& value : values) {
      const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
      value = std::sqrt(static_cast<double>((first - sorted.begin()) + (last - sorted.begin())));
    }
  }
  return scores;
}

// Tests by Student's t whether the last commit's scores are above or below the mean of the others' in the
// same round.
NearerSide test_last(const Commits& scores) {
  std::vector<double> excesses = scores.back();
  for (const RoundValues& other : std::span(scores).first(scores.size() - 1)) {
    for (size_t round = 0; round < excesses.size(); ++round) {
      excesses[round] -= other[round] / static_cast<double>(scores.size() - 1);
    }
  }
  const std::optional<PairedTest> test = paired_test(std::vector<double>(excesses.size()), excesses);
  return {mean_of(excesses) >= 0, test.value_or(PairedTest()).p_value};
}

// Takes the clearer of two tests: that of the values, which needs few rounds on a quiet machine, and that of
// their ranks.
NearerSide is_last_worse(const Commits& commits, Goal goal) {
  const Commits scores = plain_scores(commits, goal);
  NearerSide by_ranks = test_last(rank_scores(scores));
  // Ranks can show no more than a sign test could: n rounds all agree by chance once in 2^n times.
  by_ranks.p_value = std::max(by_ranks.p_value, std::pow(0.5, commits.front().size()));
  NearerSide clearer = std::ranges::min(test_last(scores), by_ranks, {}, &NearerSide::p_value);
  clearer.p_value = std::min(1.0, 2 * clearer.p_value);
  return clearer;
}

}  // namespace

std::vector<uint32_t> rounds_of_looks(uint32_t max_rounds) {
  std::vector<uint32_t> looks{1};
  for (uint32_t rounds = 3; rounds < max_rounds; rounds += (rounds + 1) / 2) looks.push_back(rounds);
  looks.push_back(max_rounds);
  return looks;
}

std::optional<RoundChange> change_between(const RoundValues& before, const RoundValues& after, Goal goal) {
  const Commits both = whole_rounds({before, after});
  if (both.front().size() < 2) return std::nullopt;
  const bool has_ratios = are_positive(both);
  std::vector<double> changes;
  for (size_t round = 0; round < both.front().size(); ++round) {
    changes.push_back(has_ratios ? both[1][round] / both[0][round] : both[1][round] - both[0][round]);
  }
  RoundChange found{.before = median_of(both[0]), .rounds = changes.size()};
  found.after = has_ratios ? found.before * median_of(changes) : found.before + median_of(changes);
  if (const NearerSide test = is_last_worse(both, goal); test.is_bad == (found.loss(goal) >= 0)) {
    found.p_value = test.p_value;
  }
  return found;
}

Finding find_regression(const RoundValues& before, const RoundValues& after, Goal goal, double threshold,
                        size_t tests) {
  const std::optional<RoundChange> found = change_between(before, after, goal);
  if (!found) return Finding::unclear;
  if (found->loss(goal) > 0 && found->loss(goal) >= threshold) {
    return found->p_value * static_cast<double>(tests) <= kSignificanceOfLook ? Finding::worse
                                                                              : Finding::unclear;
  }
  RoundValues at_threshold = before;
  for (double& value : at_threshold) value += std::abs(value) * (goal == Goal::min ? threshold : -threshold);
  const RoundChange rest = change_between(at_threshold, after, goal).value_or(RoundChange());
  return at_threshold == after || rest.p_value <= kSignificanceOfLook ? Finding::not_worse : Finding::unclear;
}

bool NearerSide::is_clear() const { return p_value <= kSignificanceOfLook; }

std::optional<NearerSide> nearer_side(const RoundValues& good, const RoundValues& candidate,
                                      const RoundValues& bad, Goal goal) {
  const Commits all = whole_rounds({good, bad, candidate});
  return all.front().size() < 2 ? std::nullopt : std::optional(is_last_worse(all, goal));
}

}  // namespace onward
