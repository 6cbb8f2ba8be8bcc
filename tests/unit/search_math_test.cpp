// The Pareto front, the Gaussian process and constraints.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "spec/constraint.h"
#include "tuning/regression/gaussian_process.h"
#include "tuning/samplers/pareto.h"
#include "tuning/samplers/space.h"

namespace onward {
namespace {

bool beats(const Costs& one, const Costs& other) {
  return one != other && std::ranges::equal(one, other, std::less_equal<>());
}

// The costs have few values, so that there are many ties.
std::vector<Costs> random_costs(size_t count, size_t objectives, Random& random) {
  std::vector<Costs> all(count, Costs(objectives));
  for (Costs& costs : all) std::ranges::generate(costs, [&] { return static_cast<double>(random.below(6)); });
  return all;
}

TEST(Pareto, AResultIsOneFrontBehindTheLastThatBeatsIt) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::vector<Costs> all = random_costs(30, 1 + seed % 4, random);
    const std::vector<size_t> numbers = front_numbers(all);
    const std::vector<size_t> front = pareto_front(all);
    for (size_t i = 0; i < all.size(); ++i) {
      size_t expected = 0;
      for (size_t j = 0; j < all.size(); ++j) {
        if (beats(all[j], all[i])) expected = std::max(expected, numbers[j] + 1);
      }
      ASSERT_EQ(numbers[i], expected) << seed;
      ASSERT_EQ(std::ranges::count(front, i), expected == 0 ? 1 : 0) << seed;
    }
  }
}

TEST(Pareto, TheBoxesCoverEachUnbeatenPlaceOnceAndNoOther) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const size_t objectives = 1 + seed % 4;
    const std::vector<Costs> all = random_costs(8, objectives, random);
    std::vector<Costs> front;
    for (const size_t i : pareto_front(all)) front.push_back(all[i]);
    const std::vector<CostBox> boxes = unbeaten_region(front, Costs(objectives, 6));
    for (Costs place : random_costs(50, objectives, random)) {
      for (double& cost : place) cost -= 0.5;
      const auto holds_it = [&](const CostBox& box) {
        return beats(box.low, place) && beats(place, box.high);
      };
      const bool is_beaten =
          std::ranges::any_of(front, [&](const Costs& costs) { return beats(costs, place); });
      ASSERT_EQ(std::ranges::count_if(boxes, holds_it), is_beaten ? 0 : 1) << seed;
    }
  }
}

double wave(const Point& at) { return std::sin(6 * at[0]); }

// Fits the wave in three dimensions, of which two do not matter.
GaussianProcess fit_wave(size_t count, double noise) {
  Random random(1);
  std::vector<Point> points;
  std::vector<double> values;
  while (points.size() < count) {
    values.push_back(wave(points.emplace_back(random_point(3, random))) + noise * random.normal());
  }
  return {points, values, std::vector<bool>(3)};
}

double mean_error_of(const GaussianProcess& model) {
  Random random(2);
  double sum = 0;
  for (int i = 0; i < 100; ++i) {
    const Point at = random_point(3, random);
    sum += std::abs(model.unwarped(model.mean_at(at)) - wave(at));
  }
  return sum / 100;
}

TEST(GaussianProcess, LearnsWhichDimensionsMatter) { EXPECT_LT(mean_error_of(fit_wave(25, 0)), 0.02); }

TEST(GaussianProcess, AveragesNoiseAway) { EXPECT_LT(mean_error_of(fit_wave(150, 0.3)), 0.1); }

TEST(GaussianProcess, ItsSlopesAreThoseOfItsPredictions) {
  const GaussianProcess model = fit_wave(12, 0.1);
  const Point at{0.3, 0.6, 0.2};
  std::vector<Prediction> slopes;
  const Prediction here = model.predict(at, slopes);
  for (size_t d = 0; d < at.size(); ++d) {
    std::vector<Point> moved{at};
    moved[0][d] += 1e-6;
    const Prediction there = model.predict(moved).front();
    EXPECT_NEAR(slopes[d].mean, (there.mean - here.mean) / 1e-6, 1e-3);
    EXPECT_NEAR(slopes[d].deviation, (there.deviation - here.deviation) / 1e-6, 1e-3);
  }
}

double excess_of(const std::string& text, const Fields& values) {
  return Constraint(text, {"batch"}).excess([&](const std::string& name) {
    return find_field(values, name) ? *find_field(values, name) : Value();
  });
}

TEST(Constraint, AComparisonGivesTheDistanceFromItsLimit) {
  const Fields values{{"gb", Value::number(30)}, {"batch", Value::number(8)}};
  EXPECT_EQ(excess_of("gb <= 40", values), -10);
  EXPECT_EQ(excess_of("gb >= 5 * batch", values), 10);
  EXPECT_EQ(excess_of("gb <= 30", values), 0);
  EXPECT_GT(excess_of("gb < 30", values), 0);
  EXPECT_LT(excess_of("gb > 40 or batch = 8", values), 0);
  EXPECT_GT(excess_of("gb between 1 and 2", values), 0);
}

TEST(Constraint, AMetricWithNoNumberBreaksItButAParameterThatTheCellLacksDoesNot) {
  EXPECT_GT(excess_of("gb >= 1", {}), 0);
  EXPECT_GT(excess_of("gb >= 1", {{"gb", Value::text("n/a")}}), 0);
  EXPECT_GT(excess_of("gb >= 1", {{"gb", Value::number(NAN)}}), 0);
  EXPECT_LT(excess_of("batch >= 1", {}), 0);
}

}  // namespace
}  // namespace onward
