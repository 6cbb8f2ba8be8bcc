#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/expression.h"
#include "spec/analysis_keys.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"
#include "spec/rules.h"
#include "spec/source.h"
#include "spec/tuning.h"
#include "spec/yaml.h"

// A spec after it has been read and checked. docs/spec.md describes the file.
namespace onward {

constexpr uint64_t kMaxTrials = 100'000'000;
constexpr uint32_t kMaxParallel = 10'000;
constexpr uint32_t kMaxScenarios = 1000;
constexpr int64_t kMaxSteps = int64_t{1} << 53;
constexpr uint32_t kKeepByDefault = 2;
constexpr uint32_t kKeepAll = 1'000'000'000;
constexpr uint32_t kMaxRetries = 10'000;
constexpr std::string_view kGpuMemoryName = "gpu_memory_bytes";
constexpr std::string_view kRevisionName = "revision";  // The parameter that `revisions` adds.
constexpr std::string_view kWorkingTree = ".";          // The revision that is the working tree as it is.
constexpr std::string_view kLocalBackend = "local";

// One factor of a grid's cross product: a matrix axis, which has one name, or a table, which has a name for
// each column.
struct Dimension {
  Strings names;
  SharedVector<Value> values;  // They are stored row after row.

  size_t rows() const { return values.size() / names.size(); }
};

// A parameter that is computed from the others.
struct Computed {
  std::string name;
  Formula formula;
};

// Describes the cells of a scenario without listing them. A cell is one set of parameter values.
struct Grid {
  Strings names;  // All parameters in the spec's order, except those that only an `include` has.
  std::unordered_map<std::string, size_t> positions;  // An index into `names`.
  Fields constants;
  std::vector<Dimension> dimensions;  // The last one varies fastest.
  std::vector<Computed> computed;     // Each comes after those that it uses.
  std::vector<Fields> include;
  Rules exclude;
  // With a search, the matrix gives no cells by itself. Each point that is drawn for one of its combinations
  // is appended to `include`, after the `listed_includes` that the spec lists.
  std::optional<Search> search;
  size_t listed_includes = 0;
  // The repeats that the run has added to a cell, for `confirm` or for a `precision`. The key is the cell's
  // hash.
  std::unordered_map<uint64_t, uint32_t> added_repeats;

  bool bisects() const { return search && search->sampler->bisects(); }
  // Returns the parameter's position in `names`, or a position past the last if `names` lacks it.
  size_t position_of(const std::string& name) const;
  // Returns the parameter's range in the search, or null.
  const Domain* domain_of(std::string_view name) const;
  // Counts the combinations of the dimensions, before exclusions. A grid with only `include` has none.
  uint64_t matrix_cells() const;
  uint64_t crossed_cells() const { return search ? 0 : matrix_cells(); }
};

// How many further attempts a trial gets after a failure, and after running out of memory.
struct Retries {
  uint32_t failure = 0;
  uint32_t oom = 0;
};

// One named variant of a spec, with the base's settings merged in. A spec that names no scenarios has one,
// whose name is empty.
struct Scenario {
  std::string name;
  bool optional = false;
  Grid grid;
  Rules skip_if;
  LaunchSpec launch_spec;
  CommandText setup;
  uint32_t repeat = 1;  // With `precision`, this is the least.
  std::optional<Precision> precision;
  bool is_shuffled = false;  // Whether the spec has `order: shuffled`.
  uint32_t warmup = 0;
  Retries retries{.oom = 1};
  bool expects_oom = false;        // Whether an out-of-memory needs no retry if the trial ran alone.
  Strings monotonic;               // The parameters of `oom.monotonic`.
  int64_t steps = 0;               // It is 0 if the spec gives none.
  uint32_t keep = kKeepByDefault;  // A trial keeps this many of its latest checkpoints,
  uint32_t keep_best = 0;          // and this many of those with the best objective.
  Resources resources;
  AnalysisKeys analysis;
  std::optional<Confirm> confirm;
  std::optional<Asha> asha;
  std::optional<Pbt> pbt;
  std::map<std::string, std::string> file_hashes;     // The hash of each pattern of `identity.files`.
  std::map<std::string, std::string> function_parts;  // The hash of each part of a Python function.
  uint64_t config_hash = 0;   // A hash of the content of `config`, without its comments and layout.
  bool has_hardware = false;  // Whether `hardware` is part of the trials' identity.
  std::string hardware;
  std::string git;                                  // The code's version, if `identity.git` is set.
  std::map<std::string, uint64_t> revision_hashes;  // A hash of each revision's code and of how it is built.

  // Counts the trials before exclusions, including those that a search has yet to draw.
  uint64_t max_trials() const {
    return (grid.matrix_cells() * (grid.search ? grid.search->trials : 1) + grid.listed_includes) * repeat +
           max_confirming_trials();
  }
  // Counts the cells of `confirm` times their further repeats.
  uint64_t max_confirming_trials() const {
    if (!confirm) return 0;
    const uint64_t rivals = grid.search ? grid.search->trials : grid.matrix_cells() + grid.listed_includes;
    return (grid.search ? grid.matrix_cells() : 1) * std::min<uint64_t>(confirm->top, rivals) *
           confirm->repeat;
  }
  // Returns whether a trial with this repeat number is one of `confirm`.
  bool is_confirming(uint32_t repeat_number) const { return confirm && repeat_number >= repeat; }
};

// A whole spec: its scenarios, and the settings that apply to all of them.
struct Spec {
  SpecSource source;
  std::vector<Scenario> scenarios;
  Strings parameter_names;  // The parameters of all scenarios.
  CommandText on_finish;
  Fields constants;  // The constants outside scenarios, which fill `on_finish`.
  std::optional<uint32_t> parallel;
  bool snapshot = false;
  bool is_shuffled = false;
  Strings revisions;  // SpecSource::revisions has the version of each.
  LaunchSpec build;   // Only its command, which may be empty, and its `env` are set.
  std::string backend{kLocalBackend};
  bool runs_on_this_host = true;
  YamlNode backend_settings{.kind = YamlNode::Kind::map};  // That back end's section, which it reads itself.
  Strings warnings;  // These are about what is allowed, but is likely to give wrong results.
  Strings notes;     // Remarks on what is allowed, but may not be what the user meant.

  const Scenario* find_scenario(std::string_view name) const;
  std::vector<const Scenario*> all_scenarios() const;
  // Returns the scenarios that are named or, with no names, all that are not optional. It throws for a name
  // that the spec lacks.
  std::vector<const Scenario*> selected_scenarios(const Strings& names) const;
  // Returns whether anything in the spec depends on the GPUs. Only then is NVML asked, which can take
  // seconds.
  bool cares_about_gpus() const;
  bool skips_by_gpu_memory() const;
  // Returns how long a worker that is told to leave may wait for its service, or its process of `reuse`, to
  // exit.
  Duration teardown_time() const;
  // Makes `hardware` part of the identity of the scenarios that ask for that.
  void set_hardware(const std::string& hardware);
};

// Reads a spec, and checks it as far as is possible without visiting every cell. With a `folder`, it reads
// the files that the spec names and adds them to the source. Without one, the source must hold them already.
Spec load_spec(SpecSource source, const SpecFolder* folder = nullptr);

// Gives `spec` the analysis keys of its file as that is now, and takes nothing else from the file. If the
// file has not changed, the keys stay as they are, with any --set.
void adopt_analysis_keys(Spec& spec, const SpecSource& current_spec);

}  // namespace onward
