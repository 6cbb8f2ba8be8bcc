#pragma once

#include <string>

#include "base/text.h"

// Reads /proc and /sys. Their entries can vanish or refuse access at any moment, so every failure gives an
// empty result.
namespace onward::os {

std::string read_kernel_file(const std::string& path);
Strings list_kernel_folder(const std::string& path);

// Returns what follows `label` and an optional colon, on the first line that starts with it.
std::string_view labelled_value(std::string_view text, std::string_view label);

}  // namespace onward::os
