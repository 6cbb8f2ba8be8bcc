#pragma once

#include <optional>
#include <string>

#include "base/text.h"

namespace onward {

// Returns the root of the git repository that holds `folder`, or nothing if there is none.
std::optional<std::string> repository_of(const std::string& folder);

// Returns the variables by which a git hook's commands find its repository. Whatever runs in another one must
// lack them.
const Strings& git_location_variables();

// Names some code: a commit, and any changes to it that are not committed.
struct CodeVersion {
  std::string commit;
  std::string changes;  // A hash of the changed files. It is empty if there are none.

  // A run records a version as "COMMIT" or "COMMIT+CHANGES".
  static CodeVersion parse(std::string_view text);
  std::string text() const { return changes.empty() ? commit : commit + "+" + changes; }
  // Returns a short form for messages.
  std::string describe() const { return commit.substr(0, 10) + (changes.empty() ? "" : " with changes"); }
};

// Asks git about the repository that holds a spec. It changes nothing there, not even the index. Its
// functions throw if git fails, and only the main thread may call them.
class Repository {
 public:
  enum class NewFiles { left_out, included };

  // `spec_name` is the spec's file in `folder`. An edit of it is no change of the code, since the keys that
  // decide a result are part of a trial's identity already.
  explicit Repository(const std::string& folder, const std::string& spec_name = "");

  const std::string& root() const { return root_; }
  // Runs git with these arguments, and returns its output.
  std::string git(const Strings& arguments) const { return git_in(root_, arguments); }
  // Returns the full id of the commit that a branch, a tag or any other revision names.
  std::string commit_of(const std::string& revision) const;
  // Returns the paths, from the root, of the files that differ from HEAD, deleted ones too. New files are
  // those that git neither tracks nor ignores, other than logs.
  Strings changed_files(NewFiles new_files) const;
  CodeVersion working_tree(NewFiles new_files) const;

 private:
  static std::string git_in(const std::string& folder, const Strings& arguments);
  void add_file(const std::string& name, Strings& files) const;

  std::string root_;
  std::string spec_;
};

}  // namespace onward
