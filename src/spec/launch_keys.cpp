#include "spec/launch_keys.h"

#include <limits>

#include "spec/command_builder.h"
#include "spec/spec.h"
#include "spec/value_types.h"

namespace onward {
namespace {

void read_env(LaunchSpec& launch_spec, const YamlNode& node) { read_variables(node, launch_spec.env); }

const Keys<LaunchSpec>& telemetry_keys() {
  static const Keys<LaunchSpec> keys{
      {"interval", takes::duration_from("10ms"), &LaunchSpec::telemetry_interval, "The time between them"}};
  return keys;
}

void read_telemetry(LaunchSpec& launch_spec, const YamlNode& node) {
  telemetry_keys().read_section(node, "telemetry", launch_spec);
}

}  // namespace

void read_variables(const YamlNode& node, EnvTemplates& env) {
  for (const YamlEntry& entry : read_map(node, "env")) {
    if (entry.key.empty() || contains(entry.key, "=")) {
      throw entry.place.error("write a variable as NAME: value.");
    }
    if (is_trial_variable(entry.key)) {
      throw entry.place.error(fmt::format("Onward sets {} itself. Use another name.", entry.key));
    }
    if (!entry.node.is_scalar()) throw wrong_type(entry.node, entry.key, "text (put it in quotes)");
    const bool unset = entry.node.is_null() && !entry.node.text.empty();
    env[entry.key] = unset ? std::nullopt : std::optional(entry.node.text);
  }
}

const Keys<LaunchSpec>& launch_keys() {
  constexpr int64_t kMaxSeed = std::numeric_limits<int64_t>::max() - kMaxTrials;
  static const Keys<LaunchSpec> keys{
      {"command", takes::command(), &LaunchSpec::command,
       "A shell string or a list of arguments, in which {{name}} is a parameter"},
      {"before", takes::command(), &LaunchSpec::before, "Runs before each attempt, untimed"},
      {"after", takes::command(), &LaunchSpec::after, "Runs after each attempt, untimed"},
      {"env", takes::map_of(takes::scalar().schema), read_env, "Variables for the trial and its hooks"},
      {"seed", takes::integer(0, kMaxSeed), &LaunchSpec::seed,
       "A trial's seed is this plus its repeat's number"},
      {"timeout", takes::positive_duration(), &LaunchSpec::timeout, "For each attempt"},
      {"stall_timeout", takes::positive_duration(), &LaunchSpec::stall_timeout,
       "Ends a trial with no output and no metric for this long"},
      {"grace", takes::duration(), &LaunchSpec::grace, "Between SIGTERM and SIGKILL"},
      {"telemetry", telemetry_keys().type(), read_telemetry, "Samples of CPU, memory and GPU use"}};
  return keys;
}

}  // namespace onward
