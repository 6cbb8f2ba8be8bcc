#include "backend/local/sharing_folder.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "backend/local/claims_codec.h"
#include "base/hash.h"
#include "base/unicode.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/kernel_files.h"
#include "os/processes.h"
#include "os/public_files.h"
#include "os/random.h"
#include "slurm/allocation.h"
#include "worker/marker.h"
#include "worker/reservation_lock.h"

namespace onward {
namespace {

constexpr Duration kEntryHeartbeat = std::chrono::seconds(1);
constexpr Duration kSuspendedAfter = std::chrono::seconds(5);
constexpr size_t kMaxEntryBytes = 4 * kMiB;
constexpr size_t kTokenLength = 16;  // Of an id and of a lock's name. The name of an entry's draft is longer.

std::string short_token() { return os::random_token().substr(0, kTokenLength); }

// The boot id keeps hosts apart, should the folder be one that several of them mount.
const std::string& entry_prefix() {
  static const std::string prefix = fmt::format("onward-{}-", os::this_process().boot.substr(0, 8));
  return prefix;
}

// Returns a text that is equal for processes in the same cgroups. Those of two containers may have the same
// paths, so it includes the pid namespace.
const std::string& own_cgroups_key() {
  static const std::string key =
      to_hex(hash_bytes(os::read_kernel_file("/proc/self/cgroup"), os::this_process().pid_namespace));
  return key;
}

std::string entry_path(const std::string& folder, const std::string& id) {
  return fmt::format("{}/{}{}", folder, entry_prefix(), id);
}

// Returns the paths of each run's files, by the run's id.
std::map<std::string, Strings> entry_files(const std::string& folder) {
  std::map<std::string, Strings> files;
  for (const std::string& name : os::list_kernel_folder(folder)) {
    if (!name.starts_with(entry_prefix())) continue;
    const std::string id = name.substr(entry_prefix().size(), name.find('.') - entry_prefix().size());
    files[id].push_back(fmt::format("{}/{}", folder, name));
  }
  return files;
}

bool is_lock_held(const std::string& entry, const std::string& name, uint32_t owner) {
  const auto lock = from_hex(name) ? os::read_public_file(entry + "." + name, 0) : std::nullopt;
  return lock && lock->is_locked && lock->owner == owner;
}

// A lookup may ask a directory server.
const std::string& cached_user_name(uint32_t user) {
  static std::map<uint32_t, std::string> names;
  if (!names.contains(user)) names[user] = os::user_name(user);
  return names[user];
}

std::optional<LiveRun> read_entry(const std::string& folder, const std::string& id) {
  const std::string path = entry_path(folder, id);
  const auto file = os::read_public_file(path, kMaxEntryBytes);
  const Fields fields = file ? unpack_params(file->text) : Fields();
  if (!file || fields.empty()) return std::nullopt;
  LiveRun run{decode_claims(fields),
              untrusted_text(fields, "run"),
              "",
              static_cast<int>(untrusted_number(fields, "pid", std::numeric_limits<int>::max())),
              is_lock_held(path, untrusted_text(fields, "lock"), file->owner),
              untrusted_text(fields, "cgroups") == own_cgroups_key()};
  run.priority.id = id;
  run.scope = untrusted_text(fields, "scope");
  if (!run.has_coordinator || std::chrono::abs(os::time_of_day() - file->modified) > kSuspendedAfter) {
    run.request.reset();
    std::erase_if(run.claims,
                  [&](const Claim& claim) { return !is_lock_held(path, claim.lock, file->owner); });
    run.is_suspended = run.has_coordinator && !run.claims.empty();
  }
  if (!run.has_coordinator && run.claims.empty()) return std::nullopt;
  run.user = cached_user_name(file->owner);
  return run;
}

// Returns whether the entry is this user's, and has no lock that is held. One that has no lock at all is
// still being made, unless it is old.
bool has_ended(const std::string& entry, const Strings& paths) {
  bool is_own = false;
  bool had_lock = false;
  bool is_old = true;
  for (const std::string& path : paths) {
    const auto file = os::read_public_file(path, 0);
    if (!file || file->owner != os::own_user()) continue;
    if (file->is_locked) return false;
    is_own = true;
    had_lock =
        had_lock || (path != entry && file->is_complete && path.size() == entry.size() + 1 + kTokenLength);
    is_old = is_old && os::time_of_day() - file->modified > std::chrono::minutes(1);
  }
  return is_own && (had_lock || is_old);
}

// Removes the files of this user's runs that have ended, which a killed run leaves behind.
void remove_ended_entries(const std::string& folder) {
  for (const auto& [id, paths] : entry_files(folder)) {
    const std::string entry = entry_path(folder, id);
    if (!has_ended(entry, paths) || read_entry(folder, id)) continue;
    for (const std::string& path : paths) {
      const auto file = os::read_public_file(path, 0);
      if (file && file->owner == os::own_user()) os::remove_public_file(path);
    }
  }
}

}  // namespace

std::optional<std::string> sharing_folder_path() {
  const std::string given = os::variable("ONWARD_SHARING").value_or("");
  if (given == "off") return std::nullopt;
  if (given.empty()) return "/dev/shm";
  if (!given.starts_with('/')) {
    throw bad_input("ONWARD_SHARING must be 'off' or the absolute path of a folder, not '{}'.", given);
  }
  return given;
}

std::vector<LiveRun> read_live_runs(const std::string& folder, const std::string& except) {
  std::vector<LiveRun> runs;
  // A listing may miss an entry that is being replaced, but not its locks, which have its id too.
  for (const auto& [id, paths] : entry_files(folder)) {
    if (auto run = id == except ? std::nullopt : read_entry(folder, id)) runs.push_back(std::move(*run));
  }
  // A worker that a new coordinator has adopted is in two entries, and counts in the new one.
  std::stable_partition(runs.begin(), runs.end(), [](const LiveRun& run) { return run.has_coordinator; });
  std::set<std::pair<std::string, std::string>> workers;
  for (LiveRun& run : runs) {
    std::erase_if(run.claims,
                  [&](const Claim& claim) { return !workers.emplace(run.user, claim.worker).second; });
  }
  std::erase_if(runs, [](const LiveRun& run) { return !run.has_coordinator && run.claims.empty(); });
  return runs;
}

std::string sharing_scope(const std::string& folder) {
  const Strings workers = enclosing_workers();
  // The worker may also be a pilot, or be outside this container.
  if (const auto marker = os::variable(std::string(kMarkerVariable).c_str()); marker && workers.empty()) {
    return "the trial of worker " + *marker;
  }
  // A trial that holds nothing has nothing to hand down.
  Strings holders;
  for (const LiveRun& run : workers.empty() ? std::vector<LiveRun>() : read_live_runs(folder)) {
    for (const Claim& claim : run.claims) holders.push_back(claim.worker);
  }
  if (const auto holder = std::ranges::find_first_of(workers, holders); holder != workers.end()) {
    return "the trial of worker " + *holder;
  }
  const auto job = SlurmAllocation::current();
  return job ? "Slurm job " + job->id : "";
}

SharingFolder::SharingFolder(std::string folder, std::string run_folder, bool reserves)
    : folder_(std::move(folder)),
      run_folder_(std::move(run_folder)),
      reserves_(reserves),
      scope_(reserves ? sharing_scope(folder_) : ""),
      id_(short_token()) {}

std::vector<LiveRun> SharingFolder::read_others() {
  std::vector<LiveRun> runs = read_live_runs(folder_, id_);
  std::erase_if(runs, [&](const LiveRun& run) { return run.scope != scope_; });
  // The steps of one job have cgroups of their own, but one limit.
  for (LiveRun& run : runs) run.shares_limits = run.shares_limits || !scope_.empty();
  return runs;
}

std::string SharingFolder::path() const { return entry_path(folder_, id_); }

void SharingFolder::open(PrintJobMessage print) {
  print_ = std::move(print);
  is_open_ = true;
  remove_ended_entries(folder_);
  // The entry comes first. A lock would give its name away, and another user could then take that.
  write("");
  lock_ = make_lock(lock_name_);
  write(text_of({}));
}

void SharingFolder::close() {
  if (!std::exchange(is_open_, false)) return;
  lock_ = os::Fd();
  remove_ended_entries(folder_);
}

void SharingFolder::remove() {
  if (!is_open_) return;
  // A worker's helper may hold its lock for a moment longer.
  for (const auto& [worker, name] : worker_locks_) os::remove_public_file(path() + "." + name);
  close();
}

os::Fd SharingFolder::lock_for(const std::string& worker) {
  return reserves_ ? make_lock(worker_locks_[worker]) : os::Fd();
}

os::Fd SharingFolder::make_lock(std::string& name) {
  name = short_token();
  try {
    return os::create_locked_file(path() + "." + name);
  } catch (const Error& error) {
    warn(error);
    return {};
  }
}

void SharingFolder::write(const std::string& text) {
  try {
    os::write_public_file(path(), text);
    written_ = text;
  } catch (const Error& error) {
    warn(error);
  }
}

// Nothing can be printed while the run is being opened, so the warning comes when a later write fails too.
void SharingFolder::warn(const Error& error) {
  if (next_heartbeat_ == Instant() || std::exchange(has_warned_, true)) return;
  print_(
      fmt::format("warning: other runs cannot see what this one holds, and may take the same: {} Set "
                  "ONWARD_SHARING to a folder that all of them can write, or to 'off'.",
                  error.what()));
}

std::string SharingFolder::text_of(RunClaims own) const {
  for (Claim& claim : own.claims) {
    if (const auto lock = worker_locks_.find(claim.worker); lock != worker_locks_.end()) {
      claim.lock = lock->second;
    }
  }
  Fields fields = encode_claims(own);
  fields.insert(fields.end(), {{"run", Value::text(valid_utf8(run_folder_))},
                               {"pid", Value::integer(os::own_pid())},
                               {"lock", Value::text(lock_name_)},
                               {"scope", Value::text(scope_)},
                               {"cgroups", Value::text(own_cgroups_key())}});
  return to_json(fields);
}

// Removes the locks of workers that have gone, and replaces the coordinator's if a cleaner has removed it.
void SharingFolder::tend_locks() {
  std::erase_if(worker_locks_, [&](const auto& entry) {
    if (is_lock_held(path(), entry.second, os::own_user())) return false;
    os::remove_public_file(path() + "." + entry.second);
    return true;
  });
  if (is_lock_held(path(), lock_name_, os::own_user())) return;
  if (lock_) os::remove_public_file(path() + "." + lock_name_);
  lock_ = make_lock(lock_name_);
}

void SharingFolder::publish(const RunClaims& own, Instant now) {
  if (!is_open_) return;
  const bool is_due = now >= next_heartbeat_;
  if (is_due) {
    next_heartbeat_ = now + kEntryHeartbeat;
    tend_locks();
  }
  if (const std::string text = text_of(own); is_due || text != written_) write(text);
}

}  // namespace onward
