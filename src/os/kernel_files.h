#pragma once

#include <string>

#include "base/text.h"

// Entries of /proc and /sys vanish or refuse at any moment, so here every failure reads as empty.
namespace onward::os {

std::string read_kernel_file(const std::string& path);
Strings list_kernel_folder(const std::string& path);

// What follows `label`, and any colon, on the first line that starts with it.
std::string_view labelled_value(std::string_view text, std::string_view label);

}  // namespace onward::os
