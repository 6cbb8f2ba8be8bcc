#include "spec/training_keys.h"

#include "base/path.h"
#include "spec/value_types.h"

namespace onward {
namespace {

std::string read_inner_path(const YamlNode& node, std::string_view key, std::string_view folder) {
  std::string path = read_text(node, key);
  if (stays_inside(path) && !contains(path, "{{")) return path;
  throw node.place.error(fmt::format("'{}' is a path inside {}, with no placeholder.", key, folder));
}

void read_keep(Scenario& scenario, const YamlNode& node) {
  scenario.keep = node.text == "all" ? kKeepAll : read_count(node, "keep", 1, kKeepAll);
}

void read_watch(Scenario& scenario, const YamlNode& node) {
  scenario.launch_spec.checkpoints.watch = read_inner_path(node, "watch", "the attempt's checkpoint folder");
}

void read_complete_when(Scenario& scenario, const YamlNode& node) {
  CheckpointRules& rules = scenario.launch_spec.checkpoints;
  if (rules.watch.empty()) {
    throw node.place.error("'complete_when' is about what 'watch' finds, and there is no 'watch'.");
  }
  rules.complete_when = read_inner_path(node, "complete_when", "each checkpoint");
}

const Keys<Scenario>& checkpoint_keys() {
  static const Keys<Scenario> keys{
      {"keep", node_type(R"(type: [integer, string, "null"], minimum: 1, pattern: ^all$)"), read_keep,
       "How many of the latest to keep, or all"},
      {"keep_best", takes::count(0, kKeepAll), &Scenario::keep_best,
       "How many of the best to keep as well, by the objective"},
      {"watch", takes::scalar(), read_watch,
       "A shell pattern under the checkpoint folder, for a script that announces none"},
      {"complete_when", takes::scalar(), read_complete_when,
       "The file that shows a watched checkpoint to be whole"},
      {"wait", takes::duration(),
       [](Scenario& scenario, Duration wait) { scenario.launch_spec.checkpoints.wait = wait; },
       "How long a stop waits for one more"}};
  return keys;
}

void read_checkpoints(Scenario& scenario, const YamlNode& node) {
  checkpoint_keys().read_section(node, "checkpoints", scenario);
}

void read_resume_args(Scenario& scenario, const YamlNode& node) {
  if (!node.is_list()) {
    throw wrong_type(node, "resume_args", R"(a list, such as [--resume, "{{resume_from}}"])");
  }
  scenario.launch_spec.resume_args = read_command(node, "resume_args").arguments;
}

}  // namespace

const Keys<Scenario>& training_keys() {
  static const Strings trainers{"huggingface", "lightning"};
  static const Keys<Scenario> keys{
      {"trainer", takes::choice(trainers),
       [](Scenario& scenario, size_t trainer) { scenario.launch_spec.trainer = trainers[trainer]; },
       "Attaches Onward's callback to the script's Trainer"},
      {"steps", takes::integer(1, kMaxSteps), &Scenario::steps, "A trial's full length, in its own steps"},
      {"checkpoints", checkpoint_keys().type(), read_checkpoints, "How checkpoints are found and kept"},
      {"resume_args",
       node_type(fmt::format(R"(type: [array, "null"], items: {{{}}})", takes::scalar().schema)),
       read_resume_args, "Arguments that are passed only when there is a checkpoint"}};
  return keys;
}

void read_training_keys(const YamlNode& node, Scenario& scenario) {
  constexpr int kGracePeriodsToSave = 6;
  CheckpointRules& rules = scenario.launch_spec.checkpoints;
  rules.wait = kGracePeriodsToSave * scenario.launch_spec.grace;
  rules.expected = given(node, "steps") || given(node, "checkpoints") || given(node, "resume_args") ||
                   given(node, "trainer");
  training_keys().read(node, scenario);
}

void check_trainer(const ScenarioContext& context) {
  const LaunchSpec& launch_spec = context.scenario.launch_spec;
  if (launch_spec.trainer.empty()) return;
  const SourceLocation& place = context.node.find("trainer")->place;
  if (!launch_spec.checkpoints.watch.empty()) {
    throw place.error("the callback announces the checkpoints itself. Remove 'watch'.");
  }
  // Python finds the callback through PYTHONPATH.
  const std::string command = launch_spec.command.script + join(launch_spec.command.arguments, " ");
  if (contains(command, "PYTHONPATH=") && !Pattern(R"(\$\{?PYTHONPATH)").is_in(command)) {
    throw place.error(
        "the command sets PYTHONPATH, which would hide the callback. Set it under 'env' instead.");
  }
}

void finish_keep_best(const YamlNode& node, Scenario& scenario) {
  const YamlNode* checkpoints = given(node, "checkpoints");
  const YamlNode* best = checkpoints ? given(*checkpoints, "keep_best") : nullptr;
  if (!best) scenario.keep_best = scenario.analysis.objective ? 1 : 0;
  const auto has_goal = [](const MetricRule& rule) { return rule.goal.has_value(); };
  if (best && scenario.keep_best > 0 && !scenario.analysis.objective &&
      std::ranges::none_of(scenario.analysis.metrics, has_goal)) {
    throw best->place.error("'keep_best' needs an 'objective', such as {metric: loss, goal: min}.");
  }
}

}  // namespace onward
