#include <gtest/gtest.h>

#include <set>

#include "scheduler/selection.h"

namespace onward {
namespace {

Strings visit(const std::string& text, TrialCursor::Order order,
              std::string (*describe)(const PlannedTrial&)) {
  const Spec spec = load_spec({.name = "spec.yaml", .text = text});
  Strings seen;
  Selection::everything(spec).walk(order, [&](const PlannedTrial& trial) {
    seen.push_back(describe(trial));
    return true;
  });
  return seen;
}

Strings ids(const std::string& text) {
  return visit(text, TrialCursor::Order::spec, [](const PlannedTrial& trial) { return to_string(trial.id); });
}

// If this fails, every run on disk would start again from nothing.
TEST(Identity, NeverChanges) {
  EXPECT_EQ(ids("command: [x, '{{a}}']\nenv: {E: e}\nseed: 3\nrepeat: 2\n"
                "scenarios: {s: {params: {a: 1e-4, b: text, c: [true, null], d: {k: 1}}}}"),
            (Strings{"fd7662cbe5a3e7cd", "e35a4b37cbb41aec"}));
}

TEST(Identity, IgnoresOrderSpellingSectionsAndLimits) {
  const Strings plain = ids("command: x\nparams: {a: 0.0001, b: 2}\nenv: {P: 1, Q: 2}");
  EXPECT_EQ(ids("env: {Q: '2', P: 1}\nmatrix: {b: [2.0], a: 1e-4}\ncommand: |\n  x\ntimeout: 1\nbefore: y"),
            plain);
  EXPECT_EQ(ids("command: x\ninclude: [{a: 1e-4}]\ncomputed: {b: 4 / 2}\nenv: {P: 1, Q: 2}"), plain);
}

TEST(Identity, TellsApartAllThatDiffers) {
  std::set<std::string> seen;
  for (const char* keys : {"", "seed: 1", "env: {A: ''}", "env: {A: null}", "params: {a: 1}",
                           "params: {a: '1'}", "params: {a: [1]}", "params: {a: 1, b: 2}",
                           "params: {a: 2, b: 1}", "params: {a: null}", "scenarios: {s: }"}) {
    EXPECT_TRUE(seen.insert(ids(std::string("command: x\n") + keys).at(0)).second) << keys;
  }
}

TEST(Trials, LaunchInterleavedAndListByCell) {
  const std::string text =
      "command: x\nscenarios: {s: {matrix: {a: [1, 2]}, repeat: 2}, t: {params: {a: 3}, repeat: 3}}";
  const auto name = [](const PlannedTrial& trial) {
    return trial.cell->params[0].value.spelling() + "." + std::to_string(trial.repeat);
  };
  EXPECT_EQ(join(visit(text, TrialCursor::Order::launch, name), " "), "1.0 2.0 3.0 1.1 2.1 3.1 3.2");
  EXPECT_EQ(join(visit(text, TrialCursor::Order::spec, name), " "), "1.0 1.1 2.0 2.1 3.0 3.1 3.2");
}

}  // namespace
}  // namespace onward
