#include "core/mending.h"

#include "base/overloaded.h"
#include "core/selection.h"

namespace onward {

void Mender::need_spec() {
  if (!ledger_.state().specs().empty()) return;
  if (!spare_spec_) {
    throw bad_input(
        "the journal has lost its record of the spec. Name the spec in place of the run, or with --spec.");
  }
  ledger_.record(SpecRecorded{*spare_spec_});
}

void Mender::need_start() {
  need_spec();
  if (ledger_.state().starts().empty()) ledger_.record(RunStarted{});
}

void Mender::lose(const Trial& trial) {
  ledger_.record(Ended{
      trial.def.id,
      static_cast<uint32_t>(trial.attempts.size()),
      Status::lost,
      Status::pending,
      {.started_at = trial.attempts.back().facts.started_at, .evidence = "the journal has lost its end"}});
}

// One that may never have started gives its number back, which a later record may use.
void Mender::abandon(const Trial& trial) {
  const bool has_run = trial.status == Status::running || trial.attempts.back().saves > 0;
  has_run ? lose(trial) : ledger_.record(Released{trial.def.id});
}

std::optional<TrialDef> Mender::definition_of(TrialId id) {
  const State& state = ledger_.state();
  if (const Trial* trial = state.find(id))
    return TrialDef{id, trial->def.scenario, trial->present_params(), trial->def.repeat};
  if (!in_spec_.contains(id)) {
    Spec spec = load_spec(state.specs().back());
    attach_points(spec, state);
    Selection::everything(spec).for_each(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
      if (!state.find(planned.id)) in_spec_[planned.id] = define_trial(planned);
      return true;
    });
  }
  return in_spec_.contains(id) ? std::optional(in_spec_.at(id)) : std::nullopt;
}

void Mender::prepare_for(const Assigned& assigned) {
  need_start();
  const State& state = ledger_.state();
  const TrialId id = assigned.trial.id;
  if (!state.live_workers().contains(assigned.worker)) {
    ledger_.record(WorkerAdded{{}, assigned.worker});
    invented_workers_.insert(assigned.worker);
  }
  if (const Trial* trial = state.find(id); trial && trial->is_assigned()) {
    trial->attempts.size() == assigned.attempt ? ledger_.record(Released{id}) : lose(*trial);
  }
  if (const Trial* trial = state.find(id); trial && is_finished(trial->status)) ledger_.record(Reopened{id});
  const auto attempts = [&] { return state.find(id) ? state.find(id)->attempts.size() : 0; };
  while (attempts() + 1 < assigned.attempt) {
    ledger_.record(Assigned{assigned.trial, static_cast<uint32_t>(attempts() + 1), assigned.worker});
    lose(*state.find(id));
  }
}

void Mender::assign_for(TrialId id, uint32_t attempt, std::string worker) {
  need_start();
  const Trial* trial = ledger_.state().find(id);
  if (trial && trial->is_assigned() && trial->attempts.size() == attempt) return;
  const auto def = definition_of(id);
  if (!def) return;
  if (worker.empty()) worker = find_worker_(id, attempt);
  const Assigned assigned{*def, attempt, worker.empty() ? "unknown" : worker};
  prepare_for(assigned);
  ledger_.record(assigned);
}

void Mender::take(const Event& event) {
  const State& state = ledger_.state();
  try {
    std::visit(Overloaded{
                   [&](const RunStarted&) { need_spec(); },
                   [&](const Skipped&) { need_start(); },
                   [&](const Cancelled&) { need_start(); },
                   [&](const Assigned& assigned) { prepare_for(assigned); },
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
    ledger_.record(event);
  } catch (const Error& error) {
    if (error.code() == ExitCode::bad_input) throw;
    ++dropped_;
  }
}

void Mender::finish() {
  need_start();
  const State& state = ledger_.state();
  for (const auto& [name, index] : std::map(state.live_workers())) {
    const bool is_invented = invented_workers_.contains(name);
    for (const Assignment& assignment : std::deque(state.workers()[index].open)) {
      if (is_invented || assignment.ticket == 0) abandon(*state.find(assignment.trial));
    }
    if (is_invented) ledger_.record(WorkerGone{name});
  }
}

}  // namespace onward
