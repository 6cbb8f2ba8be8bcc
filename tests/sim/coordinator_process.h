#pragma once

#include "backend/backend_set.h"
#include "backend/local/host_placer.h"
#include "backend/pilots/pilot_placer.h"
#include "backend/slurm/slurm_backend.h"
#include "run/coordinator.h"
#include "scheduler/selected_jobs.h"
#include "world.h"

namespace onward::sim {

// What `onward run` puts together, on the simulated machine.
struct World::SimulatedCoordinator {
  SimulatedCoordinator(World& in, int on_host)
      : host(on_host),
        world(in),
        disk(in.disk_, on_host),
        run(disk, in.layout_.root()),
        jobs(in.selection_, begin()),
        journal(disk, run.layout(), run.journal_end(), {.pid = static_cast<int>(++in.starts_)}),
        scheduler(run.recorder(), jobs, *placer, policy(), journal.epoch()),
        coordinator(run, journal, backends, scheduler, [this](const Event& event) { hear(event); }) {}

  EventRecorder& begin() {
    world.auditor_.check_remembered(run.state());
    run.collect(
        [this](const WorkerState& worker) {
          return worker.added.pilot ? WorkerHealth() : LocalBackend(*this).probe(worker);
        },
        world.chance_.now);
    if (run.state().specs().empty()) run.recorder().record(SpecRecorded{world.spec_.source});
    run.recorder().record(RunStarted{});
    return run.recorder();
  }

  SchedulerConfig policy() const {
    return {.parallel = world.parallel_,
            .capacity = world.selection_.capacity,
            .launch_specs = jobs.launch_specs("/"),
            .spec = &world.spec_,
            .find_best_checkpoints = [this](const Trial& trial) { return find_best(trial); },
            .may_launch = [this] { return !world.chance_.one_in(8); }};
  }

  // A trial's oldest checkpoint is its best, and the search for it is sometimes put off.
  std::optional<Strings> find_best(const Trial& trial) const {
    if (trial.is_assigned() && world.chance_.one_in(3)) return std::nullopt;
    return world.spec_.scenarios.front().keep_best > 0 ? Strings{trial.checkpoints.front()->path} : Strings();
  }

  void hear(const Event& event) const {
    if (const auto* ended = std::get_if<Ended>(&event)) {
      world.chance_.tell("coordinator {}: {}.{} is {} {}", journal.epoch(), to_string(ended->trial),
                         ended->attempt, name_of(ended->status), ended->result.evidence);
    }
    if (const auto* gone = std::get_if<WorkerGone>(&event)) {
      world.chance_.tell("coordinator {}: {} is gone {}", journal.epoch(), gone->worker, gone->ending.words);
    }
  }

  struct LocalBackend final : Backend {
    explicit LocalBackend(SimulatedCoordinator& of) : parent(of) {}

    WorkerAdded add_worker(const std::string& name, const WorkerRequest& /*request*/) override {
      world.workers_[name] = {.process = std::make_unique<WorkerProcess>(world.disk_, host, world.layout_,
                                                                         name, world.chance_, world.auditor_),
                              .parent = &parent,
                              .last_step = world.chance_.now};
      return {{{.pid_namespace = static_cast<uint64_t>(host), .pid = 1}}, name};
    }
    WorkerHealth probe(const WorkerState& worker) override {
      if (worker.added.process.pid_namespace != static_cast<uint64_t>(host)) return {Liveness::unknown};
      return {world.workers_.contains(worker.added.worker) ? Liveness::alive : Liveness::dead};
    }
    void clean_up_after(const WorkerAdded& /*worker*/) override {}

    SimulatedCoordinator& parent;
    World& world = parent.world;
    int host = parent.host;
  };

  BackendSet open_backends() {
    BackendSet set(std::string(world.is_on_slurm_ ? kSlurmBackend : kLocalBackend));
    set.add(kLocalBackend, std::make_unique<LocalBackend>(*this));
    set.add(kSlurmBackend, std::make_unique<SlurmBackend>(
                               run, std::make_unique<FakeSlurm::Client>(world.slurm_, world.starts_),
                               [](const std::string&) {}));
    return set;
  }

  std::unique_ptr<Placer> make_placer() const {
    if (!world.is_on_slurm_) return std::make_unique<HostPlacer>(run.state(), Capacity(), world.parallel_);
    return std::make_unique<PilotPlacer>(run.state(), PilotSettings{std::string(kSlurmBackend), "Slurm job",
                                                                    1, world.parallel_, world.parallel_});
  }

  const int host;
  Instant frozen_until{};
  Instant last_step = kNever;
  bool is_stepping = false;
  World& world;
  Mount disk;
  RunFolder run;
  SelectedJobs jobs;
  JournalWriter journal;
  BackendSet backends = open_backends();
  std::unique_ptr<Placer> placer = make_placer();
  Scheduler scheduler;
  Coordinator coordinator;
};

}  // namespace onward::sim
