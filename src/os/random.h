#pragma once

#include <string>

namespace onward::os {

// Returns 128 unpredictable bits, as hexadecimal digits.
std::string random_token();

}  // namespace onward::os
