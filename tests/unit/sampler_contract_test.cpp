// The contract of tuning/samplers/sampler.h. Every sampler in the registry is tested, with no edit here,
// except one that bisects.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <set>

#include "scripted_run.h"
#include "tuning/samplers/registry.h"

namespace onward {
namespace {

class SamplerContract : public testing::TestWithParam<const Sampler*> {
 protected:
  using Judge = std::function<void(Observation&)>;

  static void by_distance_to_a_corner(Observation& seen) {
    seen.has_result = true;
    seen.cost = seen.point[0] + seen.point[1];
  }

  // Draws the points of one study in turn. `judge` gives each its result.
  std::vector<Point> search(uint32_t points, uint64_t seed,
                            const Judge& judge = by_distance_to_a_corner) const {
    std::deque<Observation> history;
    std::vector<const Observation*> observations;
    std::vector<Point> drawn;
    for (uint32_t index = 0; index < points; ++index) {
      Random random(seed * 1000 + index);
      SampleRequest request{space, index, seed};
      if (index >= GetParam()->startup_points()) request.observations = observations;
      const std::vector<Point> candidates = GetParam()->propose(request, random);
      for (const Point& point : candidates) {
        EXPECT_EQ(point.size(), space.size());
        for (const double position : point) EXPECT_TRUE(position >= 0 && position <= 1) << position;
      }
      const auto is_new = [&](const Point& point) { return std::ranges::count(drawn, point) == 0; };
      const auto first_new = std::ranges::find_if(candidates, is_new);
      drawn.push_back(first_new == candidates.end() ? candidates.at(0) : *first_new);
      judge(history.emplace_back(Observation{drawn.back()}));
      observations.push_back(&history.back());
    }
    return drawn;
  }

  const Space space{{.name = "x", .low = 0, .high = 1},
                    {.name = "rate", .low = 1e-5, .high = 1, .is_log = true},
                    {.name = "layers", .low = 1, .high = 4, .step = 1},
                    {.name = "kind", .choices = {Value::text("a"), Value::text("b"), Value::text("c")}}};
};

TEST_P(SamplerContract, HasANameOfItsOwn) {
  EXPECT_EQ(std::ranges::count(sampler_names(), GetParam()->name()), 1);
}

TEST_P(SamplerContract, DrawsTheSamePointsForTheSameSeedAndOthersForAnother) {
  const std::vector<Point> first = search(30, 1);
  EXPECT_NE(search(30, 2), first);
  EXPECT_EQ(search(30, 1), first);
}

TEST_P(SamplerContract, TriesEveryChoiceIfAllDoEquallyWell) {
  std::set<std::string> tried;
  for (const Point& point : search(60, 1, [](Observation& seen) { seen.has_result = true; })) {
    for (size_t i = 2; i < space.size(); ++i) tried.emplace(value_at(space[i], point[i]).spelling());
  }
  EXPECT_EQ(tried, (std::set<std::string>{"1", "2", "3", "4", "a", "b", "c"}));
}

TEST_P(SamplerContract, KeepsDrawingNewPointsWhateverTheResults) {
  const std::vector<Judge> judges{[](Observation&) {}, [](Observation& seen) { seen.has_failed = true; },
                                  [](Observation& seen) {
                                    seen = {seen.point, true, 0, seen.point[0] < 0.5 ? -1e300 : 1e300};
                                  },
                                  [](Observation& seen) {
                                    seen = {seen.point, true, std::floor(seen.point[0] * 3), seen.point[1]};
                                  },
                                  [](Observation& seen) {
                                    seen = {{seen.point[0], NAN, seen.point[2], NAN}, true, 0, seen.point[0]};
                                  }};
  for (const Judge& judge : judges) {
    const std::vector<Point> points = search(30, 1, judge);
    EXPECT_EQ(std::set(points.begin(), points.end()).size(), points.size());
  }
}

TEST_P(SamplerContract, MovesTowardsGoodResultsExactlyIfItLearns) {
  double total = 0;
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const std::vector<Point> points = search(50, seed);
    for (const Point& point : std::span(points).last(20)) total += point[0] + point[1];
  }
  // Points that are spread evenly have a mean cost of 1.
  EXPECT_EQ(total / 100 < 0.8, GetParam()->learns()) << total / 100;
}

TEST_P(SamplerContract, ASpecCanNameItAndASmallSpaceIsTriedOnlyOnce) {
  ScriptedRun run;
  run.start(
      fmt::format("command: 'x {{{{n}}}}'\nobjective: {{metric: loss, goal: min}}\n"
                  "search: {{method: {}, trials: 20, space: {{n: {{choice: [1, 2, 3]}}}}}}",
                  GetParam()->name()));
  Strings tried = words_of(run.finish("n"));
  std::ranges::sort(tried);
  EXPECT_EQ(tried, (Strings{"1", "2", "3"}));
}

std::vector<const Sampler*> optimizing_samplers() {
  std::vector<const Sampler*> samplers = all_samplers();
  std::erase_if(samplers, std::mem_fn(&Sampler::bisects));
  return samplers;
}

INSTANTIATE_TEST_SUITE_P(All, SamplerContract, testing::ValuesIn(optimizing_samplers()),
                         [](const auto& test) { return std::string(test.param->name()); });

}  // namespace
}  // namespace onward
