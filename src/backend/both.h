#pragma once

#include "backend/backend.h"

namespace onward {

// A run that has changed its back end still has workers on the old one.
class BothBackends final : public Backend {
 public:
  BothBackends(Backend& local, Backend& slurm) : local_(local), slurm_(slurm) {}

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override {
    return (request.shape ? slurm_ : local_).add_worker(name, request);
  }
  void poll(Instant now) override { slurm_.poll(now); }
  bool is_tidying(Instant now) const override { return slurm_.is_tidying(now); }
  WorkerHealth probe(const WorkerState& worker) override { return of(worker.added).probe(worker); }
  void notify(const WorkerAdded& worker) override { of(worker).notify(worker); }
  void resume(const WorkerAdded& worker) override { of(worker).resume(worker); }
  void clean_up_after(const WorkerAdded& worker) override { of(worker).clean_up_after(worker); }

 private:
  Backend& of(const WorkerAdded& worker) { return worker.pilot ? slurm_ : local_; }

  Backend& local_;
  Backend& slurm_;
};

}  // namespace onward
