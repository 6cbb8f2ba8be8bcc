#include "base/path.h"

namespace onward {
namespace {

std::string_view without_final_slashes(std::string_view path) {
  while (path.size() > 1 && path.back() == '/') path.remove_suffix(1);
  return path;
}

}  // namespace

std::string join_path(std::string_view folder, std::string_view name) {
  if (name.starts_with('/') || folder.empty() || folder == ".") return std::string(name);
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string parent_of(std::string_view path) {
  path = without_final_slashes(path);
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string file_name_of(std::string_view path) {
  path = without_final_slashes(path);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string stem_of(std::string_view path) {
  const std::string name = file_name_of(path);
  const size_t dot = name.rfind('.');
  return dot == 0 ? name : name.substr(0, dot);
}

bool is_under(std::string_view path, std::string_view folder) {
  return path.size() > folder.size() + 1 && path.starts_with(folder) && path[folder.size()] == '/';
}

bool stays_inside(std::string_view path) {
  return !path.starts_with('/') && ("/" + std::string(path) + "/").find("/../") == std::string::npos;
}

}  // namespace onward
