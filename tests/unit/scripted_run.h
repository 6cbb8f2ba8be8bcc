#pragma once

#include <map>

#include "backend/local/host_placer.h"
#include "base/overloaded.h"
#include "memory_disk.h"
#include "run/scheduler_config.h"
#include "store/report_events.h"

namespace onward {

// Returns a machine with 8 CPUs and this many GPUs.
inline Capacity machine_with_gpus(int gpus) {
  Capacity capacity{.cpus = {0, 1, 2, 3, 4, 5, 6, 7}, .cpu_limit = 8};
  for (int i = 0; i < gpus; ++i) {
    capacity.gpus.push_back({std::to_string(i), fmt::format("GPU-{}", i), "A", kMiB});
  }
  return capacity;
}

// The real planner and the real scheduler, with no process, no worker and no journal. The test plays the
// workers: it takes the attempts that the scheduler orders, and says what each reports.
class ScriptedRun {
 public:
  // An attempt that has been ordered and has not ended.
  struct Running {
    uint32_t worker = 0;
    RunOrder order;
    LaunchSpec launch_spec;
    Timestamp started_at;
    double loss = 1;  // The last score that it has reported.
    bool is_cancelled = false;
    uint32_t saves = 0;

    Value param(std::string_view name) const { return *find_field(unpack_params(order.trial.params), name); }
  };

  explicit ScriptedRun(Capacity capacity = machine_with_gpus(0)) : capacity_(std::move(capacity)) {}

  // Starts or resumes the run, as `onward run` does. The attempts of an earlier start carry on.
  void start(const std::string& spec_text, RunRequest request = {}) {
    scheduler_.reset();
    jobs_.reset();
    run_.recorder().mark_written();
    const auto keep = [this](std::string_view message) { messages.emplace_back(message); };
    plan_ = std::make_unique<RunPlan>(RunInputs{.spec = load_spec({.name = "spec.yaml", .text = spec_text}),
                                                .request = std::move(request),
                                                .run_folder = "/run",
                                                .configure_backend =
                                                    [&](const BackendRequest& asked) {
                                                      return std::make_unique<Host>(asked.spec, capacity_,
                                                                                    neighbours);
                                                    },
                                                .git_state = [this] { return git; },
                                                .print_note = keep,
                                                .print_warning = keep});
    plan_->apply_to(run_, {});
    jobs_ = std::make_unique<SelectedJobs>(plan_->selection, run_.recorder());
    SchedulerConfig config =
        scheduler_config_for(*plan_, run_, estimate_selection(plan_->selection, state()), *jobs_);
    config.fail_fast = fail_fast;
    placer_ = plan_->backend->make_placer(state());
    scheduler_.emplace(run_.recorder(), *jobs_, *placer_, std::move(config), ++epoch_);
    schedule();
  }

  // Lets the scheduler start all that it can.
  void schedule() {
    for (bool has_changed = true; has_changed || scheduler_->is_reading_ahead();) {
      for ([[maybe_unused]] const WorkerRequest& request : scheduler_->worker_requests(now)) {
        const WorkerAdded added{{}, fmt::format("w{}", state().workers().size())};
        run_.recorder().record(added);
        scheduler_->on_event(added, now);
      }
      for (const AddressedOrder& order : scheduler_->next(now)) obey(order);
      has_changed = !run_.recorder().unwritten().empty();
      run_.recorder().mark_written();
    }
  }

  void mark(Running& attempt, StepScore score) {
    attempt.loss = score.value;
    report(attempt.worker, MarkReport{attempt.order.ticket, score});
  }

  void save(Running& attempt, int64_t step) {
    const Checkpoint checkpoint{fmt::format("{}/{}", attempt.order.ticket, step), step};
    report(attempt.worker, SavedReport{attempt.order.ticket, ++attempt.saves, checkpoint});
  }

  // Ends an attempt. Each takes long enough that the scheduler queues nothing behind another.
  void end(const Running& attempt, AttemptResult result = {.exit_code = 0}) {
    time_of_day_ += std::chrono::seconds(10);
    result.started_at = attempt.started_at;
    result.wall = time_of_day_ - attempt.started_at;
    time_of_day_ += std::chrono::seconds(1);
    const std::string metrics = fmt::format("{{\"loss\": {}}}\n", attempt.loss);
    disk_.overwrite(run_.files_of(state().find(attempt.order.trial.id)->attempts.back()).metrics_file(),
                    metrics);
    result.metrics_bytes = metrics.size();
    const uint32_t worker = attempt.worker;
    const Ticket ticket = attempt.order.ticket;
    running.erase(ticket);
    report(worker, EndedReport{ticket, std::move(result)});
    schedule();
  }

  // Ends every attempt in turn with the result that `outcome` gives, until nothing more starts. Returns the
  // values that `param` had, in the order in which the attempts ended.
  std::string finish(std::string_view param,
                     const std::function<AttemptResult(const Running&)>& outcome = {}) {
    Strings values;
    while (!running.empty()) {
      values.emplace_back(oldest().param(param).spelling());
      end(oldest(), outcome ? outcome(oldest()) : AttemptResult{.exit_code = 0});
    }
    return join(values, " ");
  }

  Running& oldest() { return running.begin()->second; }
  size_t count(Status status) const { return std::ranges::count(state().trials(), status, &Trial::status); }
  const State& state() const { return run_.state(); }
  EventRecorder& recorder() { return run_.recorder(); }
  const RunPlan& plan() const { return *plan_; }
  Scheduler& scheduler() { return *scheduler_; }

  std::map<Ticket, Running> running;
  Strings messages;  // The planner's notes and warnings.
  using MakeNeighbours = std::function<HostPlacer::Neighbours(const State&)>;
  MakeNeighbours neighbours = [](const State&) { return HostPlacer::Neighbours(); };
  GitState git;
  bool fail_fast = false;
  Instant now{};

 private:
  struct Host final : BackendConfig {
    Host(const Spec& spec, const Capacity& capacity, MakeNeighbours make) : neighbours(std::move(make)) {
      inventory.capacity = capacity;
      parallel = spec.parallel.value_or(1);
    }
    std::unique_ptr<Placer> make_placer(const State& state) const override {
      return std::make_unique<HostPlacer>(state, inventory.capacity, parallel, neighbours(state));
    }
    std::unique_ptr<Backend> make_backend(const RunFolder& /*run*/,
                                          PrintJobMessage /*print*/) const override {
      return nullptr;
    }

    MakeNeighbours neighbours;
  };

  void obey(const AddressedOrder& sent) {
    std::visit(
        Overloaded{
            [&](const LaunchSpecOrder& order) { launch_specs_[order.launch_spec_id] = order.launch_spec; },
            [&](const RunOrder& order) {
              running[order.ticket] = {sent.worker, order, launch_specs_.at(order.launch_spec_id),
                                       time_of_day_};
              report(sent.worker, StartedReport{order.ticket, time_of_day_});
            },
            [&](const CancelOrder& order) { running.at(order.ticket).is_cancelled = true; },
            [](const auto&) {},
        },
        sent.order);
  }

  void report(uint32_t worker, const Report& message) {
    const std::vector<Event>& events = run_.recorder().unwritten();
    const auto known = static_cast<ptrdiff_t>(events.size());
    observe_reports(run_.recorder(), worker, {&message, 1});
    for (const Event& event : std::vector(events.begin() + known, events.end())) {
      scheduler_->on_event(event, now);
    }
  }

  Capacity capacity_;
  MemoryDisk disk_;
  RunFolder run_{disk_, "/run"};
  uint32_t epoch_ = 0;
  Timestamp time_of_day_{};
  std::map<uint32_t, LaunchSpec> launch_specs_;
  std::unique_ptr<RunPlan> plan_;
  std::unique_ptr<SelectedJobs> jobs_;
  std::unique_ptr<Placer> placer_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace onward
