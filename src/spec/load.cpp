#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/unicode.h"
#include "spec/check_templates.h"
#include "spec/config_keys.h"
#include "spec/failure_keys.h"
#include "spec/function.h"
#include "spec/grid_keys.h"
#include "spec/keys.h"
#include "spec/launch_keys.h"
#include "spec/overlay.h"
#include "spec/pasted_text.h"
#include "spec/policy_keys.h"
#include "spec/pytest_keys.h"
#include "spec/revision_keys.h"
#include "spec/run_keys.h"
#include "spec/service_keys.h"
#include "spec/spec.h"
#include "spec/training_keys.h"
#include "spec/trial_keys.h"
#include "spec/warm_keys.h"

namespace onward {
namespace {

// Gives workers what they need to follow a running trial's metrics.
void add_metric_sources(const AnalysisKeys& keys, LaunchSpec& launch_spec) {
  launch_spec.collect = keys.collect;
  launch_spec.makes_folders =
      std::ranges::any_of(keys.collect, [](const Collector& c) { return !c.file.empty(); });
  for (const MetricRule& rule : keys.metrics) {
    if (rule.regex) launch_spec.patterns.push_back({rule.name, rule.regex->expression(), rule.stream});
  }
  if (!keys.objective) return;
  const std::string& metric = keys.objective->metric;
  if (std::ranges::find(keys.derive, metric, &Derived::name) != keys.derive.end() ||
      contains(builtin_metric_names(), metric)) {
    return;
  }
  launch_spec.objective = keys.rule_for(metric) ? keys.rule_for(metric)->from : metric;
}

// Loads a spec in two passes. The first reads each scenario's commands and parameters. The second reads the
// keys that may name the parameters of any scenario.
class Loader {
 public:
  Loader(SpecSource source, const SpecFolder* folder) : folder_(folder) { spec_.source = std::move(source); }

  Spec load() {
    if (spec_.source.shard.index >= spec_.source.shard.count) {
      throw cannot_go_on("the run's record of its spec names a shard that cannot exist.");
    }
    YamlNode root = parse_root();
    for (const std::string& assignment : spec_.source.overrides) apply_override(root, assignment);
    check_spec_keys(root);
    read_run_keys(root, spec_);
    if (spec_.snapshot && !spec_.source.function.empty()) {
      throw root.find("snapshot")
          ->place.error(
              "a function needs no 'snapshot', because the run keeps a copy of it and of the modules of "
              "yours that it imports.");
    }

    read_revision_keys(root, folder_, spec_);
    std::vector<YamlEntry> variants = variants_of(root);
    for (YamlEntry& variant : variants) read_scenario(variant);
    for (size_t i = 0; i < variants.size(); ++i) finish_scenario(variants[i].node, spec_.scenarios[i]);
    note_useless_exclusions(variants);
    note_no_break_space(root.place);

    spec_.notes = without_duplicates(spec_.notes);  // Scenarios repeat the notes that they inherit.
    spec_.warnings = without_duplicates(spec_.warnings);
    return std::move(spec_);
  }

 private:
  YamlNode parse_root() const {
    const SourceText text{spec_.source.name, spec_.source.text};
    // A run's record of its spec has no folder, and must load as it always has.
    if (folder_) check_json_file(text);
    try {
      YamlNode root = parse_yaml(text);
      if (root.is_null()) {
        throw root.place.error("the spec is empty. 'onward init' writes one to start from.");
      }
      if (!root.is_map()) {
        throw root.place.error("a spec is a map of keys, starting with one like 'command: ./bench'.");
      }
      return root;
    } catch (const Error& error) {
      throw explain_pasted_text(text, error);
    }
  }

  static std::vector<YamlEntry> variants_of(const YamlNode& root) {
    const YamlNode* scenarios = given(root, "scenarios");
    if (!scenarios) return {{"", root.place, root}};
    if (read_map(*scenarios, "scenarios").empty() || scenarios->entries.size() > kMaxScenarios) {
      throw scenarios->place.error(
          fmt::format("'scenarios' takes from 1 to {} of them.", with_commas(kMaxScenarios)));
    }
    std::vector<YamlEntry> variants;
    for (const YamlEntry& entry : scenarios->entries) {
      if (entry.key.empty() || contains(entry.key, ",")) {
        throw entry.place.error("a scenario needs a name, without commas.");
      }
      if (!entry.node.is_null()) read_map(entry.node, entry.key);
      check_scenario_keys(entry.node);
      variants.push_back({entry.key, entry.place, merge_scenario(root, entry.node)});
    }
    return variants;
  }

  void read_scenario(YamlEntry& variant) {
    const YamlNode& node = variant.node;
    Scenario& scenario = spec_.scenarios.emplace_back();
    scenario.name = variant.key;
    if (spec_.source.function.empty()) {
      expand_pytest(variant.node, scenario.launch_spec, spec_, folder_);
    } else {
      expand_function(variant.node, scenario, spec_.source.function);
    }
    if (!given(node, "command")) {
      throw variant.place.error("'command' is missing. Add one, such as 'command: ./bench {{size}}'.");
    }
    launch_keys().read(node, scenario.launch_spec);
    read_training_keys(node, scenario);
    service_keys().read(node, scenario.launch_spec);
    repeat_keys().read(node, scenario);
    scenario_only_keys().read(node, scenario);
    scenario.is_shuffled = spec_.is_shuffled;
    include_revisions(spec_, variant.node);
    scenario.grid = read_parameters(node, tables_, inherited_, spec_.notes);
    add_revision_axis(spec_, node, scenario);
    check_held_cells(node, scenario);
    for (const std::string& name : scenario.grid.names) add_parameter_name(name);
    for (const Fields& cell : scenario.grid.include) {
      for (const Field& param : cell) add_parameter_name(param.name);
    }
    if ((trials_ += scenario.max_trials()) > kMaxTrials) {
      const YamlNode* matrix = given(node, "matrix");
      throw(matrix ? matrix->place : variant.place)
          .error(fmt::format(
              "cells times repeats come to more than the limit of {} trials. Shorten or drop an axis.",
              with_commas(kMaxTrials)));
    }
  }

  // With these keys, a run holds all its cells in memory.
  void check_held_cells(const YamlNode& node, const Scenario& scenario) {
    constexpr uint64_t kMaxHeldCells = 100'000;
    const char* key = scenario.is_shuffled           ? "order"
                      : scenario.precision           ? "repeat"
                      : scenario.launch_spec.service ? "service"
                                                     : nullptr;
    if (!key || (held_cells_ += scenario.max_trials() / scenario.repeat) <= kMaxHeldCells) return;
    throw node.find(key)->place.error(
        fmt::format("with this '{}', a spec may have at most {} cells.", key, with_commas(kMaxHeldCells)));
  }

  void add_parameter_name(const std::string& name) {
    if (parameter_names_.insert(name).second) spec_.parameter_names.push_back(name);
  }

  void finish_scenario(const YamlNode& node, Scenario& scenario) {
    ScenarioContext context{node, scenario, spec_, folder_};
    read_expressions(node, spec_.parameter_names, inherited_, scenario);
    read_environment_keys(context);
    failure_keys().read(node, context);
    scenario.analysis = read_analysis_keys(node, spec_.parameter_names);
    add_metric_sources(scenario.analysis, scenario.launch_spec);
    finish_keep_best(node, scenario);
    read_policy_keys(context);
    check_templates(node, scenario, spec_);
    read_config_keys(context);
    check_trainer(context);
    read_warm_keys(context);
    finish_service(context);
  }

  void note_no_break_space(SourceLocation place) {
    const std::string& text = spec_.source.text;
    const size_t at = text.find(kNoBreakSpace);
    if (at == std::string::npos) return;
    place.line = std::count(text.data(), text.data() + at, '\n') + 1;
    spec_.notes.push_back(place.label() + ": " + std::string(kNoBreakSpaceHint));
  }

  // Returns the canonical values that a parameter has in any scenario, or none if some scenario does not
  // list them.
  std::unordered_set<std::string> possible_values(const std::string& name) const {
    std::unordered_set<std::string> possible;
    // Scenarios that inherit a list share its values, so the address of the last one identifies it.
    std::unordered_set<const Value*> seen_lists;
    for (const Scenario& scenario : spec_.scenarios) {
      const std::vector<const Value*> values = listed_values(scenario.grid, name);
      if (values.empty()) return {};
      if (!seen_lists.insert(values.back()).second) continue;
      for (const Value* value : values) possible.insert(value->canonical());
    }
    return possible;
  }

  // A misspelt value would silently exclude nothing.
  void note_useless_exclusions(const std::vector<YamlEntry>& variants) {
    std::map<std::string, std::unordered_set<std::string>> possible;
    std::set<const void*> checked;
    for (const YamlEntry& variant : variants) {
      const YamlNode* exclude = given(variant.node, "exclude");
      if (!exclude || !checked.insert(exclude->entries.identity()).second) continue;
      for (const YamlNode* rule : read_items(*exclude)) {
        for (const YamlEntry& entry : rule->entries) {
          if (!entry.node.is_scalar()) continue;
          if (!possible.contains(entry.key)) possible[entry.key] = possible_values(entry.key);
          const std::unordered_set<std::string>& values = possible[entry.key];
          if (values.empty() || values.contains(entry.node.value().canonical())) continue;
          spec_.notes.push_back(fmt::format("{}: {} is never {}, so this excludes nothing.",
                                            entry.place.label(), entry.key, entry.node.value().to_json()));
        }
      }
    }
  }

  const SpecFolder* folder_;
  Spec spec_;
  Tables tables_{spec_.source, folder_, spec_.notes};
  InheritedLists inherited_;
  std::unordered_set<std::string> parameter_names_;
  uint64_t trials_ = 0;
  uint64_t held_cells_ = 0;
};

}  // namespace

Spec load_spec(SpecSource source, const SpecFolder* folder) {
  return Loader(std::move(source), folder).load();
}

void adopt_analysis_keys(Spec& spec, const SpecSource& current_spec) {
  if (current_spec.text == spec.source.text) return;
  const YamlNode root = parse_yaml({current_spec.name, current_spec.text});
  check_spec_keys(root);
  const YamlNode* variants = given(root, "scenarios");
  for (Scenario& scenario : spec.scenarios) {
    const YamlNode* variant = variants ? given(*variants, scenario.name) : nullptr;
    scenario.analysis =
        read_analysis_keys(variant ? merge_scenario(root, *variant) : root, spec.parameter_names);
  }
}

}  // namespace onward
