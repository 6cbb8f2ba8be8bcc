#pragma once

#include "backend/backend_set.h"
#include "run/coordinator.h"
#include "scheduler/selected_jobs.h"
#include "simulation.h"

namespace onward::sim {

// Stands in for the process of `onward run`. It puts the real plan, journal, scheduler and coordinator
// together as RunCommand and RunSession do, but on the simulation's disk and back ends.
class Simulation::SimulatedCoordinator {
 public:
  // Starts or resumes the run with the user's present spec and flags. It throws if that fails.
  SimulatedCoordinator(Simulation& simulation, int host);

  // Runs for one turn, and returns false once the process has exited. It throws if the process fails.
  bool step();
  // Records a new commit, as CodeWatch does.
  void change_code();

  uint32_t epoch() const { return journal_.epoch(); }
  const State& state() const { return run_.state(); }

  Turns turns;
  bool is_replaced = false;  // whether a later coordinator has started, even one that has since ended

 private:
  class LocalBackend;
  class Config;

  RunInputs inputs();
  void check_cache();
  SelectionCounts apply_plan();
  BackendSet open_backends();
  SchedulerConfig scheduler_config();
  WorkerHealth probe_local(const WorkerState& worker) const;
  void on_event(const Event& event);

  Simulation& sim_;
  Context& context_ = sim_.context_;
  int host_;
  uint64_t pid_ = ++sim_.starts_;
  Mount disk_{sim_.disk_, host_};
  RunPlan plan_{inputs()};
  RunFolder run_{disk_, plan_.run_folder};
  uint64_t sequence_ = run_.journal_end().sequence;  // The number of the last event in the journal.
  SelectionCounts counts_ = apply_plan();
  SelectedJobs jobs_{plan_.selection, run_.recorder()};
  JournalWriter journal_{disk_, run_.layout(), run_.journal_end(), {.pid = static_cast<int>(pid_)}};
  BackendSet backends_ = open_backends();
  std::unique_ptr<Placer> placer_ = plan_.backend->make_placer(run_.state());
  Scheduler scheduler_{run_.recorder(), jobs_, *placer_, scheduler_config(), journal_.epoch()};
  Coordinator coordinator_{run_, journal_, backends_, scheduler_,
                           [this](const Event& event) { on_event(event); }};
};

}  // namespace onward::sim
