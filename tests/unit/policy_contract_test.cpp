// The contract of tuning/trial_policy.h. A new policy needs one line in kPolicyKeys.
#include <gtest/gtest.h>

#include <cmath>

#include "scripted_run.h"
#include "tuning/policy_registry.h"

namespace onward {
namespace {

// The keys that turn each policy on.
constexpr std::array kPolicyKeys{
    "asha: {min_steps: 2, factor: 2}",
    "pbt: {interval: 2, mutate: {rate: {uniform: [0, 10]}}}",
    "pbt: {interval: 2, sync: true, mutate: {rate: {uniform: [0, 10]}}}",
};

constexpr int64_t kFullLength = 12;

std::string sweep_with(std::string_view keys) {
  return fmt::format(
      "command: 'x {{{{rate}}}}'\nsteps: {}\nparallel: 2\nobjective: {{metric: loss, goal: min}}\n"
      "matrix: {{rate: [3, 1, 6, 2, 5, 4]}}\n{}",
      kFullLength, keys);
}

class PolicyContract : public testing::TestWithParam<const char*> {
 protected:
  using Loss = std::function<double(double rate)>;

  // Plays a script that saves at every step, until the run has nothing more to start.
  void train(
      ScriptedRun& run, const Loss& loss, const std::function<void()>& after_each_step = [] {}) const {
    run.start(spec);
    std::map<Ticket, int64_t> steps;
    for (size_t turn = 0; !run.running.empty(); ++turn) {
      ASSERT_LT(turn, 10'000) << "The run does not finish.";
      auto& [ticket, attempt] =
          *std::next(run.running.begin(), static_cast<ptrdiff_t>(turn % run.running.size()));
      const std::vector<Checkpoint>& given = attempt.order.checkpoints;
      int64_t& step = steps.emplace(ticket, given.empty() ? 0 : given.back().step).first->second;
      if (attempt.is_cancelled) {
        run.end(attempt, {.signal = 15, .killed = KillReason::cancel, .could_save = true});
      } else if (step == kFullLength) {
        run.end(attempt);
      } else if (step > 0 && step == attempt.order.budget.stop_step) {
        run.end(attempt, {.exit_code = 0, .killed = KillReason::pause, .could_save = true});
      } else {
        run.save(attempt, ++step);
        if (attempt.launch_spec.interval > 0 || std::ranges::count(attempt.launch_spec.rungs, step) > 0) {
          run.mark(attempt, {step, loss(attempt.param("rate").as_number())});
        }
        run.schedule();
      }
      after_each_step();
    }
    EXPECT_TRUE(run.scheduler().is_finished());
    for (const Trial& trial : run.state().trials()) EXPECT_TRUE(is_finished(trial.status));
  }

  static double rate_itself(double rate) { return rate; }

  static Strings outcomes(const ScriptedRun& run) {
    Strings all;
    for (const Trial& trial : run.state().trials()) {
      all.push_back(fmt::format("{} {}", trial.present_params(), name_of(trial.status)));
    }
    return all;
  }

  const std::string spec = sweep_with(GetParam());
};

TEST(PolicyRegistry, EachPolicyIsTestedAndIsMadeOnlyIfItIsAskedFor) {
  const auto is_made = [](PolicyFactory make, std::string_view keys) {
    const Spec spec = load_spec({.name = "spec.yaml", .text = sweep_with(keys)});
    EventRecorder recorder;
    return make({spec.scenarios.front(), {}, recorder}) != nullptr;
  };
  for (const PolicyFactory make : all_policy_factories()) {
    EXPECT_FALSE(is_made(make, ""));
    EXPECT_TRUE(std::ranges::any_of(kPolicyKeys, [&](const char* keys) { return is_made(make, keys); }));
  }
}

TEST_P(PolicyContract, DropsTheWorstTrialAndLosesNothingOfTheBest) {
  ScriptedRun run;
  train(run, rate_itself);
  std::set<double> finished;
  for (const Trial& trial : run.state().trials()) {
    if (trial.status == Status::ok) finished.insert(trial.tuning().score->value.value());
  }
  ASSERT_FALSE(finished.empty());
  EXPECT_LE(*finished.begin(), 1);
  EXPECT_LT(*finished.rbegin(), 6);
}

TEST_P(PolicyContract, FinishesIfAllScoresAreEqual) {
  ScriptedRun run;
  train(run, [](double) { return 1.0; });
  EXPECT_EQ(run.count(Status::ok), 6);
}

TEST_P(PolicyContract, StopsATrialWhoseScoreIsNotFinite) {
  ScriptedRun run;
  train(run, [](double) { return NAN; });
  for (const Trial& trial : run.state().trials()) {
    EXPECT_EQ(trial.attempts.back().result.killed, KillReason::cancel);
  }
  EXPECT_EQ(run.count(Status::stopped) + run.count(Status::diverged), 6);
}

TEST_P(PolicyContract, DecidesAlikeIfItIsRebuiltAfterEveryStep) {
  ScriptedRun uninterrupted;
  train(uninterrupted, rate_itself);
  ScriptedRun restarted;
  train(restarted, rate_itself, [&] { restarted.start(spec); });
  EXPECT_EQ(outcomes(restarted), outcomes(uninterrupted));
}

INSTANTIATE_TEST_SUITE_P(All, PolicyContract, testing::ValuesIn(kPolicyKeys));

}  // namespace
}  // namespace onward
