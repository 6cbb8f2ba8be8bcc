#pragma once

#include <string>

#include "analysis/dataset.h"
#include "cli/options.h"
#include "spec/source.h"

// Finds run folders from the arguments that users give. Every path that it returns is absolute.
namespace onward {

std::string folder_of_spec(const std::string& spec_path);

// Returns runs/NAME under `directory`. Each shard has a folder of its own.
std::string default_run_folder(const std::string& directory, const std::string& name, Shard shard);

std::optional<Shard> shard_in_name(const std::string& folder);

// Returns a warning unless the `folders` that a spec stands for hold each of its shards exactly once.
std::optional<std::string> shard_warning(const std::string& spec, const Strings& folders);

// Returns the run that `argument` names, which is a run folder or a spec. A spec that ran in shards has
// several.
Strings locate_runs(const std::string& argument);
// Does the same, but throws if there are several.
std::string locate_run(const std::string& argument);

// Opens the run, or the one of a spec's shards, that has a trial whose id starts with `trial`.
std::unique_ptr<RunView> open_run_of(const std::string& argument, const std::string& trial,
                                     const std::optional<SpecSource>& current_spec = {});

// Returns the spec as it is on disk now, if `argument` names one.
std::optional<SpecSource> present_spec(const std::string& argument);
// Like locate_runs, but an argument may also be a results file of another tool.
std::vector<Source> locate_sources(const Strings& arguments);

Option run_argument(std::string& target);
Option trial_argument(Option::Target target);

}  // namespace onward
