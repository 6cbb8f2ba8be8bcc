#include <gtest/gtest.h>

#include "fails_with.h"
#include "scripted_run.h"

namespace onward {
namespace {

constexpr const char* kThreeCells = "{command: 'x {{n}}', matrix: {n: [1, 2, 3]}}";

// Each test starts from a run in which cells 1 and 3 have succeeded, and cell 2 has failed.
class Planner : public testing::Test {
 protected:
  void SetUp() override {
    run.git = {"aaaaaaaaaaaa", false};
    run.start(kThreeCells);
    run.finish("n", [](const ScriptedRun::Running& attempt) {
      return AttemptResult{.exit_code = attempt.param("n").spelling() == "2" ? 1 : 0};
    });
  }

  // Resumes the run, and returns the cells that ran.
  std::string resume(const std::string& spec, RunRequest request = {}) {
    run.start(spec, std::move(request));
    return run.finish("n");
  }

  ScriptedRun run;
};

TEST_F(Planner, AnUnchangedSpecRunsNothing) {
  EXPECT_EQ(resume(kThreeCells), "");
  EXPECT_EQ(run.messages, Strings());
}

TEST_F(Planner, AnEditedAxisRunsOnlyTheNewCells) {
  EXPECT_EQ(resume("{command: 'x {{n}}', matrix: {n: [4, 3, 2]}}"), "4");
  EXPECT_EQ(run.plan().edit.removed, 1);
  EXPECT_EQ(run.plan().edit.outdated, 0);
}

TEST_F(Planner, AKeyThatIsNoPartOfIdentityOutdatesNothing) {
  EXPECT_EQ(resume("{command: 'x {{n}}', timeout: 1h, parallel: 3, matrix: {n: [1, 2, 3]}}"), "");
}

TEST_F(Planner, ANewCommandOutdatesEveryResultAndTheOldCommandGetsThemBack) {
  EXPECT_EQ(resume("{command: 'y {{n}}', matrix: {n: [1, 2, 3]}}"), "1 2 3");
  EXPECT_EQ(run.plan().edit.outdated, 3);
  EXPECT_EQ(resume(kThreeCells), "");
}

TEST_F(Planner, KeepResultsCarriesThemOverToANewCommand) {
  EXPECT_EQ(resume("{command: 'y {{n}}', matrix: {n: [1, 2, 3]}}", {.keep_results = true}), "");
  EXPECT_EQ(run.plan().counts.kept, 3);
}

TEST_F(Planner, RetryRunsOnlyTheTrialsThatEndedSo) {
  EXPECT_EQ(resume(kThreeCells, {.retry = {Status::failed}}), "2");
  EXPECT_EQ(resume(kThreeCells, {.retry = {Status::failed}}), "");
  EXPECT_EQ(run.messages.at(0), "--retry matches no finished trial.");
}

TEST_F(Planner, RedoLeavesTheResultsThatWhereOrLimitDoNotReach) {
  EXPECT_EQ(resume(kThreeCells, {.limit = 1, .where = "n > 1", .redo = "true"}), "2");
  EXPECT_EQ(run.count(Status::ok), 3);
}

TEST_F(Planner, WarnsThatResultsAreFromAnotherCommit) {
  run.git.git_commit = "bbbbbbbbbbbb";
  EXPECT_EQ(resume(kThreeCells), "");
  EXPECT_TRUE(contains(run.messages.at(0), "aaaaaaaaaa")) << run.messages.at(0);
}

TEST_F(Planner, RefusesAFilterWithAnUnknownName) {
  EXPECT_TRUE(fails_with("'m'", [&] { run.start(kThreeCells, {.where = "m > 1"}); }));
}

TEST_F(Planner, RaisingStepsRunsOnFromTheCheckpoint) {
  run.start("{command: 'x {{steps}}', steps: 10}");
  run.save(run.oldest(), 10);
  run.end(run.oldest());
  run.start("{command: 'x {{steps}}', steps: 20}");
  EXPECT_EQ(run.plan().counts.extended, 1);
  EXPECT_EQ(run.oldest().order.checkpoints.at(0).step, 10);
  EXPECT_EQ(run.oldest().order.budget.steps, 20);
}

TEST_F(Planner, ALongerSearchKeepsItsEarlierPoints) {
  const auto search = [](int trials) {
    return fmt::format("command: 'x {{{{n}}}}'\nsearch: {{trials: {}, space: {{n: {{uniform: [0, 1]}}}}}}",
                       trials);
  };
  const std::string first = resume(search(3));
  const std::string more = resume(search(5));
  ScriptedRun whole;
  whole.start(search(5));
  EXPECT_EQ(whole.finish("n"), first + " " + more);
}

}  // namespace
}  // namespace onward
