#include "spec/keys.h"

#include "spec/nodes.h"

namespace onward {
namespace {

constexpr std::string_view kScenarioKeys =
    "command setup before after env params matrix table computed include exclude skip_if repeat warmup seed "
    "identity resources timeout stall_timeout grace retries oom classify telemetry metrics collect derive "
    "steps checkpoints resume_args objective search asha pbt";
constexpr std::string_view kRunKeys = "scenarios parallel on_finish backend slurm";

void check_against(const YamlNode& map, std::string_view own_keys) {
  Strings known;
  for (const std::string_view keys : {kScenarioKeys, own_keys}) {
    for (const std::string_view key : split_words(keys)) known.emplace_back(key);
  }
  for (const YamlEntry& entry : map.entries) {
    if (contains(known, entry.key)) continue;
    if (is_one_of(entry.key, kRunKeys)) {
      throw entry.place.error(
          fmt::format("'{}' applies to the whole run. Move it to the top level.", entry.key));
    }
    throw unknown_key(entry, known);
  }
}

}  // namespace

bool is_spec_key(std::string_view key) { return is_one_of(key, kScenarioKeys) || is_one_of(key, kRunKeys); }

bool defines_parameters(std::string_view key) { return is_one_of(key, "params matrix computed"); }

void check_spec_keys(const YamlNode& root) { check_against(root, kRunKeys); }

void check_scenario_keys(const YamlNode& scenario) { check_against(scenario, "optional"); }

}  // namespace onward
