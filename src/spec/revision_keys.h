#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

namespace onward {

// The keys `revisions` and `build`, which apply to the whole run.
const Keys<Spec>& revision_keys();

// Reads those keys, and asks git for the version of each revision that the spec's source lacks. The other
// keys of the run must have been read.
void read_revision_keys(const YamlNode& root, const SpecFolder* folder, Spec& spec);

// Repeats each entry of the scenario's `include` for every revision, unless it names one.
void include_revisions(const Spec& spec, YamlNode& scenario);

// Makes the revisions the last axis of the scenario, and their code part of its trials' identity.
void add_revision_axis(Spec& spec, const YamlNode& node, Scenario& scenario);

// Returns the values that `build` may use: the spec's constants, and `spec_dir`.
Fields build_constants(const Spec& spec, const std::string& spec_dir);

}  // namespace onward
