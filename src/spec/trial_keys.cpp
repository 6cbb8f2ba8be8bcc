#include "spec/trial_keys.h"

#include "spec/check_templates.h"
#include "spec/value_types.h"

namespace onward {
namespace {

void read_resources(ScenarioContext& context, const YamlNode& node) {
  Scenario& scenario = context.scenario;
  scenario.resources = Resources(node, context.spec.parameter_names);
  scenario.has_hardware = scenario.resources.may_take_gpus() && context.spec.runs_on_this_host;
  if (given(node, "gpus") && scenario.launch_spec.env.contains("CUDA_VISIBLE_DEVICES")) {
    throw context.node.find("env")
        ->find("CUDA_VISIBLE_DEVICES")
        ->place.error(
            "Onward sets CUDA_VISIBLE_DEVICES for trials with 'gpus'. To choose the GPUs, set it for "
            "'onward run' itself.");
  }
}

// Each hash is made from the spec's folder the first time, and comes from the spec's source after that.
void read_identity_files(ScenarioContext& context, const YamlNode& files) {
  std::map<std::string, std::string>& hashes = context.spec.source.file_hashes;
  for (const YamlNode* file : read_items(files)) {
    const std::string pattern = read_text(*file, "files");
    if (!hashes.contains(pattern)) {
      if (!context.folder) throw cannot_go_on("the run's record of its spec lacks {}.", pattern);
      hashes[pattern] = at_node(*file, [&] { return context.folder->hash_of(pattern); });
    }
    context.scenario.file_hashes[pattern] = hashes[pattern];
  }
}

const Keys<ScenarioContext>& identity_keys() {
  static const Keys<ScenarioContext> keys{
      {"files", takes::scalar_or_list(), read_identity_files,
       "Files or shell patterns whose change outdates the results"},
      {"hardware", takes::flag(),
       [](ScenarioContext& context, bool counts) { context.scenario.has_hardware = counts; },
       "Whether another accelerator model outdates them"}};
  return keys;
}

void read_identity(ScenarioContext& context, const YamlNode& node) {
  identity_keys().read_section(node, "identity", context);
}

void read_setup(ScenarioContext& context, const YamlNode& node) {
  check_run_hook(node, "setup", context.scenario.grid.constants);
  context.scenario.setup = read_command(node, "setup");
}

}  // namespace

const Keys<Scenario>& repeat_keys() {
  static const Keys<Scenario> keys{
      {"repeat", takes::count(1, kMaxTrials), &Scenario::repeat, "Trials of each cell, interleaved"},
      {"warmup", takes::count(0, kMaxRetries), &Scenario::warmup,
       "Launches of each cell before its first repeat, not counted"}};
  return keys;
}

const Keys<Scenario>& scenario_only_keys() {
  static const Keys<Scenario> keys{
      {"optional", takes::flag(), &Scenario::optional, "Runs only when it is named with --scenario"}};
  return keys;
}

const Keys<ScenarioContext>& environment_keys() {
  // `resources` sets the default of `identity.hardware`, so it comes first.
  static const Keys<ScenarioContext> keys{
      {"resources", Resources::keys().type(), read_resources,
       "What each trial needs. Each may be a placeholder."},
      {"identity", identity_keys().type(), read_identity, "More that a result depends on"},
      {"setup", takes::scalar_or_list(), read_setup, "Runs once at each start that has work to do"}};
  return keys;
}

void read_environment_keys(ScenarioContext& context) {
  environment_keys().read(context.node, context);
  if (context.scenario.has_hardware) context.scenario.hardware = context.spec.source.hardware;
}

}  // namespace onward
