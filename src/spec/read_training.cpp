#include "spec/read_training.h"

#include "base/path.h"
#include "spec/nodes.h"

namespace onward {
namespace {

std::string read_inner_path(const YamlNode& node, std::string_view key, std::string_view folder) {
  std::string path = read_text(node, key);
  if (stays_inside(path) && !contains(path, "{{")) return path;
  throw node.place.error(fmt::format("'{}' is a path inside {}, with no placeholder.", key, folder));
}

void read_checkpoints(const YamlNode& node, Scenario& scenario) {
  CheckpointRules& rules = scenario.recipe.checkpoints;
  check_keys(node, "checkpoints", {"keep", "watch", "complete_when", "wait"});
  if (const YamlNode* keep = given(node, "keep")) {
    scenario.keep = keep->text == "all" ? kKeepAll : read_count(*keep, "keep", 1, kKeepAll);
  }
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

}  // namespace

void read_training_keys(const YamlNode& node, Scenario& scenario) {
  constexpr int kGracesToSave = 6;
  Recipe& recipe = scenario.recipe;
  recipe.checkpoints.wait = kGracesToSave * recipe.grace;
  recipe.checkpoints.expected =
      given(node, "steps") || given(node, "checkpoints") || given(node, "resume_args");
  if (const YamlNode* steps = given(node, "steps")) {
    scenario.steps = read_integer(*steps, "steps", 1, kMostSteps);
  }
  if (const YamlNode* checkpoints = given(node, "checkpoints")) read_checkpoints(*checkpoints, scenario);
  if (const YamlNode* arguments = given(node, "resume_args")) {
    if (!arguments->is_list()) {
      throw wrong_type(*arguments, "resume_args", R"(a list, such as [--resume, "{{resume_from}}"])");
    }
    recipe.resume_args = read_command(*arguments, "resume_args").arguments;
  }
}

}  // namespace onward
