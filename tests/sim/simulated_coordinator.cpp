#include "simulated_coordinator.h"

#include "backend/kubernetes/kubernetes_backend.h"
#include "backend/local/host_placer.h"
#include "backend/pilots/pilot_placer.h"
#include "backend/slurm/slurm_backend.h"
#include "fake_kubectl.h"
#include "run/scheduler_config.h"
#include "store/state_codec.h"

namespace onward::sim {

// Starts simulated workers on the coordinator's host.
class Simulation::SimulatedCoordinator::LocalBackend final : public Backend {
 public:
  explicit LocalBackend(SimulatedCoordinator& owner) : owner_(owner) {}

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& /*request*/) override {
    owner_.sim_.start_worker(name, owner_.host_).parent = &owner_;
    return {{{.pid_namespace = static_cast<uint64_t>(owner_.host_), .pid = 1}}, name};
  }
  WorkerHealth probe(const WorkerState& worker) override { return owner_.probe_local(worker); }
  void clean_up_after(const WorkerAdded& /*worker*/) override {}

 private:
  SimulatedCoordinator& owner_;
};

// Configures the back end that the spec names, with its real placer.
class Simulation::SimulatedCoordinator::Config final : public BackendConfig {
 public:
  Config(SimulatedCoordinator& owner, const Spec& spec) : owner_(owner), name_(spec.backend) {
    parallel = spec.parallel.value_or(1);
    inventory.capacity = {.cpus = {0, 1, 2}, .cpu_limit = 3, .is_cluster = name_ != kLocalBackend};
    if (name_ == kSlurmBackend) slots_ = read_slurm_settings(spec.backend_settings).slots;
  }

  static std::unique_ptr<Backend> make(SimulatedCoordinator& owner, std::string_view name) {
    if (name == kLocalBackend) return std::make_unique<LocalBackend>(owner);
    if (name == kubernetes::kBackendName) {
      const auto open = [&owner](const kubernetes::Scope&) {
        return std::make_unique<FakeKubectl>(owner.sim_.slurm_, owner.context_,
                                             [&owner] { return owner.is_replaced; });
      };
      // Its pilots have other terms than Slurm's.
      return std::make_unique<kubernetes::KubernetesBackend>(
          owner.run_, kubernetes::KubernetesBackend::Options{.terms = FakeSlurm::kTerms + 1,
                                                             .salt = static_cast<uint64_t>(owner.pid_),
                                                             .open_kubectl = open,
                                                             .print = [](const std::string&) {}});
    }
    return std::make_unique<SlurmBackend>(owner.run_,
                                          std::make_unique<FakeSlurm::Client>(owner.sim_.slurm_, owner.pid_),
                                          [](const std::string&) {});
  }
  std::unique_ptr<Backend> make_backend(const RunFolder& /*run*/, PrintJobMessage /*print*/) const override {
    return make(owner_, name_);
  }
  std::unique_ptr<Placer> make_placer(const State& state) const override {
    if (!inventory.capacity.is_cluster) {
      return std::make_unique<HostPlacer>(state, inventory.capacity, parallel);
    }
    const bool are_pods = name_ == kubernetes::kBackendName;
    return std::make_unique<PilotPlacer>(
        state, PilotSettings{name_, "job", FakeSlurm::kTerms + (are_pods ? 1 : 0), parallel, parallel, slots_,
                             are_pods});
  }

 private:
  SimulatedCoordinator& owner_;
  std::string name_;
  Slots slots_;
};

Simulation::SimulatedCoordinator::SimulatedCoordinator(Simulation& simulation, int host)
    : sim_(simulation), host_(host) {
  coordinator_.commit_now();
}

RunInputs Simulation::SimulatedCoordinator::inputs() {
  return {.spec = load_spec(sim_.user_.spec()),
          .request = sim_.user_.request(),
          .directory = "/",
          .run_folder = sim_.layout_.root(),
          .configure_backend = [this](const BackendRequest& request) {
            return std::make_unique<Config>(*this, request.spec);
          }};
}

// Checks that a state that began in the cache is the one that the journal alone gives.
void Simulation::SimulatedCoordinator::check_cache() {
  if (run_.cached_records() == 0) return;
  State replayed;
  uint64_t left = sequence_;
  JournalReader(disk_, run_.layout()).catch_up([&](const Event& event) {
    if (left > 0) replayed.apply(event);
    left -= left > 0 ? 1 : 0;
  });
  const auto bytes_of = [](const State& any) {
    std::string bytes;
    encode_state({}, any, [&](std::string_view piece) { bytes += piece; });
    return bytes;
  };
  check(bytes_of(state()) == bytes_of(replayed), "the state cache differs from the journal");
  ++sim_.coverage_.resumes_from_cache;
}

SelectionCounts Simulation::SimulatedCoordinator::apply_plan() {
  check(sequence_ >= sim_.durable_sequence_, "event {} was synced, and is forgotten", sequence_ + 1);
  check_cache();
  run_.collect(
      [this](const WorkerState& worker) { return worker.added.pilot ? WorkerHealth() : probe_local(worker); },
      context_.now);
  sim_.plans_.apply_and_check(plan_, sim_.user_.request(), run_, Timestamp(std::chrono::seconds(pid_)));
  return estimate_selection(plan_.selection, run_.state());
}

BackendSet Simulation::SimulatedCoordinator::open_backends() {
  BackendSet backends(plan_.spec.backend);
  for (const std::string_view name : {kLocalBackend, kSlurmBackend, kubernetes::kBackendName}) {
    backends.add(
        name, name == plan_.spec.backend ? plan_.backend->make_backend(run_, {}) : Config::make(*this, name));
  }
  return backends;
}

// RunSession puts off the search for the best checkpoints, and launches, by the real clock. Here chance does.
SchedulerConfig Simulation::SimulatedCoordinator::scheduler_config() {
  SchedulerConfig config = scheduler_config_for(plan_, run_, counts_, jobs_);
  config.find_best_checkpoints = [this, find_best = config.find_best_checkpoints](const Trial& trial) {
    return trial.is_assigned() && context_.one_in(3) ? std::nullopt : find_best(trial);
  };
  config.may_launch = [this] { return !context_.one_in(8); };
  return config;
}

WorkerHealth Simulation::SimulatedCoordinator::probe_local(const WorkerState& worker) const {
  if (worker.added.process.pid_namespace != static_cast<uint64_t>(host_)) return {Liveness::unknown};
  return {sim_.workers_.contains(worker.added.worker) ? Liveness::alive : Liveness::dead};
}

void Simulation::SimulatedCoordinator::on_event(const Event& event) {
  ++sequence_;
  std::string line;
  json::Writer out(line);
  encode(out.begin_object(), event);
  context_.trace("coordinator {}: {}}}", epoch(), line);
}

void Simulation::SimulatedCoordinator::change_code() {
  run_.recorder().record(GitChanged{{std::to_string(state().git_states().size())}});
  scheduler_.withdraw_queued();
}

bool Simulation::SimulatedCoordinator::step() {
  coordinator_.step(context_.now);
  const bool is_finished = coordinator_.is_finished(context_.now);
  if (context_.one_in(is_finished ? 2 : 10)) coordinator_.save_cache();
  // A user who is told of jobs that may be left runs Onward again.
  const bool has_left_jobs = is_finished && backends_.close();
  if (is_finished) coordinator_.close({}, ExitCode::ok);
  if (last_epoch_among(disk_.list(run_.layout().journal_dir()), run_.layout()) == epoch()) {
    // The last event, RunEnded, is not synced.
    if (is_finished || journal_.is_synced()) sim_.durable_sequence_ = sequence_ - (is_finished ? 1 : 0);
    if (is_finished && !has_left_jobs && !scheduler_.has_work_left() && scheduler_.left_pending() == 0) {
      sim_.is_done_ = true;
    }
  }
  return !is_finished;
}

}  // namespace onward::sim
