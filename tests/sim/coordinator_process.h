#pragma once

#include "backend/both.h"
#include "backend/slurm/slurm_backend.h"
#include "run/coordinator.h"
#include "scheduler/selected_jobs.h"
#include "world.h"

namespace onward::sim {

// What `onward run` puts together, on the simulated machine. It is its own local back end.
struct World::SimulatedCoordinator final : Backend {
  SimulatedCoordinator(World& in, int on_host)
      : host(on_host),
        world(in),
        disk(in.disk_, on_host),
        run(disk, in.layout_.root()),
        jobs(in.selection_, begin()),
        journal(disk, run.layout(), run.journal_end(), {.pid = static_cast<int>(++in.starts_)}),
        slurm_client(in.slurm_, in.starts_),
        slurm(run, slurm_client, [](const std::string&) {}),
        scheduler(run.recorder(), jobs, policy(), journal.epoch()),
        coordinator(run, journal, backends, scheduler, [this](const Event& event) { hear(event); }) {}

  EventRecorder& begin() {
    world.auditor_.check_remembered(run.state());
    run.collect(
        [this](const WorkerState& worker) { return worker.added.pilot ? WorkerHealth() : probe(worker); },
        world.chance_.now);
    if (run.state().specs().empty()) run.recorder().record(SpecRecorded{world.spec_.source});
    run.recorder().record(RunStarted{});
    return run.recorder();
  }

  SchedulerConfig policy() const {
    const std::optional<FleetLimits> fleet({slurm_client.terms(), world.parallel_});
    return {.parallel = world.parallel_,
            .capacity = world.selection_.capacity,
            .fleet = world.is_on_slurm_ ? fleet : std::nullopt,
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

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& /*request*/) override {
    world.workers_[name] = {.process = std::make_unique<WorkerProcess>(world.disk_, host, world.layout_, name,
                                                                       world.chance_, world.auditor_),
                            .parent = this,
                            .last_step = world.chance_.now};
    return {{{.pid_namespace = static_cast<uint64_t>(host), .pid = 1}}, name};
  }
  WorkerHealth probe(const WorkerState& worker) override {
    if (worker.added.process.pid_namespace != static_cast<uint64_t>(host)) return {Liveness::unknown};
    return {world.workers_.contains(worker.added.worker) ? Liveness::alive : Liveness::dead};
  }
  void notify(const WorkerAdded& /*worker*/) override {}
  void clean_up_after(const WorkerAdded& /*worker*/) override {}

  const int host;
  Instant frozen_until{};
  Instant last_step = kNever;
  bool is_stepping = false;
  World& world;
  Mount disk;
  RunFolder run;
  SelectedJobs jobs;
  JournalWriter journal;
  FakeSlurm::Client slurm_client;
  SlurmBackend slurm;
  BothBackends backends{*this, slurm};
  Scheduler scheduler;
  Coordinator coordinator;
};

}  // namespace onward::sim
