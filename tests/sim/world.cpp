// The processes of a world, taking turns.

#include "coordinator_process.h"

namespace onward::sim {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kTicksWithFaults = 250;
constexpr int kMaxTicksToEnd = 20'000;
constexpr int kFirstNode = 10;

const Spec& spec_number(size_t number) {
  static const std::deque<Spec> specs = [] {
    const std::string training = "command: x\nsteps: 12\nobjective: {metric: score, goal: max}\n";
    const std::string members = "matrix: {score: [1, 5, 9, 13]}\n";
    const std::string mutate = "mutate: {score: {int: [1, 20]}}}\n";
    std::deque<Spec> loaded;
    for (const std::string& text : Strings{
             "command: x\nmatrix: {fate: [ok, slow, fails, oom, crowded]}\nrepeat: 3\nretries: 1",
             "command: x\nmatrix: {fate: [ok]}\nrepeat: 60",
             training + "matrix: {every: [3, 5], heeds: [0, 1]}\ncheckpoints: {keep: 1}",
             training +
                 "matrix: {score: [5, 1, 9, 3, 7]}\nparams: {every: 4}\nasha: {min_steps: 2, factor: 2}",
             training + members + "params: {heeds: 1}\npbt: {interval: 4, sync: true, " + mutate,
             training + members +
                 "params: {every: 2, heeds: 1}\ncheckpoints: {keep: 1}\npbt: {interval: 2, " + mutate,
             training + members + "params: {every: 5}\npbt: {interval: 2, " + mutate,
         }) {
      loaded.push_back(load_spec({.name = "spec.yaml", .text = text}));
    }
    return loaded;
  }();
  return specs[number % specs.size()];
}

}  // namespace

World::World(uint64_t seed, bool narrates, FaultCounts& retry_counts)
    : chance_(seed, narrates),
      tally_(retry_counts),
      seed_(seed),
      spec_(spec_number(seed)),
      selection_(Selection::everything(spec_)),
      is_on_slurm_(chance_.one_in(2)),
      parallel_(1 + chance_.below(3)) {
  selection_.capacity.is_cluster = is_on_slurm_;
  disk_.before_write = [this](bool may_freeze) { return meddle_with_write(may_freeze); };
  if (strikes("late visibility", 1)) disk_.most_lag = seconds(20);
  if (strikes("syncs that fail", 1)) disk_.sync_failure_odds = 60;
  if (is_on_slurm_ && strikes("a controller that times out", 1)) slurm_.timeout_odds = 3;
  chance_.tell("{} at a time{}:\n{}", parallel_, is_on_slurm_ ? " on Slurm" : "", spec_.source.text);
}

World::~World() = default;

uint64_t World::live() {
  for (int i = 0; i < kTicksWithFaults && !is_over_; ++i) {
    inject_fault();
    tick();
  }
  chance_.tell("all is healed");
  has_faults_ = disk_.is_full = false;
  disk_.sync_failure_odds = slurm_.timeout_odds = 0;
  is_over_ = false;
  for (int i = 0; !is_over_ || !workers_.empty() || !coordinators_.empty() ||
                  std::ranges::count_if(slurm_.jobs, &FakeSlurm::Job::is_active) > 1;
       ++i) {
    promise(i < kMaxTicksToEnd, "the run never ends, or leaves a process or a job behind");
    tick();
  }
  check_end();
  return chance_.digest();
}

// Each process takes its turn or misses it, but is never held up for long unless it is frozen.
void World::tick() {
  chance_.now += chance_.up_to(chance_.one_in(10) ? milliseconds(4000) : milliseconds(300));
  const auto takes_turn = [&](const auto& process) {
    return !process.is_stepping && chance_.now >= process.frozen_until &&
           (!chance_.one_in(3) || chance_.now - seconds(2) > process.last_step);
  };
  const bool seems_free = std::ranges::all_of(coordinators_, [&](const SimulatedCoordinator& process) {
    return chance_.now - kHeartbeatTimeout > process.last_step;
  });
  if (seems_free && !is_over_ && chance_.one_in(3)) start_coordinator();
  for (auto next = coordinators_.begin(); next != coordinators_.end();) {
    // By position, since any other may end while this one is frozen in a write.
    SimulatedCoordinator& process = *next;
    const bool goes_on = !takes_turn(process) || step_coordinator(process);
    ++next;
    if (!goes_on) end_coordinator(process);
  }
  Strings names;
  for (const auto& [name, member] : workers_) names.push_back(name);
  for (const std::string& name : names) {
    if (workers_.contains(name) && takes_turn(workers_.at(name))) step_worker(name);
  }
  if (is_on_slurm_) step_slurm();
}

void World::start_coordinator() {
  // A zombie's heir is on another host, where it could not be seen to live.
  const int host = coordinators_.empty() ? (chance_.one_in(4) ? 1 : 0) : 2 + static_cast<int>(starts_ % 7);
  // It has waited a minute for the last owner, which is longer than any host's cache lasts.
  disk_.settle(host);
  try {
    std::list<SimulatedCoordinator> made;
    made.emplace_back(*this, host).last_step = chance_.now;
    chance_.tell("coordinator {} starts on host {}", made.back().journal.epoch(), host);
    coordinators_.splice(coordinators_.end(), made);
  } catch (const Error& error) {
    promise(!contains(error.what(), "damaged"), "{}", error.what());
    chance_.tell("no coordinator starts: {}", error.what());
  } catch (const Crash&) {
    chance_.tell("a coordinator dies as it starts");
  }
}

bool World::step_coordinator(SimulatedCoordinator& process) {
  process.is_stepping = true;
  process.last_step = chance_.now;
  const uint32_t epoch = process.journal.epoch();
  try {
    process.coordinator.step(chance_.now);
    const bool is_finished = process.coordinator.is_finished(chance_.now);
    if (is_finished) process.coordinator.close({}, ExitCode::ok);
    const bool owns_run = last_epoch_among(process.disk.list(layout_.journal_dir()), layout_) == epoch;
    if (owns_run && (is_finished || process.journal.is_synced())) auditor_.note_durable(process.run.state());
    if (is_finished) chance_.tell("coordinator {} is done", epoch);
    is_over_ = is_over_ || (is_finished && owns_run && !process.scheduler.has_work_left() &&
                            process.scheduler.left_pending() == 0);
    process.is_stepping = false;
    return !is_finished;
  } catch (const Error& error) {
    const std::string_view why = error.what();
    promise(why.starts_with("cannot ") || contains(why, "taken over") || contains(why, "keep dying"), "{}",
            why);
    chance_.tell("coordinator {} gives up: {}", epoch, why);
  } catch (const Crash&) {
    chance_.tell("coordinator {} dies in a write", epoch);
  }
  return false;
}

void World::end_coordinator(const SimulatedCoordinator& process) {
  for (auto& [name, member] : workers_) {
    if (member.parent == &process) member.parent = nullptr;
  }
  coordinators_.remove_if([&](const SimulatedCoordinator& other) { return &other == &process; });
}

void World::step_worker(const std::string& name) {
  Member& member = workers_.at(name);
  member.is_stepping = true;
  member.last_step = chance_.now;
  const char* ending = "COMPLETED";
  try {
    if (!member.job && !member.parent) member.process->worker().leave();
    if (member.job && slurm_.jobs[*member.job].is_cancelled && !member.is_cut_off)
      member.process->shut_down();
    if (member.process->step()) ending = nullptr;
  } catch (const Crash&) {
    chance_.tell("{} dies in a write", name);
    ending = "FAILED";
  }
  member.is_stepping = false;
  if (ending) end_worker(name, ending);
}

void World::end_worker(const std::string& name, const char* job_state) {
  const Member member = std::move(workers_.extract(name).mapped());
  if (!member.job || member.is_cut_off) return;
  FakeSlurm::Job& job = slurm_.jobs[*member.job];
  job.state = job.is_cancelled ? "CANCELLED" : job_state;
  job.changed_at = chance_.now;
}

void World::step_slurm() {
  for (size_t id = 0; id < slurm_.jobs.size(); ++id) {
    FakeSlurm::Job& job = slurm_.jobs[id];
    if (job.state != "PENDING" || chance_.now < job.changed_at || !(job.is_cancelled || chance_.one_in(4)))
      continue;
    job.changed_at = chance_.now;
    job.state = job.is_cancelled ? "CANCELLED" : "COMPLETED";
    if (!job.is_cancelled) start_pilot(id);
  }
}

void World::start_pilot(size_t id) {
  const std::string name = slurm_.jobs[id].worker;
  const int host = kFirstNode + static_cast<int>(id);
  if (!Mount(disk_, host).size(layout_.orders(name)) || !claimed_.insert(name).second) return;
  chance_.tell("{} arrives", name);
  slurm_.jobs[id].state = "RUNNING";
  Member& member = workers_[name] = {
      .process = std::make_unique<WorkerProcess>(disk_, host, layout_, name, chance_, auditor_),
      .job = id,
      .last_step = chance_.now,
      .is_stepping = true};
  const TimeLimit time_limit{
      chance_.now, chance_.one_in(2) ? kNever : chance_.now + seconds(has_faults_ ? 20 : 300), seconds(60)};
  try {
    member.process->worker().arrive({.process = {.pid = 1}, .job = std::to_string(id)}, time_limit,
                                    chance_.now);
    member.is_stepping = false;
  } catch (const Crash&) {
    end_worker(name, "FAILED");
  }
}

void World::check_end() {
  Mount disk(disk_, -1);
  try {
    std::set<Ticket> tickets;
    JournalReader(disk, layout_).catch_up([&](const Event& event) {
      if (const auto* assigned = std::get_if<Assigned>(&event)) tickets.insert(assigned->ticket);
    });
    auditor_.check_end(RunFolder(disk, layout_.root()).state(), selection_, tickets);
  } catch (const Error& error) {
    throw Violation{error.what()};
  }
}

}  // namespace onward::sim
