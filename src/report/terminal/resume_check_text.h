#pragma once

#include "analysis/resume_comparison.h"

namespace onward {

// Returns the object that `check-resume --format json` prints.
Value resume_check_as_value(const ResumeCheck& check);

// Returns the verdict, each metric's first divergence and the likely causes, as lines that are safe to print.
std::string resume_check_as_text(const ResumeCheck& check);

}  // namespace onward
