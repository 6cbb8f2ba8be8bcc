// Seeded simulations of repeats that stop at a precision, and of the steps of a bisection.
#include "analysis/precision.h"

#include <gtest/gtest.h>

#include "analysis/bisection_rules.h"
#include "analysis/compare.h"
#include "noise.h"
#include "os/environment.h"

namespace onward {
namespace {

// A machine whose timings have a mean of 1 and the standard deviation `spread`, before any drift.
struct NoisyMachine {
  std::string name;
  double (*standard_noise)(std::mt19937_64&);
  double drift = 0;  // It slows by this many standard deviations in each round.

  double level(double spread, size_t round) const { return 1 + drift * spread * static_cast<double>(round); }
  double time(double spread, size_t round, std::mt19937_64& random) const {
    return level(spread, round) + spread * standard_noise(random);
  }
};

double log_normal(std::mt19937_64& random) { return (std::exp(gaussian(random) / 2) - 1.13315) / 0.6039; }
double exponential(std::mt19937_64& random) { return -std::log(uniform_noise(random)) - 1; }

const std::vector<NoisyMachine> kMachines{{"normal", gaussian},
                                          {"log_normal", log_normal},
                                          {"exponential", exponential},
                                          {"drifting", log_normal, 0.2}};
const std::vector<double> kSpreads{0.002, 0.01, 0.02, 0.04, 0.1};
const Precision kDefault;

bool needs_more(const std::vector<double>& values) {
  return values.size() < 3 ||
         (values.size() < kDefault.max_repeats && relative_margin(values) > kDefault.share);
}

// ONWARD_TEST_SEED lets the published figures come from other seeds than these tests were written with.
uint64_t test_seed() { return std::stoull(os::variable("ONWARD_TEST_SEED").value_or("1")); }

TEST(Precision, IntervalsHoldTheTrueMean) {
  constexpr int kCells = 6000;
  std::mt19937_64 random(test_seed());
  for (const NoisyMachine& machine : kMachines) {
    double least = 1;
    for (const double spread : kSpreads) {
      int covered = 0;
      for (int cell = 0; cell < kCells; ++cell) {
        std::vector<double> values;
        while (needs_more(values)) values.push_back(machine.time(spread, values.size(), random));
        const double truth = (machine.level(spread, 0) + machine.level(spread, values.size() - 1)) / 2;
        covered += std::abs(1 - truth / mean_of(values)) <= relative_margin(values) ? 1 : 0;
      }
      least = std::min(least, static_cast<double>(covered) / kCells);
    }
    RecordProperty(machine.name, fmt::format("{:.3f}", least));
    EXPECT_GE(least, 0.93) << machine.name;
  }
}

// Adds 100 cells of equal code. The revisions take turns, and go on until all of them are precise.
void add_cells(const NoisyMachine& machine, const Strings& revisions, std::mt19937_64& random,
               Dataset& data) {
  for (int cell = 0; cell < 100; ++cell) {
    const double spread = kSpreads[cell % kSpreads.size()];
    std::vector<std::vector<double>> values(revisions.size());
    for (uint32_t round = 0; std::ranges::any_of(values, needs_more); ++round) {
      for (size_t i = 0; i < revisions.size(); ++i) {
        values[i].push_back(machine.time(spread, round, random));
        data.rows.push_back(
            {.params = {{"cell", Value::integer(cell)}, {"revision", Value::text(revisions[i])}},
             .repeat = round,
             .status = Status::ok,
             .timestamp = Timestamp(std::chrono::seconds(data.rows.size())),
             .metrics = {{"t", Value::number(values[i].back())}},
             .stops_when_precise = true});
      }
    }
  }
}

TEST(Precision, StoppingEarlyRarelyFindsARegressionWhereThereIsNone) {
  constexpr int kComparisons = 20;
  std::mt19937_64 random(test_seed());
  int in_one_run = 0;
  int in_two_runs = 0;
  for (const NoisyMachine& machine : kMachines) {
    for (int i = 0; i < kComparisons; ++i) {
      Dataset both{.batches = {{}}};
      Dataset before{.batches = {{}}};
      Dataset after{.batches = {{}}};
      add_cells(machine, {"a", "b"}, random, both);
      add_cells(machine, {"a"}, random, before);
      add_cells(machine, {"a"}, random, after);
      in_one_run +=
          Gate().fails(compare_variants(both, {"revision", "a"}, {{"t", Goal::min}}, {}, 0.05)) ? 1 : 0;
      in_two_runs += Gate().fails(compare(before, after, {{"t", Goal::min}}, {}, 0.05)) ? 1 : 0;
    }
  }
  const auto all = static_cast<int>(kComparisons * kMachines.size());
  RecordProperty("false_alarms", fmt::format("{} and {} of {}", in_one_run, in_two_runs, all));
  EXPECT_LE(std::max(in_one_run, in_two_runs), all / 20);
}

RoundValues rounds_at(double cost, std::mt19937_64& random) {
  RoundValues values;
  for (size_t round = 0; round < 100; ++round) {
    values.push_back(cost * kMachines.back().time(0.1, round, random));
  }
  return values;
}

RoundValues first_of(const RoundValues& values, uint32_t count) {
  return {values.begin(), values.begin() + count};
}

TEST(Bisection, LookingOftenSeldomMisleadsAStep) {
  constexpr int kSteps = 400;
  std::mt19937_64 random(test_seed());
  int wrong_sides = 0;
  int false_starts = 0;
  for (int step = 0; step < kSteps; ++step) {
    const bool is_bad = step % 2 == 1;
    const RoundValues good = rounds_at(1, random);
    const RoundValues same = rounds_at(1, random);
    const RoundValues bad = rounds_at(1.1, random);
    const RoundValues candidate = is_bad ? rounds_at(1.1, random) : same;
    NearerSide side;
    Finding finding = Finding::unclear;
    for (const uint32_t rounds : rounds_of_looks(100)) {
      const auto first = [&](const RoundValues& values) { return first_of(values, rounds); };
      if (!side.is_clear()) {
        side = nearer_side(first(good), first(candidate), first(bad), Goal::min).value_or(side);
      }
      if (finding == Finding::unclear) {
        finding = find_regression(first(good), first(same), Goal::min, 0.05, 1);
      }
    }
    wrong_sides += side.is_bad != is_bad ? 1 : 0;
    false_starts += finding == Finding::worse ? 1 : 0;
  }
  EXPECT_LE(wrong_sides, kSteps / 100);
  EXPECT_LE(false_starts, kSteps / 40);
}

}  // namespace
}  // namespace onward
