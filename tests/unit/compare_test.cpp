#include "analysis/compare.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

namespace onward {
namespace {

// Box-Muller on the engine's own output, which unlike std::normal_distribution is the same in every library.
double gaussian(std::mt19937_64& random) {
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

// 100 cells of 5 repeats. The first is slower by `slowdown`.
Dataset simulated(std::mt19937_64& random, double noise, double slowdown) {
  Dataset data{.batches = {{}}};
  for (int cell = 0; cell < 100; ++cell) {
    for (int repeat = 0; repeat < 5; ++repeat) {
      const double time = (cell == 0 ? 1 + slowdown : 1) * (1 + noise * gaussian(random));
      data.rows.push_back({.params = {{"cell", Value::integer(cell)}},
                           .status = Status::ok,
                           .metrics = {{"t", Value::number(time)}}});
    }
  }
  return data;
}

double share_with_regression(double noise, double slowdown) {
  constexpr int kComparisons = 200;
  std::mt19937_64 random(7);
  int found = 0;
  for (int i = 0; i < kComparisons; ++i) {
    const Dataset before = simulated(random, noise, 0);
    const Comparison result =
        compare(before, simulated(random, noise, slowdown), {{"t", Goal::min}}, {}, 0.05);
    found += (slowdown > 0 ? result.differences[0].verdict == ChangeVerdict::regressed
                           : result.count(ChangeVerdict::regressed) > 0)
                 ? 1
                 : 0;
  }
  const double share = static_cast<double>(found) / kComparisons;
  testing::Test::RecordProperty(fmt::format("noise_{}", noise), fmt::format("{}", share));
  return share;
}

TEST(Compare, RarelyFindsARegressionWhereThereIsNone) {
  for (const double noise : {0.03, 0.15}) EXPECT_LE(share_with_regression(noise, 0), 0.05) << noise;
}

TEST(Compare, FindsOneCellInAHundredThatIsAFifthSlower) { EXPECT_GE(share_with_regression(0.03, 0.2), 0.9); }

}  // namespace
}  // namespace onward
