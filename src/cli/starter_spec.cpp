#include "cli/starter_spec.h"

#include <map>

#include "base/error.h"
#include "base/path.h"
#include "os/file_system.h"

namespace onward {

// cmake/EmbedFiles.cmake defines this. Paths and texts alternate, and a null ends the list.
const char* const* starter_files();

namespace {

constexpr std::string_view kStarter = R"(# An Onward spec. Only `command` is required.
#   onward plan FILE    shows what would run
#   onward run FILE     runs it, or resumes it after a crash or an edit

# A shell string or a list of arguments. {{name}} is a parameter, and reaches the command exactly as written.
command: seq {{lines}} | gzip -{{level}} | wc -c

# Every combination is a cell.
matrix:
  lines: [100000, 500000]
  level: [1, 6, 9]

repeat: 3                     # trials of each cell, interleaved

# warmup: 1                   # launches of each cell before its first repeat, not counted
# parallel: 2                 # trials at a time
# timeout: 30m                # for each attempt
# retries: 1                  # after a failure or a timeout
# setup: make                 # once, before any trial
# params: {threads: 4}        # constants
# env: {OMP_NUM_THREADS: "{{threads}}"}
# exclude:
#   - level = 9 and lines > 100000
# slurm: {partition: gpu, time: 4h, max_jobs: 8}    # for --backend slurm

# Time and memory are measured for you. To add metrics of your own, have the command append JSON lines:
#   echo '{"loss": 0.41}' >> "$ONWARD_METRICS"
# Or read them from its output, even after the run:
# metrics:
#   size_bytes: {regex: '^(\d+)$', goal: min}
)";

}  // namespace

void check_new_spec_path(const std::string& path) {
  if (os::disk().size(path)) {
    throw bad_input("{} exists already. Give another name: onward init FILE", path);
  }
  if (!os::disk().is_folder(parent_of(path))) throw bad_input("there is no folder {}.", parent_of(path));
}

void write_starter_spec(const std::string& path) {
  check_new_spec_path(path);
  os::disk().overwrite(path, kStarter);
}

const std::vector<Starter>& tutorial_starters() {
  static const std::vector<Starter> starters{
      {"gate", "gate.yaml", "Commit them to the branch main, and then: onward run"},
      {"huggingface", "huggingface.yaml", "With torch, transformers and accelerate installed: onward run"},
      {"function", "study.py", "With cloudpickle and pandas installed: python"}};
  return starters;
}

Strings write_tutorial_starter(const Starter& starter, const std::string& path) {
  check_new_spec_path(path);
  std::map<std::string, std::string_view> texts;
  for (const char* const* entry = starter_files(); *entry; entry += 2) {
    if (parent_of(entry[0]) != starter.name) continue;
    const std::string name = file_name_of(entry[0]);
    const std::string target = name == starter.main_file ? path : path.substr(0, path.rfind('/') + 1) + name;
    if (os::disk().inspect(target) || !texts.emplace(target, entry[1]).second) {
      throw bad_input("the starter '{}' has a {} of its own. Use a folder that has none.", starter.name,
                      name);
    }
  }
  Strings paths;
  for (const auto& [target, text] : texts) {
    os::disk().overwrite(target, text);
    paths.push_back(target);
  }
  return paths;
}

}  // namespace onward
