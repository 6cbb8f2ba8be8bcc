#pragma once

#include "spec/key.h"
#include "spec/spec.h"

// The keys `pytest` and `python`, with which each test of a suite is a cell.
namespace onward {

const std::vector<KeyInfo>& pytest_key_infos();

// Returns the scenario's `python`, if it has one.
std::optional<std::string> python_of(const YamlNode& scenario);

// Rewrites a scenario that has `pytest` into one with a `command`, `reuse`, and an `include` of its tests
// crossed with its `matrix`. It fills in what `launch_spec` says of tests. The tests are collected through
// `folder` the first time, and come from the spec's source after that.
void expand_pytest(YamlNode& scenario, LaunchSpec& launch_spec, Spec& spec, const SpecFolder* folder);

}  // namespace onward
