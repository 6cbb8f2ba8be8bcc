#include <gtest/gtest.h>

#include "scripted_run.h"

namespace onward {
namespace {

using Running = ScriptedRun::Running;

std::string running_values(const ScriptedRun& run, std::string_view param) {
  Strings values;
  for (const auto& [ticket, attempt] : run.running) values.emplace_back(attempt.param(param).spelling());
  return join(values, " ");
}

TEST(Scheduler, RunsNoMoreThanParallelAtATime) {
  ScriptedRun run;
  run.start("{command: 'x {{n}}', parallel: 2, matrix: {n: [1, 2, 3]}}");
  EXPECT_EQ(running_values(run, "n"), "1 2");
  run.end(run.oldest());
  EXPECT_EQ(running_values(run, "n"), "2 3");
  EXPECT_FALSE(run.scheduler().is_finished());
  run.finish("n");
  EXPECT_TRUE(run.scheduler().is_finished());
}

TEST(Scheduler, GivesEachTrialItsOwnGpusAndSaysWhatTheNextWaitsFor) {
  ScriptedRun run(machine_with_gpus(2));
  run.start("{command: 'x {{n}}', parallel: 8, resources: {gpus: 1}, matrix: {n: [1, 2, 3]}}");
  Strings gpus;
  for (const auto& [ticket, attempt] : run.running) gpus.push_back(attempt.order.allocation.gpus.at(0).name);
  EXPECT_EQ(gpus, (Strings{"0", "1"}));
  EXPECT_EQ(run.scheduler().waits(run.now).at(0).waits_for, "1 GPU");
}

TEST(Scheduler, SmallTrialsDoNotStarveALargeOne) {
  ScriptedRun run(machine_with_gpus(2));
  run.start(
      "{command: 'x {{n}}', parallel: 8, resources: {gpus: '{{gpus}}'}, include: "
      "[{n: 1, gpus: 1}, {n: 2, gpus: 2}, {n: 3, gpus: 1}, {n: 4, gpus: 1}]}");
  EXPECT_EQ(run.finish("n"), "1 2 3 4");
}

TEST(Scheduler, SkipsATrialThatCanNeverFit) {
  ScriptedRun run(machine_with_gpus(1));
  run.start("{command: x, resources: {gpus: '{{gpus}}'}, matrix: {gpus: [2, 1]}}");
  EXPECT_EQ(run.finish("gpus"), "1");
  EXPECT_EQ(run.count(Status::skipped), 1);
}

TEST(Scheduler, AnOutOfMemorySkipsOnlyLargerCellsOfTheSameKind) {
  ScriptedRun run;
  run.start(
      "{command: 'x {{model}} {{batch}}', oom: {monotonic: [batch]}, matrix: {model: [a, b], batch: [1, 2, "
      "4]}}");
  const std::string batches = run.finish("batch", [](const Running& attempt) {
    const bool fits = attempt.param("model").spelling() == "b" || attempt.param("batch").spelling() == "1";
    return fits ? AttemptResult{.exit_code = 0}
                : AttemptResult{.exit_code = 1, .cause = Cause::device_memory};
  });
  EXPECT_EQ(batches, "1 2 2 1 2 4");  // The cell that runs out of memory is retried once.
  EXPECT_EQ(run.count(Status::oom), 1);
  EXPECT_EQ(run.count(Status::skipped), 1);
}

TEST(Scheduler, RetriesANetworkFaultOnlyAfterABackOff) {
  ScriptedRun run;
  run.start("command: x");
  run.end(run.oldest(), {.exit_code = 1, .cause = Cause::network});
  EXPECT_TRUE(run.running.empty());
  run.now += std::chrono::minutes(10);
  run.schedule();
  EXPECT_EQ(run.oldest().order.attempt, 2);
}

TEST(Scheduler, FailFastLetsRunningTrialsFinishAndStartsNoMore) {
  ScriptedRun run;
  run.fail_fast = true;
  run.start("{command: 'x {{n}}', parallel: 2, matrix: {n: [1, 2, 3]}}");
  run.end(run.oldest(), {.exit_code = 1});
  EXPECT_EQ(run.scheduler().halt(), HaltReason::fail_fast);
  EXPECT_EQ(run.finish("n"), "2");
}

TEST(Scheduler, ANewCoordinatorCountsTheAttemptsThatItInherits) {
  const std::string spec = "{command: 'x {{n}}', parallel: 8, resources: {gpus: 1}, matrix: {n: [1, 2]}}";
  ScriptedRun run(machine_with_gpus(1));
  run.start(spec);
  run.start(spec);
  EXPECT_EQ(running_values(run, "n"), "1");
  EXPECT_EQ(run.finish("n"), "1 2");
}

TEST(Scheduler, ANewCoordinatorRepeatsACancellation) {
  ScriptedRun run;
  run.start("command: x");
  run.scheduler().cancel(run.oldest().order.trial);
  run.start("command: x");
  EXPECT_TRUE(run.oldest().is_cancelled);
}

}  // namespace
}  // namespace onward
