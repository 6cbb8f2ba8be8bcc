#pragma once

#include "scheduler/selection.h"

namespace onward {

// Returns warnings about selected trials whose results or checkpoints come from other code than the latest
// start has: another commit, or the same one with or without uncommitted changes. A commit is no part of a
// trial's identity, so without them a CI job that found an old run would report its results as new.
Strings commit_warnings(const Selection& selection, const State& state);

// Returns a warning if selected trials have results or checkpoints from another image than this one, which is
// no part of their identity either.
Strings image_warnings(const Selection& selection, const State& state, const std::string& image);

}  // namespace onward
