#pragma once

#include <string>

namespace onward::os {

// 128 bits that nobody can guess, as hexadecimal digits.
std::string random_token();

}  // namespace onward::os
