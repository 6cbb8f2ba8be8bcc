#include "analysis/compare.h"

#include <gtest/gtest.h>

#include "noise.h"

namespace onward {
namespace {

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

// 20 cells of two revisions in 10 interleaved rounds. The machine's speed wanders from round to round, each
// trial has skewed noise of its own, and the first cell of HEAD is slower by `slowdown`.
Dataset interleaved(std::mt19937_64& random, double slowdown) {
  Dataset data{.batches = {{}}};
  double machine = 1;
  for (uint32_t repeat = 0; repeat < 10; ++repeat) {
    machine *= std::exp(0.15 * gaussian(random));
    for (int cell = 0; cell < 20; ++cell) {
      for (const std::string_view revision : {"main", "HEAD"}) {
        const double noise = 1 + 0.02 * std::exp(gaussian(random));
        const double cost = cell == 0 && revision == "HEAD" ? 1 + slowdown : 1;
        data.rows.push_back({.params = {{"cell", Value::integer(cell)}, {"revision", Value::text(revision)}},
                             .repeat = repeat,
                             .status = Status::ok,
                             .timestamp = Timestamp(std::chrono::seconds(data.rows.size())),
                             .metrics = {{"t", Value::number(cost * machine * noise)}}});
      }
    }
  }
  return data;
}

// With no slowdown, any cell counts, and the threshold is 0, so that the test alone must hold noise back.
double share_of_variants_with_regression(double slowdown, bool has_times) {
  constexpr int kComparisons = 400;
  std::mt19937_64 random(11);
  int found = 0;
  for (int i = 0; i < kComparisons; ++i) {
    Dataset data = interleaved(random, slowdown);
    for (Row& row : data.rows) row.timestamp = has_times ? row.timestamp : std::nullopt;
    const Comparison result =
        compare_variants(data, {"revision", "main"}, {{"t", Goal::min}}, {}, slowdown > 0 ? 0.05 : 0);
    const bool has_found = slowdown > 0 ? result.differences[0].verdict == ChangeVerdict::regressed
                                        : result.count(ChangeVerdict::regressed) > 0;
    found += has_found ? 1 : 0;
  }
  const double share = static_cast<double>(found) / kComparisons;
  testing::Test::RecordProperty(has_times ? "paired" : "welch", fmt::format("{}", share));
  return share;
}

TEST(Compare, PairedRoundsRarelyFindARegressionWhereThereIsNone) {
  EXPECT_LE(share_of_variants_with_regression(0, true), 0.05);
}

TEST(Compare, PairedRoundsFindWhatDriftHidesFromWelchsTest) {
  EXPECT_GE(share_of_variants_with_regression(0.1, true), 0.7);
  EXPECT_LE(share_of_variants_with_regression(0.1, false), 0.1);
}

TEST(PairedTest, NeedsTwoWholeRoundsAndIsSureOfAChangeWithNoNoise) {
  using Values = std::vector<double>;
  EXPECT_FALSE(paired_test(Values{1}, Values{2}));
  EXPECT_FALSE(paired_test(Values{1, 2, 3}, Values{1, 2}));
  EXPECT_EQ(paired_test(Values{3, 5}, Values{3, 5}).value_or(PairedTest()).p_value, 0.5);
  const PairedTest steady = paired_test(Values{0.1, 0.1, 0.1}, Values{7, 7, 7}).value_or(PairedTest());
  EXPECT_EQ(std::tuple(steady.before, steady.after, steady.p_value), std::tuple(0.1, 7.0, 0.0));
}

}  // namespace
}  // namespace onward
