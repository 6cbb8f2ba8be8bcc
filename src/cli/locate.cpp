#include "cli/locate.h"

#include <set>

#include "analysis/run_view.h"
#include "base/path.h"
#include "base/suggest.h"
#include "formats/readers.h"
#include "formats/tensorboard_events.h"
#include "os/file_system.h"
#include "store/layout.h"

namespace onward {
namespace {

bool is_run(const std::string& folder) { return os::disk().is_folder(RunLayout(folder).journal_dir()); }

// By content, since bench.json may be a spec, or the output of a benchmark whose spec is bench.yaml.
bool is_results_file(const std::string& path) {
  static const Pattern spec_key(R"(^["']?(command|pytest|scenarios)["']? *:)");
  // A folder of runs may well have event files too, but it was not meant as TensorBoard's.
  if (os::disk().is_folder(path)) {
    return !is_run(path) && os::matching_paths(path, "*/journal").empty() && !event_files_under(path).empty();
  }
  const auto size = os::disk().size(path);
  if (size && is_event_file(path)) return true;
  if (!size || path.ends_with(".yaml") || path.ends_with(".yml")) return false;
  if (*size > kMaxSpecBytes || path.ends_with(".jsonl")) return true;
  const std::string text = read_results_text(path);
  json::Document document;
  const json::Node* root = document.parse(text);
  return root ? !root->find("command") && !root->find("pytest") && !root->find("scenarios")
              : !spec_key.is_in(text);
}

}  // namespace

std::string folder_of_spec(const std::string& spec_path) { return os::absolute_path(parent_of(spec_path)); }

std::string default_run_folder(const std::string& directory, const std::string& name, Shard shard) {
  const std::string suffix = shard.count > 1 ? fmt::format(".shard-{}-of-{}", shard.index, shard.count) : "";
  return join_path(join_path(directory, "runs"), name + suffix);
}

std::optional<Shard> shard_in_name(const std::string& folder) {
  static const Pattern suffix(R"(\.shard-(\d{1,6}-of-\d{1,6})$)");
  std::optional<Shard> shard;
  suffix.for_each_capture(folder, [&](std::string_view text) {
    const auto number = [](std::string_view digits) {
      return static_cast<uint32_t>(parse_integer(digits).value_or(0));
    };
    shard = {number(split(text, '-').front()), number(split(text, '-').back())};
  });
  return shard;
}

std::optional<std::string> shard_warning(const std::string& spec, const Strings& folders) {
  const uint32_t count = shard_in_name(folders.front()).value_or(Shard()).count;
  for (const std::string& folder : folders) {
    if (shard_in_name(folder).value_or(Shard()).count == count) continue;
    return fmt::format("{} overlaps {}, so trials of {} count twice. Name the folders that you mean.",
                       os::short_path(folder), os::short_path(folders.front()), spec);
  }
  if (folders.size() >= count) return std::nullopt;
  return fmt::format("only {} of the {} shards of {} are here, so the others' trials are left out.",
                     folders.size(), count, spec);
}

Strings locate_runs(const std::string& argument) {
  os::FileSystem& disk = os::disk();
  if (is_run(argument)) return {os::absolute_path(argument)};
  if (disk.is_folder(argument)) {
    throw bad_input("{} is not a run: it has no journal. Name a run folder or a spec.", argument);
  }
  if (!disk.size(argument)) {
    Strings near;
    for (const std::string& folder : {parent_of(argument), std::string("runs")}) {
      if (const auto name = nearest(file_name_of(argument), disk.list(folder))) {
        near.push_back(join_path(folder, *name));
      }
    }
    throw bad_input("there is no run, spec or file {}.{}", argument,
                    near.empty() ? "" : " Did you mean " + near.front() + "?");
  }
  const std::string usual = default_run_folder(folder_of_spec(argument), stem_of(argument), {});
  Strings runs;
  for (const std::string& name : disk.list(parent_of(usual))) {
    const std::string folder = join_path(parent_of(usual), name);
    if ((folder == usual || folder.starts_with(usual + ".shard-")) && is_run(folder)) runs.push_back(folder);
  }
  if (runs.empty()) {
    throw bad_input(
        "{} has not run yet: there is no {}. Start it with 'onward run', or name the folder that --dir was "
        "given.",
        argument, os::short_path(usual));
  }
  return runs;
}

std::string locate_run(const std::string& argument) {
  Strings runs = locate_runs(argument);
  if (runs.size() == 1) return runs.front();
  for (std::string& run : runs) run = os::short_path(run);
  throw bad_input("{} ran in shards. Name one of its runs: {}.", argument, join(runs, ", "));
}

std::unique_ptr<RunView> open_run_of(const std::string& argument, const std::string& trial,
                                     const std::optional<SpecSource>& current_spec) {
  const Strings folders = locate_runs(argument);
  std::unique_ptr<RunView> found;
  for (const std::string& folder : folders) {
    auto view = std::make_unique<RunView>(folder, current_spec);
    if (folders.size() > 1 && !view->has(trial)) continue;
    if (found) {
      throw bad_input("both {} and {} have a trial whose id starts with '{}'. Name one of the two.",
                      found->run().name(), view->run().name(), trial);
    }
    found = std::move(view);
  }
  if (!found) throw bad_input("no shard of {} has a trial whose id starts with '{}'.", argument, trial);
  return found;
}

std::optional<SpecSource> present_spec(const std::string& argument) {
  const bool is_file = os::disk().size(argument) && !os::disk().is_folder(argument);
  return is_file ? std::optional(read_spec_file(argument)) : std::nullopt;
}

std::vector<Source> locate_sources(const Strings& arguments) {
  std::vector<Source> sources;
  std::set<std::string> seen;
  for (const std::string& argument : arguments) {
    const bool names_runs = !is_results_file(argument);
    for (const std::string& path : names_runs ? locate_runs(argument) : Strings{argument}) {
      if (seen.insert(os::absolute_path(path)).second) {
        sources.push_back({path, names_runs, names_runs ? present_spec(argument) : std::nullopt});
      }
    }
  }
  return sources;
}

Option run_argument(std::string& target) { return {"RUN", "", "A run folder, or its spec", &target}; }

Option trial_argument(Option::Target target) {
  return {"TRIAL", "", "A trial's id, or enough of its start", target};
}

}  // namespace onward
