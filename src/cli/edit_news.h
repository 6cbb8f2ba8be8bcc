#pragma once

#include "cli/intent.h"

namespace onward {

// What the edit did to finished work, a sentence a line.
Strings describe_edit(const Intent& intent);

}  // namespace onward
