#include "spec/read_training.h"

#include <cmath>

#include "base/path.h"
#include "base/suggest.h"
#include "spec/nodes.h"

namespace onward {
namespace {

std::string read_inner_path(const YamlNode& node, std::string_view key, std::string_view folder) {
  std::string path = read_text(node, key);
  if (stays_inside(path) && !contains(path, "{{")) return path;
  throw node.place.error(fmt::format("'{}' is a path inside {}, with no placeholder.", key, folder));
}

void read_checkpoints(const YamlNode& node, Scenario& scenario) {
  CheckpointRules& rules = scenario.launch_spec.checkpoints;
  check_keys(node, "checkpoints", {"keep", "keep_best", "watch", "complete_when", "wait"});
  if (const YamlNode* keep = given(node, "keep")) {
    scenario.keep = keep->text == "all" ? kKeepAll : read_count(*keep, "keep", 1, kKeepAll);
  }
  if (const YamlNode* best = given(node, "keep_best"))
    scenario.keep_best = read_count(*best, "keep_best", 0, kKeepAll);
  if (const YamlNode* wait = given(node, "wait")) rules.wait = read_duration(*wait, "wait");
  if (const YamlNode* watch = given(node, "watch")) {
    rules.watch = read_inner_path(*watch, "watch", "the attempt's checkpoint folder");
  }
  if (const YamlNode* marker = given(node, "complete_when")) {
    if (rules.watch.empty()) {
      throw marker->place.error("'complete_when' is about what 'watch' finds, and there is no 'watch'.");
    }
    rules.complete_when = read_inner_path(*marker, "complete_when", "each checkpoint");
  }
}

std::vector<int64_t> rungs_of(const Asha& asha, int64_t steps) {
  std::vector<int64_t> rungs;
  for (auto rung = static_cast<double>(asha.min_steps);
       rung < static_cast<double>(steps > 0 ? steps : kMaxSteps); rung *= asha.factor) {
    if (rungs.empty() || std::llround(rung) > rungs.back()) rungs.push_back(std::llround(rung));
  }
  return rungs;
}

void check_mutations(const YamlNode& mutate, const Grid& grid) {
  Strings names = grid.names;
  for (const Fields& cell : grid.include) {
    for (const Field& param : cell) add_unique(names, param.name);
  }
  for (const Computed& computed : grid.computed) std::erase(names, computed.name);
  for (const YamlEntry& entry : mutate.entries) {
    if (contains(names, entry.key)) continue;
    throw entry.place.error(
        fmt::format("'{}' has no first value: give it one under 'matrix', 'params' or 'search'. {}",
                    entry.key, suggest(entry.key, names, "PBT can change")));
  }
}

// It needs the analysis keys, which are read after the checkpoints' own.
void settle_keep_best(const YamlNode& node, Scenario& scenario) {
  const YamlNode* checkpoints = given(node, "checkpoints");
  const YamlNode* best = checkpoints ? given(*checkpoints, "keep_best") : nullptr;
  if (!best) scenario.keep_best = scenario.analysis.objective ? 1 : 0;
  const auto has_goal = [](const MetricRule& rule) { return rule.goal.has_value(); };
  if (best && scenario.keep_best > 0 && !scenario.analysis.objective &&
      std::ranges::none_of(scenario.analysis.metrics, has_goal)) {
    throw best->place.error("'keep_best' needs an 'objective', such as {metric: loss, goal: min}.");
  }
}

// A decision in the middle of an attempt needs values that come with their steps.
std::string score_of(const YamlNode& scheduler, const Objective& objective, const AnalysisKeys& keys) {
  const MetricRule* rule = keys.rule_for(objective.metric);
  if ((rule && rule->regex) ||
      std::ranges::find(keys.derive, objective.metric, &Derived::name) != keys.derive.end() ||
      contains(builtin_metric_names(), objective.metric)) {
    throw scheduler.place.error(
        fmt::format("ASHA and PBT need an objective that the trial appends to ONWARD_METRICS with its step, "
                    "which '{}' is not.",
                    objective.metric));
  }
  return rule ? rule->from : objective.metric;
}

}  // namespace

void read_tuning_keys(const YamlNode& node, Shard shard, Scenario& scenario) {
  settle_keep_best(node, scenario);
  const YamlNode* asha = given(node, "asha");
  const YamlNode* pbt = given(node, "pbt");
  const auto& search = scenario.grid.search;
  const YamlNode* adaptive = pbt                                       ? pbt
                             : asha                                    ? asha
                             : search && search->method == Method::tpe ? given(node, "search")
                                                                       : nullptr;
  if (search && scenario.grid.matrix_cells() * search->trials > kMaxSearched) {
    throw node.find("search")->place.error(
        fmt::format("'trials' times the cells of the matrix come to more than the limit of {}.",
                    with_commas(kMaxSearched)));
  }
  if (!adaptive) return;
  if (asha && pbt) throw pbt->place.error("'asha' and 'pbt' exclude each other. Keep one.");
  if (!scenario.analysis.objective) {
    throw adaptive->place.error("this needs an 'objective', such as {metric: loss, goal: min}.");
  }
  if (shard.count > 1) {
    throw adaptive->place.error("this decides by all the run's trials, so it cannot be split with --shard.");
  }

  LaunchSpec& launch_spec = scenario.launch_spec;
  if (asha || pbt) launch_spec.score = score_of(*adaptive, *scenario.analysis.objective, scenario.analysis);
  if (asha) {
    const Asha rules = read_asha(*asha);
    scenario.halving_factor = rules.factor;
    launch_spec.rungs = rungs_of(rules, scenario.steps);
    if (launch_spec.rungs.empty()) {
      throw asha->place.error("'min_steps' must be less than 'steps', or nothing could be stopped.");
    }
    launch_spec.checkpoints.expected = given(node, "checkpoints") || given(node, "resume_args");
    launch_spec.makes_folders = true;
  }
  if (!pbt) return;
  const Pbt& rules = scenario.pbt.emplace(read_pbt(*pbt));
  if (scenario.steps == 0) throw pbt->place.error("'pbt' needs the key 'steps', as in 'steps: 1000'.");
  check_mutations(*pbt->find("mutate"), scenario.grid);
  launch_spec.interval = rules.interval;
  launch_spec.burn_in = rules.burn_in;
  if (launch_spec.next_ranking(0) >= scenario.steps) {
    throw pbt->place.error(
        "'interval' and 'burn_in' must be less than 'steps', or no member is ever ranked.");
  }
}

void read_training_keys(const YamlNode& node, Scenario& scenario) {
  constexpr int kGracesToSave = 6;
  LaunchSpec& launch_spec = scenario.launch_spec;
  launch_spec.checkpoints.wait = kGracesToSave * launch_spec.grace;
  launch_spec.checkpoints.expected =
      given(node, "steps") || given(node, "checkpoints") || given(node, "resume_args");
  if (const YamlNode* steps = given(node, "steps")) {
    scenario.steps = read_integer(*steps, "steps", 1, kMaxSteps);
  }
  if (const YamlNode* checkpoints = given(node, "checkpoints")) read_checkpoints(*checkpoints, scenario);
  if (const YamlNode* arguments = given(node, "resume_args")) {
    if (!arguments->is_list()) {
      throw wrong_type(*arguments, "resume_args", R"(a list, such as [--resume, "{{resume_from}}"])");
    }
    launch_spec.resume_args = read_command(*arguments, "resume_args").arguments;
  }
}

}  // namespace onward
