#pragma once

#include <functional>

#include "analysis/resume_comparison.h"
#include "cli/running/run_flags.h"

namespace onward {

// Runs the first trial that `flags` select three times in `folder`: twice straight through, and once with a
// stop and a resume. `stop_step` is the text of --at, and `metrics` are those to compare, or empty for the
// default. The three runs are deleted again if the resume was faithful. It throws if nothing can be compared.
ResumeCheck check_resume(const RunFlags& flags, const std::string& folder,
                         const std::optional<std::string>& stop_step, const Strings& metrics,
                         const std::function<void(std::string_view)>& on_progress);

}  // namespace onward
