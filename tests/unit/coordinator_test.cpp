#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "rig.h"

namespace onward {
namespace {

constexpr size_t kTrials = 150;

Rig rig_of_many() { return Rig(fmt::format("command: x\nrepeat: {}", kTrials)); }

size_t count_attempts(const State& state, Status status) {
  size_t count = 0;
  for (const Trial& trial : state.trials()) {
    count += std::ranges::count(trial.attempts, status, &Attempt::status);
  }
  return count;
}

TEST(Coordinator, ThroughRandomKillsEveryLaunchIsOnRecordAndOneOutcomeAccepted) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Rig rig = rig_of_many();
    rig.start_coordinator();
    size_t killed = 0;
    for (int step = 0; step < 300; ++step) {
      const auto draw = random() % 100;
      if (draw < 2) rig.start_coordinator();
      if (draw >= 2 && draw < 5) killed += rig.kill_a_worker();
      draw % 3 == 0 ? rig.step_coordinator() : rig.step_workers();
    }
    ASSERT_TRUE(rig.finish());

    const RunFolder replayed(rig.disk, "/run");
    EXPECT_EQ(count_attempts(replayed.state(), Status::ok), kTrials);
    EXPECT_EQ(count_attempts(replayed.state(), Status::lost), killed);
    for (const Trial& trial : replayed.state().trials()) {
      ASSERT_EQ(trial.attempts.size(), rig.launches[trial.def.id]);
    }
  }
}

TEST(Coordinator, NoTrialStartsBeforeItsAssignmentIsDurable) {
  Rig rig = rig_of_many();
  rig.start_coordinator();
  for (int step = 0; rig.launches.size() < kTrials; ++step) {
    ASSERT_LT(step, Rig::kMaxSteps);
    rig.step_coordinator();
    rig.step_workers();
    MemoryDisk after_power_cut = rig.disk;
    after_power_cut.lose_power();
    const RunFolder replayed(after_power_cut, "/run");
    for (const auto& [id, count] : rig.launches) ASSERT_NE(replayed.state().find(id), nullptr);
  }
}

TEST(Coordinator, FinishesAfterAPowerCutAtAnyStep) {
  for (int steps = 0; steps < 60; steps += 3) {
    Rig rig = rig_of_many();
    rig.start_coordinator();
    for (int step = 0; step < steps; ++step) {
      rig.step_coordinator();
      rig.step_workers();
    }
    rig.lose_power();
    ASSERT_TRUE(rig.finish()) << steps;
    EXPECT_EQ(count_attempts(rig.state(), Status::ok), kTrials);
  }
}

TEST(Coordinator, ACancelledTrialThatWasQueuedAheadNeverStarts) {
  Rig rig = rig_of_many();
  rig.start_coordinator();
  for (int step = 0; rig.state().workers().empty() || rig.state().workers()[0].open.size() < 8; ++step) {
    ASSERT_LT(step, Rig::kMaxSteps);
    rig.step_workers();
    rig.step_coordinator();
  }
  const TrialDef queued = rig.state().find(rig.state().workers()[0].open.back().trial)->def;
  rig.scheduler().cancel(queued);
  ASSERT_TRUE(rig.finish());
  EXPECT_EQ(rig.state().find(queued.id)->status, Status::cancelled);
  EXPECT_FALSE(rig.launches.contains(queued.id));
  EXPECT_EQ(count_attempts(rig.state(), Status::ok), kTrials - 1);
}

TEST(Coordinator, ASilentWorkerOnAnotherHostIsLostAfterAMinute) {
  Rig rig("command: x");
  rig.start_coordinator();
  rig.step_coordinator();
  rig.step_workers();
  RunFolder elsewhere(rig.disk, "/run");
  const auto status_at = [&](int seconds) {
    elsewhere.collect([](const WorkerState&) { return WorkerHealth(); },
                      Instant(std::chrono::seconds(seconds)));
    return elsewhere.state().trials()[0].attempts.front().status;
  };
  // The time for which the watcher was itself frozen does not count.
  EXPECT_EQ(status_at(500), Status::running);
  for (int seconds = 1000; seconds <= 1060; seconds += 10) EXPECT_EQ(status_at(seconds), Status::running);
  EXPECT_EQ(status_at(1061), Status::lost);
}

}  // namespace
}  // namespace onward
