#pragma once

#include "backend/slurm/batch_script.h"
#include "os/processes.h"
#include "slurm/commands.h"

namespace onward {

// Runs Slurm's commands for SlurmBackend. It is an interface so that the simulation can stand in for Slurm.
// It runs one command at a time, and never waits for it. Only the coordinator's thread may call it.
class SlurmClient {
 public:
  virtual ~SlurmClient() = default;

  // These three start sbatch, squeue and scancel. The last command must have ended.
  virtual void submit(const WorkerAdded& worker, const Strings& excluded_nodes) = 0;
  virtual void list(const std::set<uint32_t>& users) = 0;
  virtual void cancel(const Strings& jobs) = 0;
  // Returns the result of the last command, or null while it runs.
  virtual const os::AsyncSubprocess::Result* answer() = 0;

  // Returns Pilot::terms and Pilot::user for the jobs that it submits.
  virtual uint64_t terms() const = 0;
  virtual uint32_t user() const = 0;
  // Returns a number that differs between any two coordinators, which makes job names unique.
  virtual uint64_t salt() const = 0;
};

// The SlurmClient that runs the real commands, as found on PATH.
class SlurmCommandLine final : public SlurmClient {
 public:
  // The script must outlive it. With none, it can only list and cancel jobs.
  explicit SlurmCommandLine(const BatchScript* script) : script_(script) {}

  void submit(const WorkerAdded& worker, const Strings& excluded_nodes) override;
  void list(const std::set<uint32_t>& users) override {
    subprocess_ = start_slurm_command(listing_command(users));
  }
  void cancel(const Strings& jobs) override;
  const os::AsyncSubprocess::Result* answer() override { return subprocess_->result(); }
  uint64_t terms() const override { return script_->terms(); }
  uint32_t user() const override { return os::own_user(); }
  uint64_t salt() const override;

 private:
  const BatchScript* script_;
  std::unique_ptr<os::AsyncSubprocess> subprocess_;
};

}  // namespace onward
