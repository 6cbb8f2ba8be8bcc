#include "analysis/change_points.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <utility>

namespace onward {
namespace {

constexpr size_t kCellsOfAHistory = 100;

enum class Noise { normal, skewed, with_a_bad_run };

// Returns values around 100, with a standard deviation of 2.
std::vector<double> noisy_series(std::mt19937_64& random, size_t runs, Noise noise = Noise::normal) {
  // Unlike the standard distributions, this is the same in every library.
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53; };
  std::vector<double> values(runs);
  for (double& value : values) {
    const double exponential = -std::log(uniform());
    const double normal = std::sqrt(2 * exponential) * std::cos(2 * std::numbers::pi * uniform());
    value = 100 + 2 * (noise == Noise::skewed ? exponential - 1 : normal);
  }
  if (noise == Noise::with_a_bad_run) values[random() % runs] += 50;
  return values;
}

std::vector<double> raised(std::vector<double> values, size_t begin, size_t end, double step) {
  for (size_t i = begin; i < end; ++i) values[i] += step;
  return values;
}

std::vector<size_t> positions_in(const std::vector<double>& values) {
  std::vector<size_t> positions;
  for (const ChangePoint& point : find_change_points(values, kCellsOfAHistory, 0.05).confirmed) {
    positions.push_back(point.position);
  }
  return positions;
}

using Positions = std::vector<size_t>;

TEST(ChangePoints, RarelyRaisesAnAlarmInAHundredCellsThatDidNotChange) {
  constexpr int kHistories = 100;
  std::mt19937_64 random(11);
  for (const Noise noise : {Noise::normal, Noise::skewed, Noise::with_a_bad_run}) {
    int alarms = 0;
    for (int history = 0; history < kHistories; ++history) {
      size_t changes = 0;
      for (size_t cell = 0; cell < kCellsOfAHistory; ++cell) {
        changes += positions_in(noisy_series(random, 60, noise)).size();
      }
      alarms += changes > 0 ? 1 : 0;
    }
    EXPECT_LE(alarms, 0.05 * kHistories) << static_cast<int>(noise);
  }
}

TEST(ChangePoints, PlacesAStepOfThreeDeviationsThatHasLastedTenRuns) {
  constexpr int kSeries = 1000;
  std::mt19937_64 random(12);
  for (const Noise noise : {Noise::normal, Noise::skewed, Noise::with_a_bad_run}) {
    int placed = 0;
    for (int i = 0; i < kSeries; ++i) {
      const Positions found = positions_in(raised(noisy_series(random, 60, noise), 50, 60, 6));
      placed += found.size() == 1 && found[0] >= 49 && found[0] <= 51 ? 1 : 0;
    }
    EXPECT_GE(placed, 0.9 * kSeries) << static_cast<int>(noise);
  }
}

TEST(ChangePoints, FindsEachOfSeveralChangesAndOneThatWasUndone) {
  std::mt19937_64 random(13);
  const auto values = raised(raised(noisy_series(random, 365), 100, 104, 40), 300, 365, -30);
  EXPECT_EQ(positions_in(raised(values, 320, 365, -30)), (Positions{100, 104, 300, 320}));
}

TEST(ChangePoints, ABadRunBesideAStepDoesNotMoveIt) {
  std::mt19937_64 random(14);
  for (const size_t bad : {17, 18, 19, 21, 22}) {
    const auto values = raised(noisy_series(random, 40), 20, 40, 30);
    EXPECT_EQ(positions_in(raised(values, bad, bad + 1, 200)), Positions{20}) << bad;
  }
}

TEST(ChangePoints, OneOrTwoBadRunsAreNoChangeAnywhereAndAreUnconfirmedAtTheEnd) {
  std::mt19937_64 random(15);
  for (const size_t length : {1, 2}) {
    for (size_t first = 0; first + length <= 30; ++first) {
      for (const auto& usual : {noisy_series(random, 30), std::vector<double>(30, 100)}) {
        const ChangePoints found =
            find_change_points(raised(usual, first, first + length, 60), kCellsOfAHistory, 0.05);
        EXPECT_TRUE(found.confirmed.empty()) << first;
        EXPECT_EQ(found.unconfirmed.value_or(ChangePoint()).position, first + length == 30 ? first : 0);
      }
    }
  }
}

TEST(ChangePoints, FindsAnyStepInASeriesWithNoNoise) {
  EXPECT_EQ(positions_in(std::vector<double>(50, 0.1)), Positions{});
  EXPECT_EQ(positions_in(std::vector<double>(50, 0)), Positions{});
  EXPECT_EQ(positions_in(raised(std::vector<double>(20, 0), 12, 20, 7)), Positions{12});
  EXPECT_EQ(positions_in(raised(std::vector<double>(20, -3.3), 12, 20, -1)), Positions{12});
  EXPECT_EQ(positions_in(raised(std::vector<double>(365, 8e9), 300, 365, 512)), Positions{300});
}

TEST(ChangePoints, AShortSeriesOfCountsNeedsNoLargeStepIfItIsSearchedAlone) {
  EXPECT_EQ(find_change_points({1, 1, 1, 1, 1, 2, 2, 2, 2, 2}, 1, 0.05).confirmed.size(), 1U);
  EXPECT_EQ(positions_in({1, 1, 1, 1, 1, 2, 2, 2, 2, 2}), Positions{});
}

TEST(ChangePoints, ACountThatFlickersHasNotChanged) {
  std::mt19937_64 random(16);
  for (int i = 0; i < 200; ++i) {
    std::vector<double> values(100);
    for (double& value : values) value = random() % 4 == 0 ? 4096 : 8192;
    EXPECT_EQ(positions_in(values), Positions{});
  }
}

TEST(ChangePoints, AnyShortSeriesOfExtremeValuesGivesLevelsOfTheLeastLength) {
  std::mt19937_64 random(17);
  constexpr std::array<double, 7> kExtremes{0, 1, -1, 5e-324, 1e-300, 1.7e308, -1.7e308};
  for (int i = 0; i < 5000; ++i) {
    std::vector<double> values;
    while (values.size() < static_cast<size_t>(i % 25)) {
      values.insert(values.end(), 1 + random() % 6, kExtremes[random() % kExtremes.size()]);
    }
    size_t previous = 0;
    for (const size_t position : positions_in(values)) {
      EXPECT_GE(position, std::exchange(previous, position) + kMinLevelLength);
      EXPECT_LE(position + kMinLevelLength, values.size());
    }
  }
}

}  // namespace
}  // namespace onward
