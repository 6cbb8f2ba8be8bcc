#include "run/snapshot.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/path.h"
#include "os/async_subprocess.h"
#include "os/file_system.h"
#include "run/git_query.h"
#include "spec/repository.h"

namespace onward {
namespace {

using FileKind = os::FileInfo::Kind;

// Returns the paths that `git ls-files` lists with these flags. A folder's has no slash at its end.
std::set<std::string> listed_by_git(const std::string& repository, const Strings& flags) {
  Strings argv{"git", "ls-files", "-z", "--exclude-standard", "--others"};
  argv.insert(argv.end(), flags.begin(), flags.end());
  const auto output = os::output_of(argv, repository, std::chrono::minutes(2));
  if (!output) {
    throw bad_input("'snapshot' needs 'git ls-files', which failed in {}.", os::short_path(repository));
  }
  std::set<std::string> names;
  for (const std::string_view name : split(*output, '\0')) {
    if (!name.empty()) names.emplace(name.substr(0, name.find_last_not_of('/') + 1));
  }
  return names;
}

bool has_ancestor_in(const std::set<std::string>& folders, const std::string& name) {
  for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    if (folders.contains(name.substr(0, slash))) return true;
  }
  return false;
}

}  // namespace

Snapshot::Snapshot(const std::string& directory, const RunLayout& layout, uint32_t number)
    : original_(repository_of(directory).value_or("")),
      run_folder_(layout.root()),
      root_(layout.snapshot_dir(number)) {
  if (original_.empty()) {
    throw bad_input(
        "'snapshot' goes by what git tracks and ignores, and {} is in no repository. Run 'git init' there, "
        "and list the data in .gitignore.",
        directory);
  }
  list_repository("");
}

void Snapshot::list_repository(const std::string& prefix) {
  const std::string repository = join_path(original_, prefix);
  const std::set<std::string> files = listed_by_git(repository, {"--cached"});
  std::set<std::string> linked = listed_by_git(repository, {"--ignored", "--directory"});
  for (const std::string& name : files) {
    if (name.ends_with("/pyvenv.cfg")) linked.insert(parent_of(name));
  }
  for (const std::string& name : linked) {
    if (!has_ancestor_in(linked, name)) add_link(prefix + name);
  }
  for (const std::string& name : files) {
    if (!has_ancestor_in(linked, name)) add_file(prefix + name);
  }
}

void Snapshot::add_file(const std::string& name) {
  const std::string path = join_path(original_, name);
  const auto info = os::disk().inspect(path);
  if (!info || path == run_folder_ || is_under(path, run_folder_)) return;
  if (info->kind == FileKind::folder) {
    // Git lists a submodule, or another repository inside this one, as one entry.
    if (os::disk().size(join_path(path, ".git"))) list_repository(name + "/");
    return;
  }
  const bool is_link_inside = info->kind == FileKind::link && is_under(os::absolute_path(path), original_);
  if (is_link_inside || (info->kind == FileKind::file && info->size <= kMaxCopiedFileBytes)) {
    copied_.emplace_back(name, info->size);
  } else {
    linked_.push_back(name);
  }
}

void Snapshot::add_link(const std::string& name) {
  const std::string path = join_path(original_, name);
  // Python would otherwise share its compiled modules between the two versions.
  if (path == run_folder_ || is_under(path, run_folder_) || file_name_of(name) == "__pycache__") return;
  if (!is_under(run_folder_, path)) return linked_.push_back(name);
  // A link to a folder that holds the run would make a loop.
  for (const std::string& entry : os::disk().list(path)) add_link(join_path(name, entry));
}

void Snapshot::check_size() const {
  uint64_t bytes = 0;
  std::map<std::string, uint64_t> weights;  // of the entries at the top of the repository
  for (const auto& [name, size] : copied_) {
    bytes += size;
    weights[name.substr(0, name.find('/'))] += size + kMaxBytes / kMaxFiles;
  }
  if (bytes <= kMaxBytes && copied_.size() <= kMaxFiles) return;
  throw bad_input(
      "the snapshot would copy {} of {}, and the limits are {} and {}. Most of it is in {}. Data that "
      ".gitignore lists is linked instead.",
      count_of(copied_.size(), "file"), format_size(bytes), with_commas(kMaxFiles), format_size(kMaxBytes),
      std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; })->first);
}

void Snapshot::write() const {
  os::FileSystem& disk = os::disk();
  disk.walk(root_, [&](const std::string& path, const os::FileInfo&) { disk.remove(path); });
  disk.make_folders(root_);
  for (const auto& [name, size] : copied_) {
    const std::string from = join_path(original_, name);
    const std::string to = join_path(root_, name);
    const auto info = disk.inspect(from);
    if (!info) continue;
    disk.make_folders(parent_of(to));
    if (info->kind != FileKind::link) {
      os::copy_file(from, to);
      continue;
    }
    // The link is made relative, or an absolute one would lead back to the original.
    std::string up;
    for (size_t depth = std::ranges::count(name, '/'); depth > 0; --depth) up += "../";
    os::make_link(up + os::absolute_path(from).substr(original_.size() + 1), to);
  }
  add_links();
  disk.walk(root_, [&](const std::string& path, const os::FileInfo& info) {
    if (info.kind != FileKind::link) disk.sync(path);
  });
  disk.sync(parent_of(root_));
  disk.sync(run_folder_);
}

void Snapshot::add_links() const {
  os::FileSystem& disk = os::disk();
  for (const std::string& name : linked_) {
    const std::string path = join_path(root_, name);
    if (disk.inspect(path)) continue;
    disk.make_folders(parent_of(path));
    os::make_link(join_path(original_, name), path);
  }
}

Strings Snapshot::changed_files() const {
  Strings changed;
  os::FileSystem& disk = os::disk();
  for (const auto& [name, size] : copied_) {
    const auto original = disk.inspect(join_path(original_, name));
    const auto copy = disk.inspect(join_path(root_, name));
    if (!original || original->kind == FileKind::link) continue;
    const bool is_same = copy && copy->kind == FileKind::file && copy->size == size &&
                         (copy->modified == original->modified ||
                          disk.read_all(join_path(root_, name)) == disk.read_all(join_path(original_, name)));
    if (!is_same) changed.push_back(name);
  }
  return changed;
}

}  // namespace onward
