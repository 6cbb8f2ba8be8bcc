#include "run/code_watch.h"

#include <algorithm>

#include "base/hash.h"
#include "base/path.h"
#include "os/clock.h"
#include "os/file_system.h"

namespace onward {
namespace {

constexpr Duration kMinGitInterval = std::chrono::milliseconds(250);

// Looking takes a hundredth of the time. Where that would leave over a second between looks, it may take a
// tenth.
Duration interval_after(Duration look) {
  return std::min(100 * look, std::max<Duration>(std::chrono::seconds(1), 10 * look));
}

std::map<std::string, uint64_t> stamps_of(const std::string& directory, const std::string& pattern) {
  os::FileSystem& disk = os::disk();
  const bool is_plain_name = disk.size(join_path(directory, pattern)).has_value();
  std::map<std::string, uint64_t> stamps;
  for (const std::string& name : is_plain_name ? Strings{pattern} : os::matching_paths(directory, pattern)) {
    const std::string path = join_path(directory, name);
    auto info = disk.inspect(path);
    if (info && info->kind == os::FileInfo::Kind::link) info = disk.inspect(disk.resolve(path));
    if (!info || info->kind == os::FileInfo::Kind::folder) continue;
    stamps[name] =
        Hasher().add(info->size).add(info->modified.time_since_epoch().count()).add(info->inode).digest();
  }
  return stamps;
}

}  // namespace

CodeWatch::CodeWatch(EventRecorder& recorder, RunLayout layout, const std::vector<const Scenario*>& scenarios)
    : recorder_(recorder),
      layout_(std::move(layout)),
      directory_(recorder.state().starts().back().record.directory),
      git_stale_at_(os::now() + kMinGitInterval) {
  const GitState& git = recorder.state().git_states().back();
  if (git.git_dirty == true && git.git_diff.empty()) diffs_left_ = 0;
  // What happens in the repository does not reach a snapshot or a checkout.
  if (git.snapshot > 0 || !recorder.state().starts().back().record.checkouts.empty()) git_stale_at_ = kNever;
  for (const Scenario* scenario : scenarios) {
    if (!scenario->git.empty() && git.snapshot == 0) {
      repository_.emplace(directory_, recorder.state().specs().back().name);
      version_ = scenario->git;
    }
    for (const auto& [pattern, hash] : scenario->file_hashes) {
      if (!files_.contains(pattern)) files_[pattern] = {hash, stamps_of(directory_, pattern)};
    }
  }
}

std::string CodeWatch::update(const std::string& pattern, Files& files) const {
  const auto before = std::exchange(files.stamps, stamps_of(directory_, pattern));
  if (before == files.stamps) return "";
  std::string hash;
  try {
    hash = SpecFolder(directory_).hash_of(pattern);
  } catch (const Error&) {
    // A file that is gone or cannot be read has changed too.
  }
  if (std::exchange(files.hash, hash) == hash) return "";
  std::vector<std::pair<std::string, uint64_t>> different;
  std::ranges::set_symmetric_difference(before, files.stamps, std::back_inserter(different));
  return different.front().first;
}

Strings CodeWatch::accept_files() {
  Strings changed;
  for (auto& [pattern, files] : files_) {
    if (std::string file = update(pattern, files); !file.empty()) changed.push_back(std::move(file));
  }
  if (git_stale_at_ != kNever) git_stale_at_ = {};
  return changed;
}

void CodeWatch::on_end(TrialId trial) {
  has_ended_since_git_ = true;
  if (has_identity() && changed_file_.empty()) exposed_.insert(trial);
}

void CodeWatch::check_files(Instant now) {
  if (!has_identity() || !changed_file_.empty() || now < files_stale_at_) return;
  for (auto& [pattern, files] : files_) {
    if (changed_file_.empty()) changed_file_ = update(pattern, files);
  }
  if (changed_file_.empty() && repository_ &&
      repository_->working_tree(Repository::NewFiles::left_out).text() != version_) {
    changed_file_ = kWholeTree;
  }
  files_stale_at_ = now + interval_after(os::now() - now);
  if (changed_file_.empty()) return exposed_.clear();
  for (const Trial* trial : recorder_.state().running()) exposed_.insert(trial->def.id);
  // The attempts that have ended in this step of the coordinator have yet to reach on_end.
  for (const Event& event : recorder_.unwritten()) {
    if (const auto* ended = std::get_if<Ended>(&event)) exposed_.insert(ended->trial);
  }
}

void CodeWatch::record_git(GitQuery& query) {
  has_ended_since_git_ = false;
  if (const auto state = query.answer(); state && *state != recorder_.state().git_states().back()) {
    query.save_diff(layout_);
    if (state->git_dirty == true && diffs_left_ > 0) {
      diffs_left_ = state->git_diff.empty() ? 0 : diffs_left_ - 1;
    }
    recorder_.record(GitChanged{*state, os::time_of_day()});
  }
}

void CodeWatch::check_at_end() {
  files_stale_at_ = {};
  if (!exposed_.empty()) check_files(os::now());
  if (has_ended_since_git_ && os::now() >= git_stale_at_) {
    record_git(git_.emplace(directory_, diffs_left_ > 0));
  }
  git_.reset();
}

bool CodeWatch::check_git(Instant now) {
  if (now < git_stale_at_) return true;
  if (!git_) {
    git_.emplace(directory_, diffs_left_ > 0);
    git_asked_at_ = now;
  }
  if (!git_->is_done()) return false;
  record_git(*git_);
  git_.reset();
  git_stale_at_ = now + std::max(kMinGitInterval, interval_after(now - git_asked_at_));
  return true;
}

bool CodeWatch::check(Instant now) {
  check_files(now);
  return changed_file_.empty() && check_git(now);
}

}  // namespace onward
