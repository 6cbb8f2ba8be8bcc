#include "spec/repository.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/path.h"
#include "os/async_subprocess.h"
#include "os/file_system.h"
#include "spec/source.h"

namespace onward {
namespace {

constexpr size_t kMaxChangedFiles = 10'000;
constexpr uint64_t kMaxChangedBytes = 1024 * kMiB;

// The run's own output may be going to such a file, which would then outdate the run at each start.
bool is_log(std::string_view name) {
  return name.ends_with(".log") || name.ends_with(".out") || name.ends_with(".err");
}

}  // namespace

std::optional<std::string> repository_of(const std::string& folder) {
  if (os::disk().size(join_path(folder, ".git"))) return folder;
  return folder == "/" ? std::nullopt : repository_of(parent_of(folder));
}

const Strings& git_location_variables() {
  static const Strings names =
      words_of("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_PREFIX");
  return names;
}

CodeVersion CodeVersion::parse(std::string_view text) {
  const auto parts = split(text, '+');
  return {std::string(parts.front()), parts.size() > 1 ? std::string(parts.back()) : ""};
}

Repository::Repository(const std::string& folder, const std::string& spec_name)
    : root_(repository_of(folder).value_or("")), spec_(join_path(folder, file_name_of(spec_name))) {
  if (root_.empty()) throw bad_input("{} is in no git repository.", folder);
}

std::string Repository::git_in(const std::string& folder, const Strings& arguments) {
  Strings argv{"git", "--no-optional-locks"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  os::Environment environment = os::Environment::inherited();
  for (const std::string& name : git_location_variables()) environment.unset(name);
  os::AsyncSubprocess git({.argv = argv, .environment = &environment, .directory = folder},
                          std::chrono::minutes(2));
  const auto& [code, out, err] = git.wait();
  if (code == 0) return out;
  throw bad_input("'git {}' failed in {}: {}", arguments.front(), folder, shortened(trim(err), 400));
}

std::string Repository::commit_of(const std::string& revision) const {
  try {
    std::string commit(trim(git({"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"})));
    if (!commit.starts_with('^')) return commit;
  } catch (const Error&) {
    // Git's own message, "Needed a single revision", does not name it.
  }
  const bool is_shallow = trim(git({"rev-parse", "--is-shallow-repository"})) == "true";
  throw bad_input("git knows no commit '{}' in {}. {}", revision, root_,
                  is_shallow ? "The clone is shallow, so fetch that commit first."
                             : "A branch that was only fetched has a name such as 'origin/main'.");
}

void Repository::add_file(const std::string& name, Strings& files) const {
  const std::string path = join_path(root_, name);
  const auto info = os::disk().inspect(path);
  if (!info || info->kind != os::FileInfo::Kind::folder) {
    if (path != spec_) files.push_back(name);
    return;
  }
  // Git lists a submodule, or another repository inside this one, as one entry.
  if (!os::disk().size(join_path(path, ".git"))) return files.push_back(name);
  const std::string listed = git_in(path, {"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
  for (const std::string_view inner : split(listed, '\0')) {
    if (!inner.empty()) add_file(join_path(name, inner), files);
  }
}

Strings Repository::changed_files(NewFiles new_files) const {
  const std::string status =
      git({"status", "--porcelain", "-z", "--no-renames",
           new_files == NewFiles::included ? "--untracked-files=all" : "--untracked-files=no"});
  Strings files;
  // Each entry is two letters, a space and a path.
  for (const std::string_view entry : split(status, '\0')) {
    if (entry.size() > 3 && !(entry.starts_with("??") && is_log(entry))) {
      add_file(std::string(entry.substr(3)), files);
    }
  }
  // Git does not look at the files that it was told to take as unchanged. Their letters are S or in lower
  // case.
  const std::string tracked = new_files == NewFiles::included ? git({"ls-files", "-v", "-z"}) : "";
  for (const std::string_view entry : split(tracked, '\0')) {
    if (entry.size() < 3 || (entry[0] != 'S' && entry[0] < 'a')) continue;
    if (os::disk().inspect(join_path(root_, entry.substr(2)))) add_file(std::string(entry.substr(2)), files);
  }
  std::ranges::sort(files);
  return files;
}

CodeVersion Repository::working_tree(NewFiles new_files) const {
  const Strings files = changed_files(new_files);
  uint64_t bytes = 0;
  for (const std::string& name : files) {
    bytes += os::disk().inspect(join_path(root_, name)).value_or(os::FileInfo()).size;
  }
  if (files.size() > kMaxChangedFiles || bytes > kMaxChangedBytes) {
    throw bad_input(
        "the working tree has {} of {} that are new or changed, and the limits are {} and {}. List the data "
        "in .gitignore.",
        count_of(files.size(), "file"), format_size(bytes), with_commas(kMaxChangedFiles),
        format_size(kMaxChangedBytes));
  }
  Hasher hasher;
  for (const std::string& name : files) {
    const std::string path = join_path(root_, name);
    const auto info = os::disk().inspect(path);
    hasher.add(name).add(info ? 1 + static_cast<uint64_t>(info->kind) : 0);
    if (info && info->kind == os::FileInfo::Kind::file) hasher.add(SpecFolder(root_).hash_of(name));
    if (info && info->kind == os::FileInfo::Kind::link) hasher.add(os::absolute_path(path));
  }
  return {commit_of("HEAD"), files.empty() ? "" : to_hex(hasher.digest())};
}

}  // namespace onward
