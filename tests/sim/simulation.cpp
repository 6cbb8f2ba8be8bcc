// Lets the user and the processes of a simulation take turns.

#include "history_checker.h"
#include "result_checks.h"
#include "simulated_coordinator.h"
#include "store/requests.h"

namespace onward::sim {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kTicksWithFaults = 250;
constexpr int kMaxTicksToFinish = 20'000;
constexpr int kOtherHost = -1;
constexpr int kFirstNode = 10;

}  // namespace

Simulation::Simulation(uint64_t seed, bool prints_trace, Coverage& coverage)
    : seed_(seed), context_(seed, prints_trace), coverage_(coverage) {}

Simulation::~Simulation() = default;

uint64_t Simulation::run() {
  inject_lasting_faults();
  for (int i = 0; i < kTicksWithFaults && (!is_done_ || user_.has_changes_left()); ++i) {
    inject_faults();
    let_user_act();
    tick();
  }
  stop_faults();
  is_done_ = false;
  // One job belongs to another user.
  for (int i = 0; !is_done_ || !workers_.empty() || !coordinators_.empty() ||
                  std::ranges::count_if(slurm_.jobs, &FakeSlurm::Job::is_active) > 1;
       ++i) {
    check(i < kMaxTicksToFinish, "the run never ends, or leaves a process or a job behind");
    tick();
  }
  for (const FakeSlurm::Job& job : slurm_.jobs) {
    check(job.is_of_replaced_coordinator || (!job.has_job_object && !job.lists_pod()),
          "the Job of {} is left behind", job.worker);
  }
  check_journal();
  return context_.trace_digest();
}

void Simulation::let_user_act() {
  if (coordinators_.empty()) {
    if (starts_ == 0 || !user_.has_changes_left() || !(is_done_ || context_.one_in(8))) return;
    user_.make_change();
    is_done_ = false;
    return;
  }
  const auto request = user_.interrupt(coordinators_.back().state(), coordinators_.back().epoch());
  if (!request) return;
  try {
    Mount disk(disk_, kOtherHost);
    post_request(disk, layout_, *request, {});
  } catch (const Error& error) {
    context_.trace("the request fails: {}", error.what());
  } catch (const Crash&) {
    context_.trace("the request is cut short");
  }
}

// A process may miss its turn, but is never held up for long unless it is frozen.
bool Simulation::gets_turn(const Turns& turns) {
  return !turns.is_in_turn && context_.now >= turns.frozen_until &&
         (!context_.one_in(3) || context_.now - seconds(2) > turns.last);
}

void Simulation::tick() {
  context_.now += context_.up_to(context_.one_in(10) ? milliseconds(4000) : milliseconds(300));
  const bool seems_free = std::ranges::all_of(coordinators_, [&](const SimulatedCoordinator& process) {
    return context_.now - kHeartbeatTimeout > process.turns.last;
  });
  if (seems_free && !is_done_ && context_.one_in(3)) start_coordinator();
  for (auto next = coordinators_.begin(); next != coordinators_.end();) {
    // The iterator moves on only after the step, since any other may end while this one is frozen in a write.
    SimulatedCoordinator& process = *next;
    const bool is_alive = !gets_turn(process.turns) || step_coordinator(process);
    ++next;
    if (!is_alive) end_coordinator(process);
  }
  Strings names;
  for (const auto& [name, worker] : workers_) names.push_back(name);
  for (const std::string& name : names) {
    if (workers_.contains(name) && gets_turn(workers_.at(name).turns)) step_worker(name);
  }
  step_slurm();
}

void Simulation::start_coordinator() {
  // A frozen coordinator is replaced only from another host, which cannot see that it is alive.
  const int host = coordinators_.empty() ? (context_.one_in(4) ? 1 : 0) : 2 + static_cast<int>(starts_ % 7);
  context_.trace("a coordinator starts on host {}", host);
  try {
    std::list<SimulatedCoordinator> started;
    started.emplace_back(*this, host).turns.last = context_.now;
    for (SimulatedCoordinator& frozen : coordinators_) frozen.is_replaced = true;
    coordinators_.splice(coordinators_.end(), started);
    user_.on_started();
  } catch (const Error& error) {
    const std::string_view why = error.what();
    check(why.starts_with("cannot ") || contains(why, "taken over") || contains(why, "in use") ||
              contains(why, "has changed since it was read"),
          "{}", why);
    context_.trace("it fails to start: {}", why);
  } catch (const Crash&) {
    context_.trace("it dies as it starts");
  }
}

bool Simulation::step_coordinator(SimulatedCoordinator& process) {
  process.turns.is_in_turn = true;
  process.turns.last = context_.now;
  try {
    const bool is_alive = process.step();
    process.turns.is_in_turn = false;
    return is_alive;
  } catch (const Error& error) {
    const std::string_view why = error.what();
    check(why.starts_with("cannot ") || contains(why, "taken over") || contains(why, "keep dying"), "{}",
          why);
    context_.trace("coordinator {} gives up: {}", process.epoch(), why);
  } catch (const Crash&) {
    context_.trace("coordinator {} dies in a write", process.epoch());
  }
  return false;
}

void Simulation::end_coordinator(const SimulatedCoordinator& process) {
  for (auto& [name, worker] : workers_) {
    if (worker.parent == &process) worker.parent = nullptr;
  }
  coordinators_.remove_if([&](const SimulatedCoordinator& other) { return &other == &process; });
}

Simulation::WorkerEntry& Simulation::start_worker(const std::string& name, int host) {
  return workers_[name] = {std::make_unique<SimulatedWorker>(disk_, host, layout_, name, context_, launches_),
                           {.last = context_.now}};
}

void Simulation::step_worker(const std::string& name) {
  WorkerEntry& worker = workers_.at(name);
  worker.turns.is_in_turn = true;
  worker.turns.last = context_.now;
  const char* job_state = "COMPLETED";
  try {
    if (worker.job ? worker.must_leave : !worker.parent) worker.process->worker().leave();
    if (worker.job && slurm_.jobs[*worker.job].is_cancelled && !worker.is_cut_off) {
      worker.process->shut_down();
    }
    if (worker.process->step()) job_state = nullptr;
  } catch (const Crash&) {
    context_.trace("{} dies in a write", name);
    job_state = "FAILED";
  }
  worker.turns.is_in_turn = false;
  if (job_state) end_worker(name, job_state);
}

void Simulation::end_worker(const std::string& name, const char* job_state) {
  const WorkerEntry worker = std::move(workers_.extract(name).mapped());
  if (!worker.job) return;
  const Strings others = workers_of(*worker.job);
  for (const std::string& other : others) workers_.at(other).must_leave = true;
  if (worker.is_cut_off || !others.empty()) return;
  FakeSlurm::Job& job = slurm_.jobs[*worker.job];
  job.state = job.is_cancelled ? "CANCELLED" : job_state;
  job.changed_at = context_.now;
}

void Simulation::step_slurm() {
  for (size_t id = 0; id < slurm_.jobs.size(); ++id) {
    FakeSlurm::Job& job = slurm_.jobs[id];
    if (job.is_shared) start_slots(id);
    if (job.state != "PENDING" || context_.now < job.changed_at) continue;
    if (!job.is_cancelled && !context_.one_in(4)) continue;
    job.changed_at = context_.now;
    job.state = job.is_cancelled ? "CANCELLED" : "COMPLETED";
    if (!job.is_cancelled) start_pilot(id, job.worker);
  }
}

Strings Simulation::workers_of(size_t job) const {
  Strings names;
  for (const auto& [name, worker] : workers_) {
    if (worker.job == job) names.push_back(name);
  }
  return names;
}

void Simulation::start_slots(size_t id) {
  if (workers_of(id).empty() || context_.one_in(3)) return;
  Mount disk(disk_, kFirstNode + static_cast<int>(id));
  for (const Order& order : MessageReader<Order>(disk, layout_.orders(slurm_.jobs[id].worker)).read_new()) {
    const auto* slot = std::get_if<SlotOrder>(&order);
    if (slot && !workers_of(id).empty()) start_pilot(id, slot->worker);
  }
}

void Simulation::start_pilot(size_t id, const std::string& name) {
  const bool joins = name != slurm_.jobs[id].worker;
  const int host = kFirstNode + static_cast<int>(id);
  if (!Mount(disk_, host).size(layout_.orders(name)) || !started_pilots_.insert(name).second) return;
  context_.trace("{} arrives", name);
  const Strings others = joins ? workers_of(id) : Strings();
  WorkerEntry& worker = start_worker(name, host);
  if (joins) {
    ++coverage_.joined_workers;
    worker.must_leave = workers_.at(others.front()).must_leave;
    worker.is_cut_off = workers_.at(others.front()).is_cut_off;
    if (worker.is_cut_off) launches_.exempt_worker(name);
  } else {
    slurm_.jobs[id].state = "RUNNING";
  }
  worker.job = id;
  worker.turns.is_in_turn = true;
  const Instant end = context_.one_in(2) ? kNever : context_.now + seconds(has_faults_ ? 20 : 300);
  try {
    WorkerLocation location{.process = {.pid = 1}, .job = std::to_string(id)};
    if (slurm_.jobs[id].is_shared && !joins) location.capacity = Capacity{.cpus = {4, 5, 6}, .cpu_limit = 3};
    worker.process->worker().arrive(location, {context_.now, end, seconds(60), joins}, context_.now);
    worker.turns.is_in_turn = false;
  } catch (const Crash&) {
    end_worker(name, "FAILED");
  }
}

void Simulation::check_journal() {
  Mount disk(disk_, kOtherHost);
  HistoryChecker history(plans_);
  std::set<Ticket> tickets;
  try {
    JournalReader(disk, layout_).catch_up([&](const Event& event) {
      ++coverage_.events[event.index()];
      history.take(event);
      if (const auto* assigned = std::get_if<Assigned>(&event)) tickets.insert(assigned->ticket);
    });
  } catch (const Error& error) {
    throw Violation{error.what()};
  }
  launches_.check_against(history.state(), tickets);
  check_results({history.state(), history.last_spec(), disk, layout_, launches_, user_.has_cancelled()});
}

}  // namespace onward::sim
