#pragma once

#include <map>

#include "backend/backend_type.h"
#include "backend/local/run_claims.h"

namespace onward {

// Returns the folder through which runs share this host, or nothing if ONWARD_SHARING is `off`. Throws if
// that variable is neither `off` nor an absolute path.
std::optional<std::string> sharing_folder_path();

// Returns the runs that are live in that folder, but for the one with the id `except`.
std::vector<LiveRun> read_live_runs(const std::string& folder, const std::string& except = "");

// Returns what a run of this process has been given, such as "Slurm job 7" or "the trial of worker w1-1", or
// an empty text for the whole host. It shares that only with the runs of the same scope, and so never waits
// for a parent.
std::string sharing_scope(const std::string& folder);

// One run's entry in a folder that all users of the host may write. The entry is these files:
//
//   onward-BOOT-ID        The run's claims as JSON. Only the coordinator writes it, and replaces it whole.
//   onward-BOOT-ID.LOCK   An empty file for the coordinator and for each worker, which that process keeps
//                         locked. The kernel ends the lock with the process, however that ends.
//
// A claim counts while its worker's lock is held. It also counts while the coordinator's is held and the
// coordinator keeps writing, which covers the time that it takes to clean up after a dead worker. A request
// counts only in the second case, so a suspended run keeps nobody waiting behind it.
//
// In a sticky folder such as /dev/shm, no other user can change or remove these files. If they cannot be
// written, the run warns and goes on. Only the coordinator's thread may call it.
class SharingFolder final : public ClaimBoard {
 public:
  // It writes nothing until open() is called. `reserves` says whether the run will publish claims.
  SharingFolder(std::string folder, std::string run_folder, bool reserves);
  SharingFolder(const SharingFolder&) = delete;
  SharingFolder& operator=(const SharingFolder&) = delete;
  ~SharingFolder() override { close(); }

  void open(PrintJobMessage print);
  // Ends the entry, but for the claims of workers that are still alive.
  void close();
  // Ends all of the entry. Every worker must have gone, and have been cleaned up after.
  void remove();
  // Returns the lock that a new worker must hold. It is empty if the run reserves nothing.
  os::Fd lock_for(const std::string& worker);

  std::string own_id() const override { return id_; }
  void publish(const RunClaims& own, Instant now) override;
  std::vector<LiveRun> read_others() override;

 private:
  std::string path() const;
  // Creates a lock, and sets `name` to its name.
  os::Fd make_lock(std::string& name);
  void write(const std::string& text);
  std::string text_of(RunClaims own) const;
  void tend_locks();
  void warn(const Error& error);

  std::string folder_;
  std::string run_folder_;
  bool reserves_;
  std::string scope_;
  std::string id_;
  PrintJobMessage print_;
  bool is_open_ = false;
  bool has_warned_ = false;
  os::Fd lock_;
  std::string lock_name_;
  std::map<std::string, std::string> worker_locks_;  // The name of each worker's lock.
  std::string written_;
  Instant next_heartbeat_{};
};

}  // namespace onward
