#include "spec/read_recipe.h"

#include <limits>

#include "spec/invoker.h"
#include "spec/nodes.h"
#include "spec/spec.h"

namespace onward {
namespace {

void read_telemetry(const YamlNode& node, Recipe& recipe) {
  check_keys(node, "telemetry", {"interval"});
  const YamlNode* interval = given(node, "interval");
  if (!interval) return;
  recipe.telemetry_interval = read_duration(*interval, "interval");
  if (recipe.telemetry_interval < std::chrono::milliseconds(10)) {
    throw wrong_type(*interval, "interval", "a duration of 10ms or more");
  }
}

}  // namespace

void read_recipe(const YamlNode& node, Recipe& recipe) {
  constexpr int64_t kLargestSeed = std::numeric_limits<int64_t>::max() - kMostTrials;
  recipe.command = read_command(*node.find("command"), "command");
  if (const YamlNode* value = given(node, "before")) recipe.before = read_command(*value, "before");
  if (const YamlNode* value = given(node, "after")) recipe.after = read_command(*value, "after");
  if (const YamlNode* value = given(node, "seed")) {
    recipe.seed = read_integer(*value, "seed", 0, kLargestSeed);
  }
  if (const YamlNode* value = given(node, "timeout")) {
    recipe.timeout = read_positive_duration(*value, "timeout");
  }
  if (const YamlNode* value = given(node, "grace")) recipe.grace = read_duration(*value, "grace");
  if (const YamlNode* value = given(node, "stall_timeout")) {
    recipe.stall_timeout = read_positive_duration(*value, "stall_timeout");
  }
  if (const YamlNode* value = given(node, "telemetry")) read_telemetry(*value, recipe);
  const YamlNode* env = given(node, "env");
  if (!env) return;
  for (const YamlEntry& entry : read_map(*env, "env")) {
    if (entry.key.empty() || contains(entry.key, "=")) {
      throw entry.place.error("write a variable as NAME: value.");
    }
    if (is_trial_variable(entry.key)) {
      throw entry.place.error(fmt::format("Onward sets {} itself. Use another name.", entry.key));
    }
    if (!entry.node.is_scalar()) throw wrong_type(entry.node, entry.key, "text (put it in quotes)");
    const bool unset = entry.node.is_null() && !entry.node.text.empty();
    recipe.env[entry.key] = unset ? std::nullopt : std::optional(entry.node.text);
  }
}

}  // namespace onward
