#pragma once

#include <string>
#include <string_view>

// Paths as text. Nothing here touches a disk.
namespace onward {

// An absolute `name` stands for itself.
std::string join_path(std::string_view folder, std::string_view name);
std::string parent_of(std::string_view path);
std::string file_name_of(std::string_view path);
std::string stem_of(std::string_view path);
// Strictly below it.
bool is_under(std::string_view path, std::string_view folder);
// Whether a relative path stays below where it starts.
bool stays_inside(std::string_view path);

}  // namespace onward
