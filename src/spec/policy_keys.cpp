#include "spec/policy_keys.h"

#include <cmath>

#include "base/suggest.h"
#include "formats/matches.h"
#include "spec/space_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

// Returns the metric that a policy judges running trials by. A decision in the middle of an attempt needs
// values that come with their steps.
std::string live_metric_of(const YamlNode& policy, const Scenario& scenario) {
  const std::string& metric = scenario.launch_spec.objective;
  if (metric.empty()) {
    throw policy.place.error(fmt::format(
        "ASHA and PBT need an objective that the trial reports with its step while it runs, which "
        "'{}' is not.",
        scenario.analysis.objective.value_or(Objective()).metric));
  }
  if (const MetricRule* rule = scenario.analysis.rule_for(metric);
      rule && rule->regex && !has_step_group(*rule->regex)) {
    throw policy.place.error(fmt::format(
        R"(ASHA and PBT need the step of each '{}'. Give its regex a group for that, as in 'step (?P<step>\d+) loss (?P<value>\S+)'.)",
        metric));
  }
  return metric;
}

std::vector<int64_t> rungs_of(const Asha& asha, int64_t steps) {
  std::vector<int64_t> rungs;
  for (auto rung = static_cast<double>(asha.min_steps);
       rung < static_cast<double>(steps > 0 ? steps : kMaxSteps); rung *= asha.factor) {
    if (rungs.empty() || std::llround(rung) > rungs.back()) rungs.push_back(std::llround(rung));
  }
  return rungs;
}

const Keys<Asha>& asha_keys() {
  static const Keys<Asha> keys{
      {"min_steps", takes::integer(1, kMaxSteps), &Asha::min_steps, "The first rung"},
      {"factor", takes::number(1.1, INFINITY, "a number of 1.1 or more"), &Asha::factor,
       "One in this many goes on at each rung"}};
  return keys;
}

void read_asha(ScenarioContext& context, const YamlNode& node) {
  Asha& asha = context.scenario.asha.emplace();
  asha_keys().read_section(node, "asha", asha);
  LaunchSpec& launch_spec = context.scenario.launch_spec;
  launch_spec.rungs = rungs_of(asha, context.scenario.steps);
  if (launch_spec.rungs.empty()) {
    throw node.place.error("'min_steps' must be less than 'steps', or nothing could be stopped.");
  }
  launch_spec.checkpoints.expected = given(context.node, "checkpoints") ||
                                     given(context.node, "resume_args") || given(context.node, "trainer");
  launch_spec.makes_folders = true;
}

void read_factors(Pbt& pbt, const YamlNode& node) {
  pbt.factors.clear();
  for (const YamlNode* factor : read_items(node)) {
    pbt.factors.push_back(
        read_number(*factor, "factors", "numbers above zero", [](double x) { return x > 0; }));
  }
  if (pbt.factors.empty()) throw wrong_type(node, "factors", "one number or more");
}

const Keys<Pbt>& pbt_keys() {
  static const Keys<Pbt> keys{
      {"interval", takes::integer(1, kMaxSteps), &Pbt::interval, "Steps between rankings"},
      {"burn_in", takes::integer(0, kMaxSteps), &Pbt::burn_in, "No ranking before this step"},
      {"quantile", takes::number(0, 0.5, "a number from 0 to 0.5"), &Pbt::quantile,
       "The share of the worst that copy the best"},
      {"resample", takes::number(0, 1, "a number from 0 to 1"), &Pbt::resample, "The chance of a fresh draw"},
      {"factors", node_type(R"(type: [array, number, "null"], items: {type: number, exclusiveMinimum: 0})"),
       read_factors, "What a number is otherwise multiplied by"},
      {"sync", takes::flag(), &Pbt::sync, "Whether all members wait for each other at each ranking"},
      {"mutate", space_type(), &Pbt::mutate, "The parameters that change, and their ranges"}};
  return keys;
}

// PBT changes a member's values, and cannot give it or take from it a parameter.
void check_is_unconditional(const YamlEntry& mutation, const Grid& grid) {
  const auto depends = [&](const Domain& domain) {
    return domain.when && (domain.name == mutation.key || contains(domain.when->names(), mutation.key));
  };
  if (given(mutation.node, "when") || (grid.search && std::ranges::any_of(grid.search->space, depends))) {
    throw mutation.place.error("PBT cannot change a parameter that has a 'when', or that a 'when' uses.");
  }
}

void check_mutations(const YamlNode& mutate, const Grid& grid) {
  Strings names = grid.names;
  for (const Fields& cell : grid.include) {
    for (const Field& param : cell) add_unique(names, param.name);
  }
  for (const Computed& computed : grid.computed) std::erase(names, computed.name);
  for (const YamlEntry& entry : mutate.entries) {
    check_is_unconditional(entry, grid);
    if (contains(names, entry.key)) continue;
    throw entry.place.error(
        fmt::format("'{}' has no first value: give it one under 'matrix', 'params' or 'search'. {}",
                    entry.key, suggest(entry.key, names, "PBT can change")));
  }
}

void read_pbt(ScenarioContext& context, const YamlNode& node) {
  Scenario& scenario = context.scenario;
  Pbt& pbt = scenario.pbt.emplace();
  pbt_keys().read_section(node, "pbt", pbt);
  required(node, "pbt", "interval", "100");
  const YamlNode& mutate = required(node, "pbt", "mutate", "{lr: {log_uniform: [1e-4, 1e-1]}}");
  if (scenario.steps == 0) throw node.place.error("'pbt' needs the key 'steps', as in 'steps: 1000'.");
  check_mutations(mutate, scenario.grid);
  scenario.launch_spec.interval = pbt.interval;
  scenario.launch_spec.burn_in = pbt.burn_in;
  if (scenario.launch_spec.next_ranking(0) >= scenario.steps) {
    throw node.place.error(
        "'interval' and 'burn_in' must be less than 'steps', or no member is ever ranked.");
  }
}

const Keys<Confirm>& confirm_keys() {
  static const Keys<Confirm> keys{
      {"top", takes::count(1, 1000), &Confirm::top, "How many of each search's best cells"},
      {"repeat", takes::count(1, 1000), &Confirm::repeat, "How many fresh seeds each of them gets"}};
  return keys;
}

void read_confirm(ScenarioContext& context, const YamlNode& node) {
  confirm_keys().read_section(node, "confirm", context.scenario.confirm.emplace());
  if (given(context.node, "pbt")) {
    throw node.place.error(
        "'confirm' cannot repeat what PBT has found. 'onward replay' trains a winner again.");
  }
}

void check_search(ScenarioContext& context, const Search& search) {
  Scenario& scenario = context.scenario;
  const YamlNode& node = *context.node.find("search");
  if (scenario.grid.matrix_cells() * search.trials > kMaxSearched) {
    throw node.place.error(
        fmt::format("'trials' times the cells of the matrix come to more than the limit of {}.",
                    with_commas(kMaxSearched)));
  }
  if (!search.reason.empty()) {
    context.spec.notes.push_back(fmt::format("'method: auto' picks {}{}, because {}.", search.sampler->name(),
                                             scenario.name.empty() ? "" : " for " + scenario.name,
                                             search.reason));
  }
  if (!search.sampler->bisects()) return;
  for (const char* key : {"asha", "pbt"}) {
    if (const YamlNode* policy = given(context.node, key)) {
      throw policy->place.error(
          "'method: largest' needs trials that run to their end, to see whether they fit.");
    }
  }
  if (!scenario.analysis.constraints.empty()) {
    throw context.node.find("constraints")
        ->place.error(
            "'method: largest' goes only by out-of-memory. To leave room, lower the limit on memory, or let "
            "the "
            "trial declare itself 'oom'.");
  }
  const YamlNode* oom = given(context.node, "oom");
  scenario.expects_oom = !(oom && given(*oom, "retries"));
}

// Returns the node of the scenario's trial policy, or null if it has none.
const YamlNode* find_policy(const YamlNode& scenario) {
  const KeyInfo* found = nullptr;
  for (const KeyInfo& key : policy_keys().infos()) {
    const YamlNode* node = key.name == std::string_view("confirm") ? nullptr : given(scenario, key.name);
    if (node && found) {
      throw node->place.error(
          fmt::format("'{}' and '{}' exclude each other. Keep one.", found->name, key.name));
    }
    if (node) found = &key;
  }
  return found ? given(scenario, found->name) : nullptr;
}

}  // namespace

const Keys<ScenarioContext>& policy_keys() {
  static const Keys<ScenarioContext> keys{
      {"asha", asha_keys().type(), read_asha, "Stops trials that start badly"},
      {"pbt", pbt_keys().type(), read_pbt, "Population-based training"},
      {"confirm", confirm_keys().type(), read_confirm,
       "Chooses the winner among the best cells, on fresh seeds"}};
  return keys;
}

void read_policy_keys(ScenarioContext& context) {
  Scenario& scenario = context.scenario;
  const std::optional<Search>& search = scenario.grid.search;
  if (search) check_search(context, *search);
  for (const char* key : {"search", "asha", "pbt", "confirm"}) {
    if (!scenario.precision || !given(context.node, key)) continue;
    throw context.node.find("repeat")->place.error(
        fmt::format("'{}' needs the same repeats for every cell, so give 'repeat' a number. 'confirm' "
                    "repeats the best cells.",
                    key));
  }
  const YamlNode* policy = find_policy(context.node);
  const YamlNode* adaptive = policy ? policy : given(context.node, "confirm");
  const bool learns = search && search->sampler->learns();
  const bool needs_objective = adaptive || (learns && !search->sampler->bisects());
  if (!adaptive && learns) adaptive = given(context.node, "search");
  if (!adaptive) return;
  if (needs_objective && !scenario.analysis.objective) {
    throw adaptive->place.error("this needs an 'objective', such as {metric: loss, goal: min}.");
  }
  if (context.spec.source.shard.count > 1) {
    throw adaptive->place.error("this decides by all the run's trials, so it cannot be split with --shard.");
  }
  if (policy) scenario.launch_spec.score = live_metric_of(*policy, scenario);
  policy_keys().read(context.node, context);
}

}  // namespace onward
