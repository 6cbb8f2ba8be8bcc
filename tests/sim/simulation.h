#pragma once

#include <list>

#include "fake_slurm.h"
#include "invariant.h"
#include "plan_checker.h"
#include "simulated_worker.h"
#include "user.h"

namespace onward::sim {

// Runs one experiment on one thread. The seed chooses the spec, the faults, what the user does, and the order
// in which the processes take turns. The faults then stop, and the run must finish with the right results.
class Simulation {
 public:
  // `coverage` must outlive the object.
  Simulation(uint64_t seed, bool prints_trace, Coverage& coverage);
  ~Simulation();

  // Throws a Violation, or returns a digest of the trace. Call it once.
  uint64_t run();

 private:
  class SimulatedCoordinator;

  // When a process runs.
  struct Turns {
    Instant last{};
    Instant frozen_until{};
    bool is_in_turn = false;  // Others can run meanwhile, if it freezes in a write.
  };

  struct WorkerEntry {
    std::unique_ptr<SimulatedWorker> process;
    Turns turns;
    const SimulatedCoordinator* parent = nullptr;  // of a local worker, while that lives
    std::optional<size_t> job;                     // of a pilot
    bool is_cut_off = false;                       // Slurm has given up on its node.
    bool must_leave = false;                       // Another worker of its job has exited.
  };

  // simulation.cpp has these.
  void tick();
  bool gets_turn(const Turns& turns);
  void let_user_act();
  void start_coordinator();
  // Returns false if the process has ended.
  bool step_coordinator(SimulatedCoordinator& process);
  void end_coordinator(const SimulatedCoordinator& process);
  WorkerEntry& start_worker(const std::string& name, int host);
  void step_worker(const std::string& name);
  void end_worker(const std::string& name, const char* job_state);
  void step_slurm();
  // Returns the names of the living workers of a job.
  Strings workers_of(size_t job) const;
  void start_pilot(size_t id, const std::string& name);
  // Does what the main process of a shared job does.
  void start_slots(size_t id);
  void check_journal();

  // faults.cpp has these.
  // Returns whether the fault happens now, and then counts it. Each seed has only some kinds of fault.
  bool injects(const char* fault, size_t odds);
  void inject_lasting_faults();
  void inject_faults();
  // Returns whether the writer is to crash.
  bool inject_write_fault(bool may_freeze);
  void lose_power();
  void stop_faults();

  uint64_t seed_;
  Context context_;
  Coverage& coverage_;
  Disk disk_{context_};
  FakeSlurm slurm_{context_};
  User user_{seed_, context_, coverage_};
  PlanChecker plans_;
  LaunchChecker launches_;
  RunLayout layout_{"/runs/r"};
  std::list<SimulatedCoordinator> coordinators_;
  std::map<std::string, WorkerEntry> workers_;
  std::set<std::string> started_pilots_;
  uint64_t starts_ = 0;
  uint64_t durable_sequence_ = 0;  // The number of the last event that an owner of the run has synced.
  bool has_faults_ = true;
  bool is_frozen_in_write_ = false;
  bool is_done_ = false;  // A coordinator has ended with no work left.
};

}  // namespace onward::sim
