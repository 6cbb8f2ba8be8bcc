#pragma once

#include "backend/slurm/batch_script.h"
#include "os/processes.h"
#include "slurm/commands.h"

namespace onward {

// The seam between SlurmBackend and Slurm. It runs one command at a time, and never waits for it.
class SlurmClient {
 public:
  virtual ~SlurmClient() = default;

  virtual void submit(const WorkerAdded& worker, const Strings& excluded_nodes) = 0;
  virtual void list(const std::set<uint32_t>& users) = 0;
  virtual void cancel(const Strings& jobs) = 0;
  // The last command's, once it has ended.
  virtual const os::AsyncSubprocess::Result* answer() = 0;

  virtual uint64_t terms() const = 0;
  virtual uint32_t user() const = 0;
  // It differs between any two coordinators.
  virtual uint64_t salt() const = 0;
};

class SlurmCommandLine final : public SlurmClient {
 public:
  // With no `script` it cannot submit.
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
