#include "analysis/bisection_rules.h"

#include <cmath>

namespace onward {
namespace {

// A step looks about ten times, so each look must be stricter than a single test would be.
constexpr double kSignificanceOfLook = 0.002;

}  // namespace

std::vector<uint32_t> rounds_of_looks(uint32_t max_rounds) {
  std::vector<uint32_t> looks{1};
  for (uint32_t rounds = 3; rounds < max_rounds; rounds += (rounds + 1) / 2) looks.push_back(rounds);
  looks.push_back(max_rounds);
  return looks;
}

std::optional<RoundChange> change_between(const RoundValues& before, const RoundValues& after) {
  std::vector<double> shared_before;
  std::vector<double> shared_after;
  for (size_t round = 0; round < std::min(before.size(), after.size()); ++round) {
    if (!std::isfinite(before[round]) || !std::isfinite(after[round])) continue;
    shared_before.push_back(before[round]);
    shared_after.push_back(after[round]);
  }
  const std::optional<PairedTest> test = paired_test(shared_before, shared_after);
  return test ? std::optional(RoundChange{*test, shared_before.size()}) : std::nullopt;
}

Finding find_regression(const RoundValues& before, const RoundValues& after, Goal goal, double threshold,
                        size_t tests) {
  const std::optional<RoundChange> found = change_between(before, after);
  if (!found) return Finding::unclear;
  if (found->loss(goal) > 0 && found->loss(goal) >= threshold) {
    return found->p_value * static_cast<double>(tests) <= kSignificanceOfLook ? Finding::worse
                                                                              : Finding::unclear;
  }
  RoundValues at_threshold = before;
  for (double& value : at_threshold) value += std::abs(value) * (goal == Goal::min ? threshold : -threshold);
  const std::optional<RoundChange> rest = change_between(at_threshold, after);
  const bool is_clear = at_threshold == after || (rest && rest->p_value <= kSignificanceOfLook);
  return is_clear ? Finding::not_worse : Finding::unclear;
}

bool NearerSide::is_clear() const { return p_value <= kSignificanceOfLook; }

std::optional<NearerSide> nearer_side(const RoundValues& good, const RoundValues& candidate,
                                      const RoundValues& bad, Goal goal) {
  RoundValues half_way;
  for (size_t round = 0; round < std::min(good.size(), bad.size()); ++round) {
    const bool are_positive = good[round] > 0 && bad[round] > 0;
    half_way.push_back(are_positive ? std::sqrt(good[round]) * std::sqrt(bad[round])
                                    : (good[round] + bad[round]) / 2);
  }
  const std::optional<RoundChange> found = change_between(half_way, candidate);
  return found ? std::optional(NearerSide{found->loss(goal) >= 0, found->p_value}) : std::nullopt;
}

}  // namespace onward
