#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/slurm/slurm_settings.h"
#include "base/expression.h"
#include "spec/analysis_keys.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"
#include "spec/rules.h"
#include "spec/source.h"
#include "spec/tuning.h"
#include "spec/yaml.h"

namespace onward {

constexpr uint64_t kMaxTrials = 100'000'000;
constexpr uint32_t kMaxParallel = 10'000;
constexpr uint32_t kMaxScenarios = 1000;
constexpr int64_t kMaxSteps = int64_t{1} << 53;
constexpr uint32_t kKeepByDefault = 2;
constexpr uint32_t kKeepAll = 1'000'000'000;
constexpr uint32_t kMaxRetries = 10'000;
constexpr std::string_view kGpuMemoryName = "gpu_memory_bytes";

// One thing that a grid crosses with the others: a matrix axis, or a table with a name for each column.
struct Dimension {
  Strings names;
  SharedVector<Value> values;  // row after row

  size_t rows() const { return values.size() / names.size(); }
};

struct Computed {
  std::string name;
  Formula formula;
};

// Which cells a scenario has.
struct Grid {
  Strings names;  // of all parameters but those that only an `include` has, in the spec's order
  std::unordered_map<std::string, size_t> positions;  // in `names`
  Fields constants;
  std::vector<Dimension> dimensions;  // the last one varies fastest
  std::vector<Computed> computed;     // each after those that it uses
  std::vector<Fields> include;
  Rules exclude;
  // A search has no crossed cells. Each point that is drawn for a cell of the matrix is added to `include`.
  std::optional<Search> search;
  size_t listed_includes = 0;

  size_t position_of(const std::string& name) const;     // past the last, if `names` lacks it
  const Domain* domain_of(std::string_view name) const;  // in the search
  // Before exclusions. A grid of nothing but `include` has only those cells.
  uint64_t matrix_cells() const;
  uint64_t crossed_cells() const { return search ? 0 : matrix_cells(); }
};

// How many further attempts a trial gets after each kind of ending.
struct Retries {
  uint32_t failure = 0;
  uint32_t oom = 0;
};

// A spec with no scenarios has one, with no name.
struct Scenario {
  std::string name;
  bool optional = false;
  Grid grid;
  Rules skip_if;
  LaunchSpec launch_spec;
  CommandText setup;
  uint32_t repeat = 1;
  uint32_t warmup = 0;
  Retries retries{.oom = 1};
  Strings monotonic;
  int64_t steps = 0;               // 0: not given
  uint32_t keep = kKeepByDefault;  // of the latest checkpoints
  uint32_t keep_best = 0;          // of the checkpoints with the best objective, beside those
  Resources resources;
  AnalysisKeys analysis;
  std::optional<Pbt> pbt;
  double halving_factor = 0;  // ASHA's
  std::map<std::string, std::string> file_hashes;
  bool has_hardware = false;  // in its identity
  std::string hardware;

  uint64_t max_trials() const {
    return (grid.matrix_cells() * (grid.search ? grid.search->trials : 1) + grid.listed_includes) * repeat;
  }
};

struct Spec {
  SpecSource source;
  std::vector<Scenario> scenarios;
  Strings parameter_names;  // of all scenarios
  CommandText on_finish;
  Fields constants;  // those outside scenarios, which fill `on_finish`
  std::optional<uint32_t> parallel;
  std::optional<SlurmSettings> slurm;  // if that is the back end
  Strings notes;                       // about what is allowed, but may not be what was meant

  const Scenario* find_scenario(std::string_view name) const;
  std::vector<const Scenario*> all_scenarios() const;
  // Returns the scenarios that are named or, with no names, all that are not optional. It throws for a name
  // that the spec lacks.
  std::vector<const Scenario*> selected_scenarios(const Strings& names) const;
  // Only then is it worth asking NVML, which can take seconds.
  bool cares_about_gpus() const;
  bool skips_by_gpu_memory() const;
  // Makes `hardware` part of the identity of the scenarios that ask for that.
  void set_hardware(const std::string& hardware);
};

// Checks a spec as far as can be done without visiting every cell. With a `folder` it reads the files that
// the spec names and adds them to the source; without one, the source must hold them already.
Spec load_spec(SpecSource source, const SpecFolder* folder = nullptr);

// Gives `spec` the analysis keys of a later edition of its file, and takes nothing else from that.
void adopt_analysis_keys(Spec& spec, const SpecSource& edition);

}  // namespace onward
