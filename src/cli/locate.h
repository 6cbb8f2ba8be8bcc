#pragma once

#include <string>

#include "analysis/dataset.h"
#include "cli/options.h"
#include "spec/source.h"

// Finds run folders from what users call them. Paths come back absolute.
namespace onward {

std::string folder_of_spec(const std::string& spec_path);

// runs/NAME under `directory`, and a folder of its own for a shard.
std::string default_run_folder(const std::string& directory, const std::string& name, Shard shard);

std::optional<Shard> shard_in_name(const std::string& folder);

// Why the `folders` that a spec stands for are not each of its trials once.
std::optional<std::string> shard_warning(const std::string& spec, const Strings& folders);

// `argument` is a run folder or a spec. A spec that ran in shards has several.
Strings locate_runs(const std::string& argument);
std::string locate_run(const std::string& argument);

// Opens the run, or the one of a spec's shards, that has a trial whose id starts with `trial`.
std::unique_ptr<RunView> open_run_of(const std::string& argument, const std::string& trial,
                                     const std::optional<SpecSource>& edition = {});

// The spec as it is now, if `argument` is one.
std::optional<SpecSource> present_spec(const std::string& argument);
// Each argument may also be another tool's results.
std::vector<Source> locate_sources(const Strings& arguments);

Option run_argument(std::string& target);
Option trial_argument(Option::Target target);

}  // namespace onward
