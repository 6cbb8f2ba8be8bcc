#pragma once

#include <map>
#include <memory>

#include "backend/local/host_placer.h"
#include "memory_disk.h"
#include "run/coordinator.h"
#include "scheduler/selected_jobs.h"
#include "worker/worker.h"

namespace onward {

// The real coordinator and the real worker logic, on a disk in memory, with trials that take one step each.
class Rig final : public Backend {
 public:
  static constexpr int kMaxSteps = 100'000;

  explicit Rig(const std::string& spec_text)
      : spec_(load_spec({.name = "spec.yaml", .text = spec_text})),
        selection_(Selection::everything(spec_)) {}

  // Also stands for a restart: any earlier coordinator is gone, and its workers notice.
  void start_coordinator() {
    for (auto& [name, member] : workers_) member.worker->leave();
    process_ = std::make_unique<CoordinatorParts>(*this);
  }
  void step_coordinator() { process_->coordinator.step(now_ += std::chrono::milliseconds(30)); }

  void step_workers() {
    for (auto& [name, member] : workers_) {
      member.worker->read_orders();
      if (member.is_running) {
        member.worker->end(
            {.wall = Duration(500), .exit_code = 0, .killed = member.worker->termination().reason});
      }
      const auto task = member.worker->begin({}, now_);
      member.is_running = task.has_value();
      if (task) ++launches[task->order.trial.id];
    }
    std::erase_if(workers_, [](const auto& entry) { return entry.second.worker->is_done(); });
  }

  // Returns how many attempts die with it.
  size_t kill_a_worker() {
    if (workers_.empty()) return 0;
    return workers_.extract(workers_.begin()).mapped().is_running ? 1 : 0;
  }

  void lose_power() {
    workers_.clear();
    disk.lose_power();
    start_coordinator();
  }

  bool finish() {
    for (int step = 0; step < kMaxSteps && !process_->coordinator.is_finished(now_); ++step) {
      step_coordinator();
      step_workers();
    }
    process_->coordinator.commit_now();
    return process_->scheduler.is_finished();
  }

  Scheduler& scheduler() { return process_->scheduler; }
  const State& state() const { return process_->run.state(); }

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& /*request*/) override {
    workers_[name].worker = std::make_unique<Worker>(disk, process_->run.layout(), name);
    return {{}, name};
  }
  WorkerHealth probe(const WorkerState& worker) override {
    return {workers_.contains(worker.added.worker) ? Liveness::alive : Liveness::dead};
  }
  void clean_up_after(const WorkerAdded& /*worker*/) override {}

  MemoryDisk disk;
  std::map<TrialId, int> launches;

 private:
  struct Member {
    std::unique_ptr<Worker> worker;
    bool is_running = false;
  };

  struct CoordinatorParts {
    explicit CoordinatorParts(Rig& rig)
        : run(rig.disk, "/run"),
          journal(rig.disk, run.layout(), run.journal_end(), {}),
          jobs(rig.selection_, record_start(run, rig.spec_)),
          placer(run.state(), {}, 2),
          scheduler(run.recorder(), jobs, placer, {.parallel = 2, .launch_specs = jobs.launch_specs()},
                    journal.epoch()),
          coordinator(run, journal, rig, scheduler, [](const Event&) {}) {}

    static EventRecorder& record_start(RunFolder& run, const Spec& spec) {
      run.recorder().record(SpecRecorded{spec.source});
      run.recorder().record(RunStarted{.directory = "/"});
      return run.recorder();
    }

    RunFolder run;
    JournalWriter journal;
    SelectedJobs jobs;
    HostPlacer placer;
    Scheduler scheduler;
    Coordinator coordinator;
  };

  Spec spec_;
  Selection selection_;
  Instant now_{};
  std::map<std::string, Member> workers_;
  std::unique_ptr<CoordinatorParts> process_;
};

}  // namespace onward
