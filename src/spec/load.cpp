#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/hash.h"
#include "base/unicode.h"
#include "spec/check_templates.h"
#include "spec/keys.h"
#include "spec/nodes.h"
#include "spec/overlay.h"
#include "spec/read_failures.h"
#include "spec/read_grid.h"
#include "spec/read_launch_spec.h"
#include "spec/read_training.h"
#include "spec/spec.h"

namespace onward {
namespace {

class Loader {
 public:
  Loader(SpecSource source, const SpecFolder* folder) : folder_(folder) { spec_.source = std::move(source); }

  Spec load() {
    if (spec_.source.shard.index >= spec_.source.shard.count) {
      throw cannot_go_on("the run's record of its spec names a shard that cannot exist.");
    }
    YamlNode root = parse_yaml({spec_.source.name, spec_.source.text});
    if (root.is_null()) throw root.place.error("the spec is empty. 'onward init' writes one to start from.");
    if (!root.is_map()) {
      throw root.place.error("a spec is a map of keys, starting with one like 'command: ./bench'.");
    }
    for (const std::string& assignment : spec_.source.overrides) apply_override(root, assignment);
    check_spec_keys(root);
    read_run_keys(root);

    const std::vector<YamlEntry> variants = variants_of(root);
    for (const YamlEntry& variant : variants) read_scenario(variant);
    for (size_t i = 0; i < variants.size(); ++i) finish_scenario(variants[i].node, spec_.scenarios[i]);
    note_idle_exclusions(variants);
    note_no_break_space(root.place);

    spec_.notes = without_duplicates(spec_.notes);  // scenarios repeat what they inherit
    return std::move(spec_);
  }

 private:
  void read_run_keys(const YamlNode& root) {
    if (const YamlNode* node = given(root, "parallel")) {
      spec_.parallel = read_count(*node, "parallel", 1, kMaxParallel);
    }
    // Checked even when it is not used, so that a trial run on a laptop finds its mistakes.
    const YamlNode* slurm = given(root, "slurm");
    SlurmSettings settings = slurm ? read_slurm_settings(*slurm, spec_.notes) : SlurmSettings();
    const YamlNode* backend = given(root, "backend");
    if (backend && read_choice(*backend, "backend", "local slurm") == 1) spec_.slurm = std::move(settings);
    if (slurm && !backend) {
      spec_.notes.push_back(
          slurm->place.label() +
          ": trials run on this machine, unless you add 'backend: slurm' or --backend slurm.");
    }
    if (const YamlNode* node = given(root, "params")) spec_.constants = node->value().children();
    if (const YamlNode* node = given(root, "on_finish")) {
      check_run_hook(*node, "on_finish", spec_.constants);
      spec_.on_finish = read_command(*node, "on_finish");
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

  void read_scenario(const YamlEntry& variant) {
    const YamlNode& node = variant.node;
    Scenario& scenario = spec_.scenarios.emplace_back();
    scenario.name = variant.key;
    if (!given(node, "command")) {
      throw variant.place.error("'command' is missing. Add one, such as 'command: ./bench {{size}}'.");
    }
    read_launch_spec(node, scenario.launch_spec);
    read_training_keys(node, scenario);
    if (const YamlNode* value = given(node, "optional")) scenario.optional = read_boolean(*value, "optional");
    if (const YamlNode* value = given(node, "repeat")) {
      scenario.repeat = read_count(*value, "repeat", 1, kMaxTrials);
    }
    if (const YamlNode* value = given(node, "warmup")) {
      scenario.warmup = read_count(*value, "warmup", 0, kMaxRetries);
    }
    if (const YamlNode* value = given(node, "retries")) {
      scenario.retries.failure = read_count(*value, "retries", 0, kMaxRetries);
    }

    scenario.grid = read_parameters(node, tables_, inherited_, spec_.notes);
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

  void add_parameter_name(const std::string& name) {
    if (parameter_names_.insert(name).second) spec_.parameter_names.push_back(name);
  }

  void read_resources(const YamlNode& node, Scenario& scenario) {
    const YamlNode* resources = given(node, "resources");
    if (!resources) return;
    scenario.resources = Resources(*resources, spec_.parameter_names);
    if (given(*resources, "gpus") && scenario.launch_spec.env.contains("CUDA_VISIBLE_DEVICES")) {
      throw node.find("env")
          ->find("CUDA_VISIBLE_DEVICES")
          ->place.error(
              "Onward sets CUDA_VISIBLE_DEVICES for trials with 'gpus'. To choose the GPUs, set it for "
              "'onward run' itself.");
    }
  }

  void read_identity(const YamlNode& scenario_node, Scenario& scenario) {
    bool has_hardware = scenario.resources.may_take_gpus() && !spec_.slurm;
    if (const YamlNode* node = given(scenario_node, "identity")) {
      check_keys(*node, "identity", {"files", "hardware"});
      if (const YamlNode* hardware = given(*node, "hardware")) {
        has_hardware = read_boolean(*hardware, "hardware");
      }
      if (const YamlNode* files = given(*node, "files")) {
        for (const YamlNode* file : read_items(*files)) {
          const std::string pattern = read_text(*file, "files");
          scenario.file_hashes[pattern] = hash_of(*file);
        }
      }
    }
    scenario.has_hardware = has_hardware;
    if (has_hardware) scenario.hardware = spec_.source.hardware;
  }

  // The hash that the source holds, made from the spec's folder if this is the first time.
  const std::string& hash_of(const YamlNode& pattern) {
    std::map<std::string, std::string>& held = spec_.source.file_hashes;
    if (!held.contains(pattern.text)) {
      if (!folder_) throw cannot_go_on("the run's record of its spec lacks {}.", pattern.text);
      held[pattern.text] = at_node(pattern, [&] { return folder_->hash_of(pattern.text); });
    }
    return held[pattern.text];
  }

  void finish_scenario(const YamlNode& node, Scenario& scenario) {
    Strings known = spec_.parameter_names;
    add_unique(known, "scenario");
    read_computed(node, known, scenario.grid);
    scenario.grid.exclude = read_rules(node, "exclude", known, inherited_);
    // They bound a search's space as much as its ranges do.
    if (const YamlNode* exclude = given(node, "exclude"); exclude && scenario.grid.search) {
      uint64_t& fingerprint = scenario.grid.search->fingerprint;
      fingerprint = Hasher().add(fingerprint).add(exclude->value().canonical()).digest();
    }
    add_unique(known, "repeat");
    add_unique(known, kGpuMemoryName);
    scenario.skip_if = read_rules(node, "skip_if", known, inherited_);
    read_resources(node, scenario);
    read_identity(node, scenario);
    read_failure_keys(node, spec_.parameter_names, scenario);
    scenario.analysis = read_analysis_keys(node, spec_.parameter_names);
    scenario.launch_spec.makes_folders =
        std::ranges::any_of(scenario.analysis.collect, [](const Collector& c) { return !c.file.empty(); });
    read_tuning_keys(node, spec_.source.shard, scenario);
    check_templates(node, scenario, spec_);
    if (const YamlNode* setup = given(node, "setup")) {
      check_run_hook(*setup, "setup", scenario.grid.constants);
      scenario.setup = read_command(*setup, "setup");
    }
  }

  void note_no_break_space(SourceLocation place) {
    const std::string& text = spec_.source.text;
    const size_t at = text.find(kNoBreakSpace);
    if (at == std::string::npos) return;
    place.line = std::count(text.data(), text.data() + at, '\n') + 1;
    spec_.notes.push_back(place.label() + ": " + std::string(kNoBreakSpaceHint));
  }

  // The canonical values that a parameter has in any scenario. Empty if some scenario does not list them.
  std::unordered_set<std::string> possible_values(const std::string& name) const {
    std::unordered_set<std::string> possible;
    std::unordered_set<const Value*>
        seen_lists;  // by their last value, which scenarios that inherit one share
    for (const Scenario& scenario : spec_.scenarios) {
      const std::vector<const Value*> values = listed_values(scenario.grid, name);
      if (values.empty()) return {};
      if (!seen_lists.insert(values.back()).second) continue;
      for (const Value* value : values) possible.insert(value->canonical());
    }
    return possible;
  }

  // A misspelt value would silently exclude nothing.
  void note_idle_exclusions(const std::vector<YamlEntry>& variants) {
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
};

}  // namespace

Spec load_spec(SpecSource source, const SpecFolder* folder) {
  return Loader(std::move(source), folder).load();
}

void adopt_analysis_keys(Spec& spec, const SpecSource& edition) {
  const YamlNode root = parse_yaml({edition.name, edition.text});
  check_spec_keys(root);
  const YamlNode* variants = given(root, "scenarios");
  for (Scenario& scenario : spec.scenarios) {
    const YamlNode* variant = variants ? given(*variants, scenario.name) : nullptr;
    scenario.analysis =
        read_analysis_keys(variant ? merge_scenario(root, *variant) : root, spec.parameter_names);
  }
}

}  // namespace onward
