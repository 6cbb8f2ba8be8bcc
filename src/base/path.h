#pragma once

#include <string>
#include <string_view>

// Works on paths as text. Nothing here touches a disk.
namespace onward {

// Returns `name` inside `folder`, or `name` itself if it is absolute.
std::string join_path(std::string_view folder, std::string_view name);
// Returns the folder part of a path, or "." if it has none.
std::string parent_of(std::string_view path);
std::string file_name_of(std::string_view path);
// Returns the file's name without its last extension.
std::string stem_of(std::string_view path);
// Returns whether `path` is strictly below `folder`. Neither may have ".." or a final slash.
bool is_under(std::string_view path, std::string_view folder);
// Returns whether the path is relative and has no ".." in it.
bool stays_inside(std::string_view path);

}  // namespace onward
