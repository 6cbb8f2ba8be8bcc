#pragma once

#include "model/event_recorder.h"
#include "spec/cells.h"

// Chooses the finalists of `confirm`. The best of many noisy results is partly luck, so the best cells get
// further repeats, and only those decide between them.
namespace onward {

// Sets the scenario's finalists to those that the run has recorded last. They stay while a search is
// extended.
void attach_finalists(Scenario& scenario, const State& state);
// Makes every cell a finalist until the next attach_finalists. That lets --redo, --retry and --keep-results
// reach the fresh seeds of earlier finalists, whose results will count if they are chosen again.
void make_all_finalists(Spec& spec, const State& state);

// Returns whether the scenario has a `confirm`, but has other trials that must finish first.
bool confirm_must_wait(const Scenario& scenario, const State& state);
// Counts the trials of `confirm` whose cells are yet to be chosen.
uint64_t unchosen_trials(const Scenario& scenario, const State& state);
// Counts the places among the chosen finalists that no cell was fit to take.
uint64_t missing_finalists(const Scenario& scenario, const State& state);

// Chooses the finalists, records them unless they are recorded already, and returns them. It does nothing if
// there is no `confirm`, or if that must wait.
std::vector<Cell> choose_finalists(const Scenario& scenario, EventRecorder& recorder);

}  // namespace onward
