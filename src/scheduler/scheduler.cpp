#include "scheduler/scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/overloaded.h"
#include "diagnosis/outcome.h"

namespace onward {
namespace {

// Short trials are assigned this far ahead, so that the journal's syncs overlap their work.
constexpr Duration kQueuedWork = std::chrono::milliseconds(100);
constexpr size_t kMaxQueueDepth = 256;
// How far down the order to look for a trial that fits while others wait.
constexpr size_t kOvertakingRange = 128;
// The same for one of the shape of a pilot that is running.
constexpr size_t kRangeOnCluster = 1024;

}  // namespace

Scheduler::Scheduler(EventRecorder& recorder, JobSource& source, SchedulerConfig policy, uint32_t epoch)
    : recorder_(recorder),
      last_ticket_(epoch * kTicketsPerEpoch),
      policy_(std::move(policy)),
      queue_(recorder, source, policy_.limit),
      placement_(recorder.state(), policy_.capacity, policy_.parallel),
      streak_(policy_.is_new_run),
      has_lost_gpus_(policy_.capacity.lost_gpus > 0) {
  // A pilot may serve several coordinators, each with a spec of its own.
  for (LaunchSpecOrder& launch_spec : policy_.launch_specs)
    launch_spec.launch_spec_id += epoch * kMaxScenarios;
  if (policy_.fleet) fleet_.emplace(recorder.state(), placement_, *policy_.fleet, policy_.parallel);
  if (policy_.spec) {
    retention_.emplace(recorder, *policy_.spec, policy_.find_best_checkpoints);
    halving_.emplace(*policy_.spec, recorder);
    for (const Scenario& scenario : policy_.spec->scenarios) {
      if (scenario.pbt) {
        populations_.emplace(scenario.name, PbtPolicy(scenario, *scenario.pbt, policy_.capacity, recorder));
      }
    }
  }
  placement_.wait_while([this](const Trial& trial) {
    const auto population = populations_.find(trial.def.scenario);
    return population != populations_.end() && population->second.awaits_ranking(trial);
  });
  // An earlier coordinator may have died between journaling an assignment or a cancellation and ordering it.
  for (const auto& [name, index] : recorder.state().live_workers()) {
    if (worker(index).added.pilot) {
      orders_.push_back({index, ReleaseOrder{last_ticket_, worker(index).last_ticket}});
      if (worker(index).leaving && worker(index).open.empty()) orders_.push_back({index, LeaveOrder{}});
      if (fleet_) slots_[index];
    }
    for (const Assignment& assignment : worker(index).open) {
      order_cancel(*recorder.state().find(assignment.trial));
    }
  }
  for (size_t i = 0; i < recorder.unwritten().size(); ++i) {
    const auto* marked = std::get_if<Marked>(&recorder.unwritten()[i]);
    if (marked && recorder.state().find(marked->trial)) note_mark(Marked(*marked));
  }
}

void Scheduler::notice(const Event& event, Instant now) {
  has_news_of_members_ = true;
  std::visit(Overloaded{
                 [&](const Ended& ended) { note_end(ended, now); },
                 [&](const Marked& marked) { note_mark(marked); },
                 [&](const Saved& saved) {
                   if (retention_) retention_->note_save(saved.trial);
                 },
                 [&](const Released& released) { queue_.refresh(released.trial); },
                 [&](const WorkerAdded& added) { slots_[recorder_.state().live_workers().at(added.worker)]; },
                 [](const auto&) {},
             },
             event);
  if (!fleet_) return;
  fleet_->notice(event);
  if (halt_ == HaltReason::none && !fleet_->health().verdict().empty()) halt_ = HaltReason::cluster;
}

void Scheduler::note_mark(const Marked& marked) {
  const Trial& trial = *recorder_.state().find(marked.trial);
  if (!trial.has_mark_at(marked.mark.step)) return;
  if (const auto reason = halving_ ? halving_->judge(trial, marked.mark) : std::nullopt) {
    if (record_loss_at_rung(recorder_, trial, marked.mark.step, *reason)) order_cancel(trial);
  } else if (populations_.contains(trial.def.scenario) && !std::isfinite(marked.mark.value) &&
             trial.is_assigned() && !trial.tuning().halt) {
    // A member that has diverged is ended, and then judged by its last value.
    recorder_.record(Halted{marked.trial, Status::stopped, "its objective is not finite"});
    order_cancel(trial);
  }
}

void Scheduler::tend_populations() {
  if (!std::exchange(has_news_of_members_, queue_.has_more())) return;
  for (auto& [scenario, population] : populations_) {
    const PbtPolicy::Decisions decisions = population.decide(queue_, has_free_slot());
    for (const TrialId id : decisions.changed) queue_.refresh(id);
    for (const TrialId id : decisions.halted) order_cancel(*recorder_.state().find(id));
  }
}

void Scheduler::note_end(const Ended& ended, Instant now) {
  if (const auto scored =
          policy_.score ? policy_.score(*recorder_.state().find(ended.trial)) : std::nullopt) {
    recorder_.record(*scored);
  }
  // A member of a population may have taken a donor's checkpoint, and saved none since.
  if (retention_) retention_->note_save(ended.trial);
  queue_.refresh(ended.trial);
  // Quick to grow and slow to shrink: a queue behind a long trial costs more than a missed batch.
  ++attempts_ended_;
  typical_attempt_ = std::max(ended.result.wall.value_or(kQueuedWork), typical_attempt_ * 7 / 8);

  const Trial& trial = *recorder_.state().find(ended.trial);
  if (is_fault(ended.status, ended.result)) placement_.hold_back(ended.trial, now + back_off(trial));
  if (!fleet_ && ended.result.node.empty() && !ended.faulty_gpus.empty()) {
    for (const Gpu& gpu : ended.faulty_gpus) placement_.take_out_of_use(gpu);
    has_lost_gpus_ = true;
  }
  if (is_oom_on_filled_gpu(ended.status, ended.result)) avoid_filled_gpus(trial);

  if (halt_ == HaltReason::none && policy_.halts_at_pause && ended.status == Status::paused)
    halt_ = HaltReason::stop;
  if (halt_ != HaltReason::none || !onward::is_finished(trial.status)) return;
  streak_.note_finished(trial);
  if (streak_.tripped()) halt_ = HaltReason::failure_streak;
  if (policy_.fail_fast && is_failure(trial.status)) halt_ = HaltReason::fail_fast;
}

// The trial moves to other GPUs if there are enough. Otherwise it gets one more try, and then waits for a
// later start, while trials that fit in what is left carry on.
void Scheduler::avoid_filled_gpus(const Trial& trial) {
  const Attempt& attempt = trial.attempts.back();
  const std::vector<Gpu>& held = attempt.allocation().gpus;
  const Strings& filled = *attempt.result.filled_gpus;
  const size_t had = placement_.gpus_in_use();
  for (const Gpu& gpu : held) {
    if (!fleet_ && had >= held.size() + filled.size() && contains(filled, gpu.uuid)) {
      placement_.take_out_of_use(gpu);
    }
  }
  if (placement_.gpus_in_use() < had) {
    has_lost_gpus_ = true;
  } else if (!retried_on_filled_gpus_.insert(trial.def.id).second && queue_.leave_pending(trial.def.id)) {
    ++blocked_by_filled_gpus_;
  }
}

void Scheduler::stop(LeaveOrder how) {
  halt_ = HaltReason::stop;
  dismissed_ = true;
  for (const auto& [name, index] : recorder_.state().live_workers()) dismiss(index, how);
}

void Scheduler::halt_for_changed_files() {
  halt_ = HaltReason::changed_files;
  withdraw_queued();
}

bool Scheduler::has_queued() const {
  return has_queued_ &&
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
  const Trial* trial = recorder_.state().find(def.id);
  if (trial && (onward::is_finished(trial->status) || trial->cancelling)) return;
  recorder_.record(Cancelled{def});
  has_news_of_members_ = true;
  queue_.refresh(def.id);
  order_cancel(*recorder_.state().find(def.id));
}

void Scheduler::order_cancel(const Trial& trial) {
  if (!trial.cancelling && !trial.tuning().halt) return;
  const uint32_t index = trial.attempts.back().worker;
  orders_.push_back(
      {index, CancelOrder{std::ranges::find(worker(index).open, trial.def.id, &Assignment::trial)->ticket}});
}

// A search draws as late as it can. On a cluster that is when a job must be queued for the point.
size_t Scheduler::slots_to_draw_for() const {
  if (!has_free_slot()) return 0;
  return fleet_ ? policy_.parallel - busy_workers() : 1;
}

// Slots are followed as they change, so that no decision looks at them all.
void Scheduler::note_worker(uint32_t index) {
  if (worker(index).leaving || worker(index).gone) slots_.erase(index);
  if (slots_.contains(index) && worker(index).open.empty()) {
    idle_slots_.insert(index);
  } else {
    idle_slots_.erase(index);
  }
  changed_slots_.insert(index);
}

size_t Scheduler::queue_depth() const {
  if (policy_.fail_fast || streak_.undecided()) return 1;
  const auto fitting = static_cast<uint64_t>(kQueuedWork / std::max(typical_attempt_, Duration(1)));
  return std::clamp<uint64_t>(std::min(fitting, attempts_ended_), 1, kMaxQueueDepth);
}

// A halted run reads on only to learn whether any work is left.
size_t Scheduler::lookahead() const {
  if (halt_ == HaltReason::none && !populations_.empty()) return JobQueue::kNoLimit;
  return halt_ == HaltReason::none
             ? policy_.parallel * queue_depth() + (fleet_ ? kRangeOnCluster : kOvertakingRange)
             : 1;
}

void Scheduler::catch_up() {
  for (const uint32_t index : recorder_.take_touched_workers()) note_worker(index);
  if (retention_) retention_->discard_surplus();
  queue_.fill(lookahead(), slots_to_draw_for());
  tend_populations();
  if (!has_lost_gpus_) return;
  for (auto next = queue_.waiting().begin(); next != queue_.waiting().end();) {
    const auto& [position, job] = *next++;
    if (placement_.has_enough_gpus_for(job)) continue;
    queue_.leave_pending(position);
    has_news_of_members_ = true;
  }
}

std::vector<WorkerRequest> Scheduler::worker_requests(Instant now) {
  catch_up();
  if (halt_ != HaltReason::none || is_held_) return {};
  if (!fleet_) {
    const size_t startable = placement_.judge(queue_.waiting(), now, false).size();
    return std::vector<WorkerRequest>(startable - std::min(startable, idle_slots_.size()));
  }
  Strings excluded;
  for (const auto& [node, fault] : fleet_->health().excluded()) excluded.push_back(node);
  std::vector<WorkerRequest> worker_requests;
  for (const Shape& shape : fleet_->plan(queue_.waiting(), now).wanted) {
    worker_requests.push_back({shape, excluded});
  }
  return worker_requests;
}

void Scheduler::assign(uint64_t position, Allocation allocation, uint32_t worker_index, Instant now,
                       bool others_wait) {
  const Job& job = queue_.take(position);
  has_news_of_members_ = true;
  Slot& slot = slots_[worker_index];
  slot.takes_queue = placement_.may_queue(job, now);
  const Trial* trial = recorder_.state().find(job.trial.id);
  const auto attempt = static_cast<uint32_t>(trial ? trial->attempts.size() + 1 : 1);
  // A retry follows its failure at once, so what the warm-up warmed still is.
  const bool retries_at_once =
      trial && trial->attempts.size() > trial->reopened_at && is_failure(trial->attempts.back().status);
  const uint32_t warmup = retries_at_once || (trial && trial->status == Status::paused) ? 0 : job.warmup;
  StepBudget budget = job.budget;
  if (const auto population = populations_.find(job.trial.scenario); population != populations_.end()) {
    budget.stop_step = population->second.stop_step_for(trial, others_wait);
  }
  const bool has_retry = (trial ? trial->retry_counts().failures : 0) < job.retries.failure;
  const LaunchSpecOrder& launch_spec = policy_.launch_specs[job.launch_spec_id];
  const Duration expected = fleet_ ? fleet_->forecast().of(job, launch_spec.launch_spec) : Duration();
  if (fleet_) allocation = PilotPlacer::allocation_for(job, worker(worker_index).added);
  recorder_.record(Assigned{job.trial, attempt, worker(worker_index).added.worker, job.retries, warmup,
                            allocation, budget, ++last_ticket_});
  note_worker(worker_index);
  streak_.note_launch(job.trial.id);
  if (slot.launch_specs.insert(job.launch_spec_id).second) orders_.push_back({worker_index, launch_spec});
  std::vector<Checkpoint> checkpoints;
  for (const CheckpointPtr& save : recorder_.state().find(job.trial.id)->checkpoints)
    checkpoints.push_back(*save);
  orders_.push_back(
      {worker_index, RunOrder{last_ticket_, job.trial, attempt, launch_spec.launch_spec_id, warmup,
                              std::move(allocation), budget, std::move(checkpoints), expected, has_retry}});
}

void Scheduler::place_locally(Instant now) {
  std::vector<Verdict> startable = placement_.judge(queue_.waiting(), now, false);
  const bool others_wait = queue_.waiting().size() > startable.size();
  if (startable.empty() || idle_slots_.empty() || !policy_.may_launch()) return;
  for (Verdict& verdict : startable) {
    if (idle_slots_.empty()) return;
    assign(verdict.position, std::move(verdict.allocation), *idle_slots_.begin(), now, others_wait);
  }
}

void Scheduler::place_on_pilots(Instant now) {
  if (!fleet_) return;
  const std::map<uint64_t, Job> nothing;
  const PilotPlacer::Plan plan = fleet_->plan(halt_ == HaltReason::none ? queue_.waiting() : nothing, now);
  const bool others_wait = queue_.waiting().size() > plan.matches.size();
  if (!plan.matches.empty() && policy_.may_launch()) {
    for (const auto& [position, index] : plan.matches) assign(position, {}, index, now, others_wait);
  }
  for (const uint32_t index : fleet_->to_dismiss(plan, now)) dismiss(index);
}

void Scheduler::queue_ahead(Instant now) {
  const size_t depth = queue_depth();
  std::vector<uint32_t> running_low;
  for (const uint32_t index : std::exchange(changed_slots_, {})) {
    if (depth == 1 || !slots_.contains(index)) continue;
    const Slot& slot = slots_.at(index);
    const std::deque<Assignment>& open = worker(index).open;
    if (slot.takes_queue && !open.empty() && open.size() <= depth / 2 &&
        open.front().ticket > slot.held_up_by && (!fleet_ || fleet_->can_use(worker(index)))) {
      running_low.push_back(index);
    }
  }
  // Dealt like cards, so that trials start nearly in order.
  for (size_t round = 1; round < depth; ++round) {
    for (const uint32_t index : running_low) {
      if (queue_.waiting().empty() || !placement_.may_queue(queue_.waiting().begin()->second, now)) {
        return;
      }
      const auto& [position, job] = *queue_.waiting().begin();
      const std::optional<Pilot>& pilot = worker(index).added.pilot;
      if (worker(index).open.size() < depth && (!pilot || pilot->shape == Shape::of(job.needs))) {
        assign(position, {}, index, now);
        has_queued_ = true;
      }
    }
  }
}

// Takes queued trials back when a slot has nothing else to do.
void Scheduler::reclaim_queues() {
  if (!has_queued_ || has_work_left() || busy_workers() >= policy_.parallel) return;
  for (auto& [index, slot] : slots_) {
    const std::deque<Assignment>& open = worker(index).open;
    if (open.size() < 2 || open.front().ticket <= slot.held_up_by) continue;
    if (recorder_.state().find(open.front().trial)->status != Status::running) continue;
    slot.held_up_by = open.front().ticket;
    orders_.push_back({index, ReleaseOrder{worker(index).last_ticket}});
  }
}

std::vector<AddressedOrder> Scheduler::next(Instant now) {
  catch_up();
  if (!is_held_) place_on_pilots(now);
  if (halt_ == HaltReason::none && !is_held_) {
    if (!fleet_) place_locally(now);
    queue_ahead(now);
    reclaim_queues();
  }
  if (is_finished() && !std::exchange(dismissed_, true)) {
    for (const auto& [name, index] : recorder_.state().live_workers()) dismiss(index);
  }
  return std::exchange(orders_, {});
}

std::vector<Waiting> Scheduler::waits(Instant now) const {
  std::vector<Waiting> waits;
  if (halt_ != HaltReason::none) return waits;
  if (fleet_) {
    for (const auto& [position, job] : queue_.waiting()) {
      if (waits.size() == policy_.parallel + kOvertakingRange) break;
      waits.push_back(
          {job.trial.id, describe_wait(placement_.not_ready(job, now).value_or(WaitReason::job), job.needs)});
    }
    return waits;
  }
  for (const Verdict& verdict : placement_.judge(queue_.waiting(), now, true)) {
    const Job& job = queue_.waiting().at(verdict.position);
    waits.push_back({job.trial.id, describe_wait(verdict.wait.value_or(WaitReason::turn), job.needs)});
  }
  return waits;
}

bool Scheduler::is_finished() const {
  const bool launches_over = halt_ == HaltReason::none ? !has_work_left() : !is_reading_ahead();
  return launches_over && busy_workers() == 0;
}

}  // namespace onward
