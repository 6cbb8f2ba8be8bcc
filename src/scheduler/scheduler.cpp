#include "scheduler/scheduler.h"

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "diagnosis/outcome.h"

namespace onward {
namespace {

// Short trials are assigned this far ahead, so that the journal's syncs overlap their work.
constexpr Duration kQueuedWork = std::chrono::milliseconds(100);
constexpr size_t kMaxQueueDepth = 256;

}  // namespace

Scheduler::Scheduler(EventRecorder& recorder, JobSource& source, Placer& placer, SchedulerConfig config,
                     uint32_t epoch)
    : recorder_(recorder),
      placer_(placer),
      config_(std::move(config)),
      last_ticket_(epoch * kTicketsPerEpoch),
      queue_(recorder, source, config_.limit),
      streak_(config_.is_new_run) {
  // A pilot may serve several coordinators, each with a spec of its own.
  for (LaunchSpecOrder& order : config_.launch_specs) {
    order.launch_spec_id += epoch * kMaxScenarios;
    has_services_ = has_services_ || order.launch_spec.service;
  }
  if (config_.spec) retention_.emplace(recorder, *config_.spec, config_.find_best_checkpoints);
  policies_.count_missed_scores();
  adopt_workers();
}

// An earlier coordinator may have died between journaling a decision and sending its order. So an assignment
// that a pilot never heard of is taken back, and dismissals and cancellations are sent again.
void Scheduler::adopt_workers() {
  for (const auto& [name, index] : state().live_workers()) {
    const WorkerState& adopted = worker(index);
    if (adopted.added.pilot) {
      order_slot(adopted.added);
      orders_.push_back({index, ReleaseOrder{last_ticket_, adopted.last_ticket}});
      if (adopted.leaving && adopted.open.empty()) orders_.push_back({index, LeaveOrder{}});
    }
    if (placer_.adopts(adopted)) slots_[index];
    for (const Assignment& assignment : adopted.open) order_cancel(*state().find(assignment.trial));
  }
}

void Scheduler::order_slot(const WorkerAdded& added) {
  if (!added.has_joined() || !added.is_queued()) return;
  const auto first = state().live_workers().find(added.as_pilot().joins);
  if (first != state().live_workers().end()) orders_.push_back({first->second, SlotOrder{added.worker}});
}

void Scheduler::on_event(const Event& event, Instant now) {
  has_policy_input_ = true;
  placer_.on_event(event);
  std::visit(Overloaded{
                 [&](const Ended& ended) { on_end(ended, now); },
                 [&](const TeardownFailed& failure) {
                   if (const auto scored = config_.score(*state().find(failure.trial))) {
                     recorder_.record(*scored);
                   }
                   if (config_.fail_fast && halt_ == HaltReason::none) halt_ = HaltReason::fail_fast;
                 },
                 [&](const Marked& marked) {
                   if (policies_.judge(marked)) order_cancel(*state().find(marked.trial));
                 },
                 [&](const Saved& saved) {
                   if (retention_) retention_->on_save(saved.trial);
                 },
                 [&](const Released& released) { queue_.refresh(released.trial); },
                 [&](const WorkerAdded& added) {
                   slots_[state().live_workers().at(added.worker)];
                   order_slot(added);
                 },
                 [](const auto&) {},
             },
             event);
  if (halt_ == HaltReason::none && !placer_.blocker().empty()) halt_ = HaltReason::blocked;
}

void Scheduler::apply_policies() {
  if (!policies_.any_shares_slots() || !std::exchange(has_policy_input_, queue_.has_more_listed())) return;
  for (const auto& [scenario, policy] : policies_.all()) {
    if (!policy->shares_slots()) continue;
    const auto ids_in = [&name = scenario](const JobsInOrder& jobs) {
      std::vector<TrialId> ids;
      for (const auto& [position, job] : jobs) {
        if (job.trial.scenario == name) ids.push_back(job.trial.id);
      }
      return ids;
    };
    const PolicyDecisions decisions = policy->decide(
        {ids_in(queue_.waiting()), ids_in(queue_.in_flight()), queue_.has_more_listed(), has_free_slot()});
    for (const TrialId id : decisions.changed) queue_.refresh(id);
    for (const TrialId id : decisions.halted) order_cancel(*state().find(id));
  }
}

void Scheduler::on_end(const Ended& ended, Instant now) {
  const Trial& trial = *state().find(ended.trial);
  if (const auto scored = config_.score(trial)) recorder_.record(*scored);
  // A member of a population may have taken a donor's checkpoint, and saved none since.
  if (retention_) retention_->on_save(ended.trial);
  queue_.refresh(ended.trial);
  known_failures_.on_end(trial);
  // The estimate grows quickly and shrinks slowly, because a queue behind a long trial costs more than a
  // missed batch.
  ++attempts_ended_;
  typical_attempt_ = std::max(ended.result.wall.value_or(kQueuedWork), typical_attempt_ * 7 / 8);

  if (is_fault(ended.status, ended.result)) readiness_.back_off(ended.trial, now + back_off(trial));
  // If the trial cannot move to other GPUs, it gets one more try, and then waits for a later start.
  if (is_oom_on_filled_gpu(ended.status, ended.result) && !placer_.avoid_filled_gpus(trial.attempts.back()) &&
      !retried_on_filled_gpus_.insert(ended.trial).second && queue_.leave_pending(ended.trial)) {
    ++blocked_by_filled_gpus_;
  }

  policies_.on_end(ended);
  if (halt_ == HaltReason::none && !policies_.blocker().empty()) halt_ = HaltReason::no_scores;
  if (halt_ == HaltReason::none && config_.halts_at_pause && ended.status == Status::paused) {
    halt_ = HaltReason::stop;
  }
  if (halt_ != HaltReason::none || !onward::is_finished(trial.status)) return;
  streak_.on_finished(trial);
  if (streak_.tripped()) halt_ = HaltReason::failure_streak;
  if (config_.fail_fast && is_failure(trial.status)) halt_ = HaltReason::fail_fast;
}

void Scheduler::stop(const LeaveOrder& how) {
  halt_ = HaltReason::stop;
  has_dismissed_all_ = true;
  for (const auto& [name, index] : state().live_workers()) dismiss(index, how);
}

void Scheduler::halt_for_changed_files() {
  halt_ = HaltReason::changed_files;
  withdraw_queued();
}

bool Scheduler::has_queued() const {
  return has_ever_queued_ &&
         std::ranges::any_of(slots_, [&](const auto& slot) { return worker(slot.first).open.size() > 1; });
}

void Scheduler::withdraw_queued() {
  for (auto& [index, slot] : slots_) {
    if (worker(index).open.size() < 2) continue;
    slot.held_up_by = worker(index).open.front().ticket;
    orders_.push_back({index, ReleaseOrder{worker(index).last_ticket}});
  }
}

void Scheduler::dismiss(uint32_t worker_index, LeaveOrder how) {
  orders_.push_back({worker_index, how});
  // A pilot that is still queued cannot say so itself.
  const WorkerState& dismissed = worker(worker_index);
  if (dismissed.added.pilot && !dismissed.leaving && dismissed.open.empty()) {
    recorder_.record(WorkerLeaving{dismissed.added.worker});
  }
}

void Scheduler::cancel(const TrialDef& def) {
  const Trial* trial = state().find(def.id);
  if (trial && (onward::is_finished(trial->status) || trial->cancelling)) return;
  recorder_.record(Cancelled{def});
  has_policy_input_ = true;
  queue_.refresh(def.id);
  order_cancel(*state().find(def.id));
}

void Scheduler::order_cancel(const Trial& trial) {
  if (!trial.cancelling && !trial.tuning().halt) return;
  const uint32_t index = trial.attempts.back().worker;
  orders_.push_back(
      {index,
       CancelOrder{std::ranges::find(worker(index).open, trial.def.id, &Assignment::trial)->ticket,
                   trial.cancelling ? Status::cancelled : trial.tuning().halt.value_or(Halted()).status}});
}

size_t Scheduler::points_to_draw() const {
  return has_free_slot() ? placer_.points_to_draw(config_.parallel - state().busy_workers()) : 0;
}

// Slots are followed as they change, so that no decision looks at them all.
void Scheduler::on_worker_changed(uint32_t index) {
  if (worker(index).leaving || worker(index).gone) slots_.erase(index);
  if (slots_.contains(index) && worker(index).open.empty()) {
    idle_slots_.insert(index);
  } else {
    idle_slots_.erase(index);
  }
  changed_slots_.insert(index);
}

size_t Scheduler::queue_depth() const {
  if (config_.fail_fast || streak_.undecided()) return 1;
  const auto fitting = static_cast<uint64_t>(kQueuedWork / std::max(typical_attempt_, Duration(1)));
  return std::clamp<uint64_t>(std::min(fitting, attempts_ended_), 1, kMaxQueueDepth);
}

// A halted run reads on only to learn whether any work is left.
size_t Scheduler::lookahead() const {
  if (halt_ != HaltReason::none) return 1;
  // A service is ended once no job needs it, so all jobs must be known.
  return has_services_ || policies_.any_shares_slots()
             ? JobQueue::kNoLimit
             : config_.parallel * queue_depth() + placer_.overtaking_range();
}

void Scheduler::catch_up() {
  for (const uint32_t index : recorder_.take_touched_workers()) on_worker_changed(index);
  if (retention_) retention_->discard_surplus();
  queue_.fill(lookahead(), points_to_draw());
  apply_policies();
  for (const uint64_t position : placer_.impossible_jobs(queue_.waiting())) {
    queue_.leave_pending(position);
    has_policy_input_ = true;
  }
}

Demand Scheduler::demand(Instant now) const {
  static const JobsInOrder nothing;
  return {halt_ == HaltReason::none ? queue_.waiting() : nothing, idle_slots_, readiness_, now,
          halt_ == HaltReason::none && (is_reading_ahead() || is_drawing())};
}

std::vector<WorkerRequest> Scheduler::worker_requests(Instant now) {
  catch_up();
  return is_held_ ? std::vector<WorkerRequest>() : placer_.workers_to_add(demand(now));
}

bool Scheduler::may_queue(const Job& job, Instant now) const {
  return job.may_queue && isolation_of(job, state()) == Isolation::no && !readiness_.obstacle(job, now);
}

void Scheduler::assign(Placements::Match match, Instant now, bool others_wait) {
  const Job& job = queue_.take(match.position);
  has_policy_input_ = true;
  Slot& slot = slots_[match.worker];
  slot.takes_queue = may_queue(job, now);
  const Trial* trial = state().find(job.trial.id);
  const auto attempt = static_cast<uint32_t>(trial ? trial->attempts.size() + 1 : 1);
  // A retry follows its failure at once, so it needs no second warm-up.
  const bool retries_at_once =
      trial && trial->attempts.size() > trial->reopened_at && is_failure(trial->attempts.back().status);
  const uint32_t warmup = retries_at_once || (trial && trial->status == Status::paused) ? 0 : job.warmup;
  StepBudget budget = job.budget;
  if (const TrialPolicy* policy = policies_.of(job.trial.scenario); policy && policy->shares_slots()) {
    budget.stop_step = policy->stop_step_for(trial, others_wait);
  }
  const bool has_retry = (trial ? trial->retry_counts().failures : 0) < job.retries.failure;
  const Status before = trial && !trial->attempts.empty() ? trial->attempts.back().status : Status::ok;
  const bool is_retry = is_bad_ending(before) || before == Status::lost || before == Status::interrupted;
  const LaunchSpecOrder& launch = config_.launch_specs[job.launch_spec_id];
  const Duration expected = placer_.expected_duration(job, launch.launch_spec);
  Retries retries = job.retries;
  if (job.expects_oom && (job.runs_alone || config_.parallel == 1)) retries.oom = 0;
  std::optional<AttemptResult> known_failure = known_failures_.result_for(launch.directory, job.service);
  if (known_failure) retries = {};
  match.allocation.service = job.service;
  recorder_.record(Assigned{job.trial, attempt, worker(match.worker).added.worker, retries, warmup,
                            match.allocation, budget, ++last_ticket_});
  on_worker_changed(match.worker);
  if (!known_failure) streak_.on_launch(job.trial.id);
  if (slot.launch_specs.insert(job.launch_spec_id).second) orders_.push_back({match.worker, launch});
  std::vector<Checkpoint> checkpoints;
  for (const CheckpointPtr& save : state().find(job.trial.id)->checkpoints) checkpoints.push_back(*save);
  orders_.push_back({match.worker, RunOrder{last_ticket_, job.trial, attempt, launch.launch_spec_id, warmup,
                                            std::move(match.allocation), budget, std::move(checkpoints),
                                            expected, has_retry, is_retry, std::move(known_failure)}});
}

// Queues short trials behind those that workers are running, so that a worker never waits for a sync.
void Scheduler::queue_ahead(Instant now) {
  const size_t depth = queue_depth();
  std::vector<uint32_t> running_low;
  for (const uint32_t index : std::exchange(changed_slots_, {})) {
    if (depth == 1 || !slots_.contains(index)) continue;
    const Slot& slot = slots_.at(index);
    const std::deque<Assignment>& open = worker(index).open;
    if (slot.takes_queue && !open.empty() && open.size() <= depth / 2 &&
        open.front().ticket > slot.held_up_by) {
      running_low.push_back(index);
    }
  }
  // The jobs go to the workers in turn, so that trials start nearly in order.
  for (size_t round = 1; round < depth; ++round) {
    for (const uint32_t index : running_low) {
      if (queue_.waiting().empty() || !may_queue(queue_.waiting().begin()->second, now)) return;
      const auto& [position, job] = *queue_.waiting().begin();
      auto allocation = placer_.allocation_in_queue(job, worker(index));
      if (!allocation || worker(index).open.size() >= depth) continue;
      assign({position, index, std::move(*allocation)}, now);
      has_ever_queued_ = true;
    }
  }
}

// Takes queued trials back when a slot has nothing else to do.
void Scheduler::reclaim_queues() {
  if (!has_ever_queued_ || has_work_left() || state().busy_workers() >= config_.parallel) return;
  for (auto& [index, slot] : slots_) {
    const std::deque<Assignment>& open = worker(index).open;
    if (open.size() < 2 || open.front().ticket <= slot.held_up_by) continue;
    if (state().find(open.front().trial)->status != Status::running) continue;
    slot.held_up_by = open.front().ticket;
    orders_.push_back({index, ReleaseOrder{worker(index).last_ticket}});
  }
}

std::vector<AddressedOrder> Scheduler::next(Instant now) {
  catch_up();
  if (!is_held_) {
    Placements placements = placer_.place(demand(now));
    if (!placements.matches.empty() && config_.may_launch()) {
      for (Placements::Match& match : placements.matches) {
        assign(std::move(match), now, placements.others_wait);
      }
    }
    for (const uint32_t index : placements.to_dismiss) dismiss(index);
  }
  if (halt_ == HaltReason::none && !is_held_) {
    queue_ahead(now);
    reclaim_queues();
  }
  if (is_finished() && !std::exchange(has_dismissed_all_, true)) {
    for (const auto& [name, index] : state().live_workers()) dismiss(index);
  }
  return std::exchange(orders_, {});
}

std::vector<Waiting> Scheduler::waits(Instant now) const { return placer_.explain_waits(demand(now)); }

bool Scheduler::is_finished() const {
  const bool launches_over = halt_ == HaltReason::none ? !has_work_left() : !is_reading_ahead();
  return launches_over && state().busy_workers() == 0;
}

}  // namespace onward
