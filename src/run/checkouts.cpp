#include "run/checkouts.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/pattern.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "spec/repository.h"
#include "spec/revision_keys.h"

namespace onward {
namespace {

// Its arguments are the repository, the commit, the checkout, and a file that lists the changed files to lay
// over it.
//
// The user's repository writes the files, so that its filters apply, such as Git LFS, and a partial clone
// fetches what it lacks. The checkout is a repository of its own that borrows those objects. Otherwise a `git
// describe` or a `git clean` in the build would reach the repository around the run folder. An absolute link
// into the repository is turned to the checkout.
constexpr const char* kCheckOutScript = R"script(
set -euo pipefail
check_out() {
  local from=$1 commit=$2 to=$3 common entry
  common=$(cd "$from" && cd "$(git rev-parse --git-common-dir)" && pwd)
  git init --quiet --template= --object-format="$(git -C "$from" rev-parse --show-object-format)" "$to"
  echo "$common/objects" >"$to/.git/objects/info/alternates"
  [[ ! -e $common/shallow ]] || cp "$common/shallow" "$to/.git/"
  git -C "$from" for-each-ref --format='%(objectname) %(refname)' refs/tags >"$to/.git/packed-refs"
  echo "$commit" >"$to/.git/HEAD"
  GIT_INDEX_FILE=$to/.git/index git -C "$to" --git-dir="$from/.git" --work-tree="$to" -c core.sparseCheckout=false \
    -c core.splitIndex=false -c core.fsmonitor=false -c core.hooksPath=/dev/null -c submodule.recurse=false \
    read-tree --reset -u "$commit"
  git -C "$from" ls-tree -r -d -z "$commit" | while IFS= read -r -d '' entry; do
    if [[ $entry == 160000* && -e $from/${entry#*$'\t'}/.git ]]; then
      check_out "$from/${entry#*$'\t'}" "$(cut -f1 <<<"${entry#* commit }")" "$to/${entry#*$'\t'}"
    fi
  done
}
[[ ! -e $3 ]] || { chmod -R u+w "$3"; rm -rf "$3"; }
check_out "$1" "$2" "$3"
cd "$1"
while IFS= read -r -d '' name; do
  rm -rf "${3:?}/$name"
  [[ ! -f $name && ! -L $name ]] || cp -P --preserve=mode,timestamps --parents -- "$name" "$3"
done <"$4"
rm "$4"
find "$3" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  target=$(readlink "$link")
  [[ $target != "$1"/* || ! -e $3/${target#"$1"/} ]] || ln -sfn "$3/${target#"$1"/}" "$link"
done
)script";

std::string finished_mark(const Checkout& checkout) { return checkout.root + ".built"; }

}  // namespace

std::vector<Checkout> plan_checkouts(const Spec& spec, const std::string& spec_directory,
                                     const std::string& folder) {
  std::vector<Checkout> checkouts;
  const std::string inside = spec_directory.substr(repository_of(spec_directory).value_or("").size());
  for (const std::string& name : spec.revisions) {
    const CodeVersion version = CodeVersion::parse(spec.source.revisions.at(name));
    // What is built may hold its own path, so a run folder that has moved builds again.
    const uint64_t hash =
        Hasher().add(spec.scenarios.front().revision_hashes.at(name)).add(folder).add(inside).digest();
    const std::string root =
        fmt::format("{}/{}-{}", folder, version.commit.substr(0, 10), to_hex(hash).substr(0, 8));
    checkouts.push_back({{version.commit, !version.changes.empty()}, name, root, root + inside});
  }
  return checkouts;
}

bool CheckoutBuilder::is_finished(const Checkout& checkout) {
  return os::disk().size(finished_mark(checkout)) && os::disk().is_folder(checkout.directory);
}

std::optional<std::string> CheckoutBuilder::run(RunHook hook, const Checkout& checkout,
                                                const std::string& directory) {
  constexpr uint64_t kEnd = 512 * kKiB;
  hook.log = log_of(checkout);
  for (const std::string& name : git_location_variables()) {
    hook.variables.insert(hook.variables.begin(), {name});
  }
  // A build that ignores SIGTERM must not go on for long beside that of the next start.
  hook.grace = std::chrono::seconds(1);
  const std::optional<std::string> exit = run_setup(hook, directory, process_);
  if (!exit) return std::nullopt;
  const uint64_t size = os::disk().size(hook.log).value_or(0);
  const std::string log = os::disk().read(hook.log, size - std::min(size, kEnd), kEnd).value_or("");
  const Diagnosis diagnosis = diagnose({{log}}, {}, false);
  // That is no fault of the revision's.
  if (diagnosis.cause == Cause::disk_full) throw cannot_go_on("the disk is full: {}", diagnosis.line);
  // A compiler's first error says more than the last line of make.
  static const Pattern compiler_error(R"((^|: )(fatal )?error(\[\w+\])?: |undefined reference)");
  if (const auto line = compiler_error.first_line(log); line && diagnosis.cause == Cause::none) {
    return tidy_line(*line);
  }
  return diagnosis.line.empty() ? *exit : diagnosis.line;
}

void CheckoutBuilder::check_out(const Checkout& checkout) {
  os::FileSystem& disk = os::disk();
  disk.make_folders(parent_of(checkout.root));
  disk.overwrite(join_path(parent_of(checkout.root), ".gitignore"), "*\n");
  disk.remove(finished_mark(checkout));
  disk.overwrite(log_of(checkout), "");
  const Repository repository(start_.directory, spec_.source.name);
  const bool has_changes = checkout.git_dirty == true;
  std::string changed;
  for (const std::string& name :
       has_changes ? repository.changed_files(Repository::NewFiles::included) : Strings()) {
    changed += name + '\0';
  }
  const std::string list = checkout.root + ".changes";
  disk.overwrite(list, changed);
  const RunHook hook{{"bash", "-c", kCheckOutScript, "check-out", repository.root(),
                      checkout.git_commit.value_or(""), checkout.root, list}};
  if (const auto failure = run(hook, checkout, start_.directory)) {
    throw cannot_go_on("the revision '{}' cannot be checked out: {}", checkout.revision, *failure);
  }
  if (has_changes && repository.working_tree(Repository::NewFiles::included).text() !=
                         spec_.source.revisions.at(checkout.revision)) {
    throw cannot_go_on("the working tree has changed since this start began, so it was not copied.");
  }
  // An old commit may lack the spec's folder.
  disk.make_folders(checkout.directory);
}

std::optional<std::string> CheckoutBuilder::build(const Checkout& checkout) {
  if (!spec_.build.command.empty()) {
    const RunHook hook =
        RunHook::of(spec_.build.command, spec_.build, build_constants(spec_, start_.directory));
    if (auto failure = run(hook, checkout, checkout.directory)) return failure;
  }
  // The mark must not outlast a power cut that the files do not.
  const RunHook sync{{"sync", "--file-system", checkout.root}};
  const auto is_stopped = [&] { return process_.scheduler().halt() == HaltReason::stop; };
  if (!is_stopped() && !run(sync, checkout, checkout.root) && !is_stopped()) {
    os::disk().overwrite(finished_mark(checkout), "");
  }
  return std::nullopt;
}

}  // namespace onward
