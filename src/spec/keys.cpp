#include "spec/keys.h"

#include <algorithm>

#include "spec/config_keys.h"
#include "spec/failure_keys.h"
#include "spec/grid_keys.h"
#include "spec/launch_keys.h"
#include "spec/policy_keys.h"
#include "spec/pytest_keys.h"
#include "spec/run_keys.h"
#include "spec/service_keys.h"
#include "spec/training_keys.h"
#include "spec/trial_keys.h"
#include "spec/warm_keys.h"

namespace onward {
namespace {

// Returns the keys that both the base and a scenario may have, followed by `own`.
std::vector<KeyInfo> shared_keys_and(const std::vector<KeyInfo>& own) {
  std::vector<KeyInfo> all;
  for (const std::vector<KeyInfo>& infos :
       {launch_keys().infos(), service_keys().infos(), grid_key_infos(), repeat_keys().infos(),
        environment_keys().infos(), failure_keys().infos(), analysis_key_infos(), training_keys().infos(),
        config_keys().infos(), warm_keys().infos(), pytest_key_infos(), policy_keys().infos(), own}) {
    all.insert(all.end(), infos.begin(), infos.end());
  }
  return all;
}

const std::vector<KeyInfo>& top_level_keys() {
  static const std::vector<KeyInfo> keys = shared_keys_and(run_key_infos());
  return keys;
}

const std::vector<KeyInfo>& keys_in_scenario() {
  static const std::vector<KeyInfo> keys = shared_keys_and(scenario_only_keys().infos());
  return keys;
}

bool has_key(const std::vector<KeyInfo>& keys, std::string_view name) {
  return std::ranges::find(keys, name, &KeyInfo::name) != keys.end();
}

}  // namespace

bool defines_parameters(std::string_view key) { return is_one_of(key, "params matrix ranges computed"); }

void check_spec_keys(const YamlNode& root) {
  if (root.is_map()) check_keys(root, "the spec", top_level_keys());
}

void check_scenario_keys(const YamlNode& scenario) {
  for (const YamlEntry& entry : scenario.entries) {
    if (has_key(keys_in_scenario(), entry.key) || !has_key(top_level_keys(), entry.key)) continue;
    throw entry.place.error(
        fmt::format("'{}' applies to the whole run. Move it to the top level.", entry.key));
  }
  if (scenario.is_map()) check_keys(scenario, "a scenario", keys_in_scenario());
}

Value json_schema() {
  const std::string text = fmt::format(
      R"({{$schema: "http://json-schema.org/draft-07/schema#", title: An Onward spec, {}, )"
      R"(if: {{not: {{anyOf: [{{required: [scenarios]}}, {{required: [pytest]}}]}}}}, then: {{required: [command]}}, definitions: {{scenario: {{{}}}}}}})",
      section_schema(top_level_keys()), section_schema(keys_in_scenario()));
  return parse_yaml({"the schema", text}).value();
}

}  // namespace onward
