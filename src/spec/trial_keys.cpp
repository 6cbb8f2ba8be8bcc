#include "spec/trial_keys.h"

#include "base/number.h"
#include "spec/check_templates.h"
#include "spec/repository.h"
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

void read_identity_git(ScenarioContext& context, bool counts) {
  if (!counts) return;
  SpecSource& source = context.spec.source;
  if (source.git.empty()) {
    if (!context.folder) throw cannot_go_on("the run's record of its spec lacks the commit.");
    source.git = at_node(*context.node.find("identity")->find("git"), [&] {
      return Repository(context.folder->path(), source.name)
          .working_tree(Repository::NewFiles::left_out)
          .text();
    });
  }
  context.scenario.git = source.git;
}

const Keys<ScenarioContext>& identity_keys() {
  static const Keys<ScenarioContext> keys{
      {"files", takes::scalar_or_list(), read_identity_files,
       "Files or shell patterns whose change outdates the results"},
      {"git", takes::flag(), read_identity_git, "Whether another commit, or another diff, outdates them"},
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

// A `repeat` that is a map.
struct RepeatRange : Precision {
  uint32_t min_repeats = 3;
};

void read_share(RepeatRange& range, const YamlNode& node) {
  const std::string text = read_text(node, "precision");
  const bool is_percent = text.ends_with('%');
  range.share = parse_number(trim(text.substr(0, text.size() - (is_percent ? 1 : 0)))).value_or(0) /
                (is_percent ? 100 : 1);
  if (!(range.share > 0 && range.share < 1)) {
    throw wrong_type(node, "precision", "a share of the mean, such as 2% or 0.02");
  }
}

void read_precise_metrics(RepeatRange& range, const YamlNode& node) {
  for (const YamlNode* item : read_items(node)) range.metrics.push_back(read_text(*item, "metric"));
}

const Keys<RepeatRange>& repeat_range_keys() {
  static const Keys<RepeatRange> keys{
      {"min", takes::count(2, kMaxPreciseRepeats), &RepeatRange::min_repeats,
       "Every cell gets this many. Default 3."},
      {"max", takes::count(2, kMaxPreciseRepeats), &RepeatRange::max_repeats,
       "No cell gets more. Default 30."},
      {"precision", takes::scalar(), read_share, "How near the mean its interval must be. Default 2%."},
      {"metric", takes::scalar_or_list(), read_precise_metrics,
       "The metrics that must be that precise. By default, those with a goal, or else wall_s."}};
  return keys;
}

void read_repeat(Scenario& scenario, const YamlNode& node) {
  if (!node.is_map()) {
    scenario.repeat = read_count(node, "repeat", 1, kMaxTrials);
    return;
  }
  RepeatRange range;
  repeat_range_keys().read_section(node, "repeat", range);
  if (!given(node, "min")) range.min_repeats = std::min(range.min_repeats, range.max_repeats);
  if (range.max_repeats < range.min_repeats) {
    throw node.place.error(fmt::format("'max' is {}, which is less than 'min'.", range.max_repeats));
  }
  scenario.repeat = range.min_repeats;
  scenario.precision = static_cast<const Precision&>(range);
}

NodeType repeat_type() {
  const std::string section = repeat_range_keys().type().schema;
  return node_type(
      replace_all(section, R"(type: [object, "null"])", R"(type: [integer, object, "null"], minimum: 1)"));
}

}  // namespace

const Keys<Scenario>& repeat_keys() {
  static const Keys<Scenario> keys{
      {"repeat", repeat_type(), read_repeat,
       "Trials of each cell, interleaved: a number, or as many as a precision takes"},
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
