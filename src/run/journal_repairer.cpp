#include "run/journal_repairer.h"

#include "base/overloaded.h"
#include "tuning/study.h"

namespace onward {

void JournalRepairer::need_spec() {
  if (!recorder_.state().specs().empty()) return;
  const std::optional<SpecSource> spare = spare_spec_();
  if (!spare) {
    throw bad_input(
        "the journal has lost its record of the spec. Name the spec in place of the run, or with --spec.");
  }
  recorder_.record(SpecRecorded{*spare});
}

void JournalRepairer::need_start() {
  need_spec();
  if (recorder_.state().starts().empty()) recorder_.record(RunStarted{});
}

void JournalRepairer::lose(const Trial& trial) {
  recorder_.record(Ended{
      trial.def.id,
      static_cast<uint32_t>(trial.attempts.size()),
      Status::lost,
      Status::pending,
      {.started_at = trial.attempts.back().result.started_at, .evidence = "the journal has lost its end"}});
}

// One that may never have started gives its number back, which a later record may use.
void JournalRepairer::abandon(const Trial& trial) {
  const bool has_run = trial.status == Status::running || trial.attempts.back().saves > 0;
  has_run ? lose(trial) : recorder_.record(Released{trial.def.id});
}

void JournalRepairer::for_each_planned(const std::function<void(const PlannedTrial&)>& visit) const {
  Spec spec = load_spec(recorder_.state().specs().back());
  attach_points(spec, recorder_.state());
  Selection::everything(spec).for_each(visit);
}

std::optional<TrialDef> JournalRepairer::definition_of(TrialId id) {
  const State& state = recorder_.state();
  if (const Trial* trial = state.find(id)) return trial->present_def();
  if (!in_spec_.contains(id)) {
    for_each_planned([&](const PlannedTrial& planned) {
      if (!state.find(planned.id)) in_spec_[planned.id] = define_trial(planned);
    });
  }
  return in_spec_.contains(id) ? std::optional(in_spec_.at(id)) : std::nullopt;
}

void JournalRepairer::reopen_for(const Assigned& assigned, const Trial& trial) {
  // Only --redo runs an `ok` trial again to the same length.
  const bool was_redone = trial.status == Status::ok && !trial.attempts.empty() &&
                          assigned.budget.steps <= trial.attempts.back().budget.steps;
  if (is_finished(trial.status)) recorder_.record(Reopened{trial.def.id, was_redone});
  // Only PBT gives a trial other parameters.
  const auto canonical = [](const std::string& packed) {
    return Value::map(unpack_params(packed)).canonical();
  };
  if (!trial.attempts.empty() && canonical(assigned.trial.params) != canonical(trial.present_params())) {
    recorder_.record(Exploited{trial.def.id, assigned.trial.params});
  }
}

// From the trials that ran them. Those that `next` must follow are then drawn again, which gives the same
// points unless TPE chose them.
void JournalRepairer::restore_points(const Suggested* next) {
  need_spec();
  const State& state = recorder_.state();
  const Spec spec = load_spec(state.specs().back());
  for (const Scenario& scenario : spec.scenarios) {
    for (Study& study : Study::all_of(scenario, state)) {
      const auto lacks_one = [&] {
        return study.undrawn(state) > 0 &&
               (!next || (next->study == study.key() && state.suggestions(next->study).size() < next->index));
      };
      for (const Trial& trial : state.trials()) {
        if (!lacks_one()) break;
        if (trial.def.scenario == scenario.name) study.reclaim(trial, recorder_);
      }
      while (next && lacks_one()) study.draw_next(recorder_);
    }
  }
}

// A trial that ran under the last spec, but is not in it, shows that a later one is gone.
void JournalRepairer::restore_last_spec() {
  const State& state = recorder_.state();

  std::set<TrialId> strays;
  for (const Trial& trial : state.trials()) {
    if (trial.latest() && state.starts()[trial.latest()->start].spec + 1 == state.specs().size()) {
      strays.insert(trial.def.id);
    }
  }
  for_each_planned([&](const PlannedTrial& planned) { strays.erase(planned.id); });
  const std::optional<SpecSource> spare = strays.empty() ? std::nullopt : spare_spec_();
  if (!spare || spare->means_the_same_as(state.specs().back())) return;
  recorder_.record(SpecRecorded{*spare});
  recorder_.record(state.starts().back().record);
}

void JournalRepairer::prepare_for(const Assigned& assigned) {
  need_start();
  const State& state = recorder_.state();
  const TrialId id = assigned.trial.id;
  const auto attempts = [&] { return state.find(id) ? state.find(id)->attempts.size() : 0; };
  if (assigned.attempt > attempts() + kMaxRetries) {
    throw cannot_go_on("too many attempts would have to be made up.");
  }
  if (!state.live_workers().contains(assigned.worker)) {
    recorder_.record(WorkerAdded{{}, assigned.worker});
    invented_workers_.insert(assigned.worker);
  }
  if (const Trial* trial = state.find(id); trial && trial->is_assigned()) {
    trial->attempts.size() == assigned.attempt ? recorder_.record(Released{id}) : lose(*trial);
  }
  if (const Trial* trial = state.find(id)) reopen_for(assigned, *trial);
  while (attempts() + 1 < assigned.attempt) {
    recorder_.record(Assigned{assigned.trial, static_cast<uint32_t>(attempts() + 1), assigned.worker});
    lose(*state.find(id));
  }
}

void JournalRepairer::assign_for(TrialId id, uint32_t attempt, std::string worker) {
  need_start();
  const Trial* trial = recorder_.state().find(id);
  if (trial && trial->is_assigned() && trial->attempts.size() == attempt) return;
  const auto def = definition_of(id);
  if (!def) return;
  if (worker.empty()) worker = find_worker_(id, attempt);
  const Assigned assigned{*def, attempt, worker.empty() ? "unknown" : worker};
  prepare_for(assigned);
  recorder_.record(assigned);
}

void JournalRepairer::take(const Event& event) {
  const State& state = recorder_.state();
  try {
    std::visit(Overloaded{
                   [&](const RunStarted&) { need_spec(); },
                   [&](const Skipped&) { need_start(); },
                   [&](const Cancelled&) { need_start(); },
                   [&](const Assigned& assigned) { prepare_for(assigned); },
                   [&](const Suggested& point) {
                     if (point.index > state.suggestions(point.study).size()) restore_points(&point);
                   },
                   [&](const Ended& ended) { assign_for(ended.trial, ended.attempt, ""); },
                   [&](const Saved& saved) {
                     // trials/SHARD/TRIAL.ATTEMPT.WORKER.checkpoints/...
                     const auto folders = split(saved.checkpoint.path, '/');
                     const auto parts = split(folders.size() > 2 ? folders[2] : "", '.');
                     if (parts.size() < 4 || parts[0] != to_string(saved.trial)) return;
                     assign_for(saved.trial, parse_integer(parts[1]).value_or(0), std::string(parts[2]));
                   },
                   [&](const WorkerGone& gone) {
                     if (!state.live_workers().contains(gone.worker)) return;
                     const WorkerState& worker = state.workers()[state.live_workers().at(gone.worker)];
                     while (!worker.open.empty()) abandon(*state.find(worker.open.front().trial));
                   },
                   [](const auto&) {},
               },
               event);
    recorder_.record(event);
  } catch (const Error& error) {
    if (error.code() == ExitCode::bad_input) throw;
    ++dropped_;
  }
}

void JournalRepairer::finish() {
  need_start();
  restore_points(nullptr);
  restore_last_spec();
  const State& state = recorder_.state();
  for (const auto& [name, index] : std::map(state.live_workers())) {
    const bool is_invented = invented_workers_.contains(name);
    for (const Assignment& assignment : std::deque(state.workers()[index].open)) {
      cut_off_ += is_invented && state.find(assignment.trial)->status == Status::running ? 1 : 0;
      if (is_invented || assignment.ticket == 0) abandon(*state.find(assignment.trial));
    }
    if (is_invented) recorder_.record(WorkerGone{name});
  }
}

}  // namespace onward
