#include "spec/read_launch_spec.h"

#include <limits>

#include "spec/command_builder.h"
#include "spec/nodes.h"
#include "spec/spec.h"

namespace onward {
namespace {

void read_telemetry(const YamlNode& node, LaunchSpec& launch_spec) {
  check_keys(node, "telemetry", {"interval"});
  const YamlNode* interval = given(node, "interval");
  if (!interval) return;
  launch_spec.telemetry_interval = read_duration(*interval, "interval");
  if (launch_spec.telemetry_interval < std::chrono::milliseconds(10)) {
    throw wrong_type(*interval, "interval", "a duration of 10ms or more");
  }
}

}  // namespace

void read_launch_spec(const YamlNode& node, LaunchSpec& launch_spec) {
  constexpr int64_t kMaxSeed = std::numeric_limits<int64_t>::max() - kMaxTrials;
  launch_spec.command = read_command(*node.find("command"), "command");
  if (const YamlNode* value = given(node, "before")) launch_spec.before = read_command(*value, "before");
  if (const YamlNode* value = given(node, "after")) launch_spec.after = read_command(*value, "after");
  if (const YamlNode* value = given(node, "seed")) {
    launch_spec.seed = read_integer(*value, "seed", 0, kMaxSeed);
  }
  if (const YamlNode* value = given(node, "timeout")) {
    launch_spec.timeout = read_positive_duration(*value, "timeout");
  }
  if (const YamlNode* value = given(node, "grace")) launch_spec.grace = read_duration(*value, "grace");
  if (const YamlNode* value = given(node, "stall_timeout")) {
    launch_spec.stall_timeout = read_positive_duration(*value, "stall_timeout");
  }
  if (const YamlNode* value = given(node, "telemetry")) read_telemetry(*value, launch_spec);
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
    launch_spec.env[entry.key] = unset ? std::nullopt : std::optional(entry.node.text);
  }
}

}  // namespace onward
