#pragma once

#include <list>

#include "fake_slurm.h"
#include "worker_process.h"

namespace onward::sim {

// How often each kind of fault was injected, by its name.
using FaultCounts = std::map<std::string, uint64_t>;

// One run of one spec through the faults that a seed chooses, and then to its end with none.
class World {
 public:
  World(uint64_t seed, bool narrates, FaultCounts& retry_counts);
  ~World();

  // Throws a Violation. Returns a digest of all that happened.
  uint64_t live();

 private:
  struct SimulatedCoordinator;

  struct Member {
    std::unique_ptr<WorkerProcess> process;
    const SimulatedCoordinator* parent = nullptr;  // of a local worker, while it lives
    std::optional<size_t> job;
    Instant frozen_until{};
    Instant last_step{};
    bool is_stepping = false;
    bool is_cut_off = false;  // Slurm has given up on its node
  };

  void tick();
  void start_coordinator();
  // False if it has ended.
  bool step_coordinator(SimulatedCoordinator& process);
  void end_coordinator(const SimulatedCoordinator& process);
  void step_worker(const std::string& name);
  void end_worker(const std::string& name, const char* job_state);
  void step_slurm();
  void start_pilot(size_t id);
  void inject_fault();
  bool meddle_with_write(bool may_freeze);
  void lose_power();
  // Whether a fault that this seed has at all strikes now. It is counted.
  bool strikes(const char* fault, size_t odds);
  void check_end();

  Chance chance_;
  FaultCounts& tally_;
  uint64_t seed_;
  Disk disk_{chance_};
  FakeSlurm slurm_{chance_};
  Auditor auditor_;
  RunLayout layout_{"/runs/r"};
  const Spec& spec_;
  Selection selection_;
  bool is_on_slurm_;
  uint32_t parallel_;
  std::list<SimulatedCoordinator> coordinators_;
  std::map<std::string, Member> workers_;
  std::set<std::string> claimed_;
  uint64_t starts_ = 0;
  bool has_faults_ = true;
  bool is_frozen_in_write_ = false;
  bool is_over_ = false;
};

}  // namespace onward::sim
