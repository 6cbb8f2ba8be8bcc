#pragma once

#include <string>
#include <string_view>

#include "model/trial.h"

// Decides whether two failures are the same one, so that they can be counted and shown together.
namespace onward {

// Returns a key that is equal for lines that differ only in pids, addresses, sizes, times and temporary
// names. Names, versions and error codes are part of the key.
std::string evidence_likeness(std::string_view evidence);

// Returns a key that is equal for trials that ended in the same way, with evidence that is alike apart from
// their own parameters.
std::string failure_likeness(const Trial& trial);

}  // namespace onward
