#include "cli/running/commit_runs.h"

#include <cmath>

#include "analysis/trial_rows.h"
#include "base/path.h"
#include "base/suggest.h"
#include "cli/output.h"
#include "cli/running/run_session.h"
#include "store/ownership.h"

namespace onward {
namespace {

std::string why_no_value(const Row& row, const std::string& metric) {
  if (row.status != Status::ok) return fmt::format("{}: {}", name_of(row.status), row.evidence);
  if (find_field(row.metrics, metric)) return fmt::format("its {} is no finite number", metric);
  return fmt::format("it reported no '{}'. {}", metric,
                     suggest(metric, names_in({row}, &Row::metrics), "It has"));
}

CellRounds empty_rounds(const Cell& cell) {
  CellRounds rounds{cell.params, cell.hash_without_revision()};
  std::erase_if(rounds.key, [](const Field& param) { return param.name == kRevisionName; });
  if (!cell.scenario->name.empty()) {
    rounds.key.insert(rounds.key.begin(), {"scenario", Value::text(cell.scenario->name)});
  }
  return rounds;
}

std::vector<CellRounds> read_rounds(const RunPlan& plan, const RunFolder& run, uint32_t rounds,
                                    const std::string& metric) {
  std::vector<CellRounds> cells;
  std::map<uint64_t, size_t> positions;
  Warnings ignored;
  plan.selection.for_each([&](const PlannedTrial& planned) {
    const auto [position, is_new] = positions.emplace(planned.cell->hash_without_revision(), cells.size());
    if (is_new) cells.push_back(empty_rounds(*planned.cell));
    CellRounds& cell = cells[position->second];
    const std::string commit = planned.cell->lookup(std::string(kRevisionName)).spelling();
    const Row row = row_of(run, {&planned, run.state().find(planned.id)}, ignored);
    const Value* value = row.status == Status::ok ? find_field(row.metrics, metric) : nullptr;
    RoundValues& values = cell.values.try_emplace(commit, rounds, NAN).first->second;
    if (value) values[planned.repeat] = value->as_number();
    if (!std::isfinite(values[planned.repeat])) cell.problems.emplace(commit, why_no_value(row, metric));
  });
  return cells;
}

}  // namespace

bool CellRounds::has_value(const std::string& commit) const {
  const auto found = values.find(commit);
  return found != values.end() &&
         std::ranges::any_of(found->second, [](double value) { return std::isfinite(value); });
}

CommitRuns::CommitRuns(RunFlags flags, std::string folder)
    : flags_(std::move(flags)), folder_(std::move(folder)) {
  if (flags_.spec == "-") throw bad_input("this command reads the spec several times, so name a file.");
  flags_.overrides.insert(flags_.overrides.end(), {".order=shuffled", ".on_finish=null", ".snapshot=null"});
  flags_.checkouts = RunLayout(folder_).checkouts_dir();
  flags_.is_isolated = true;
}

std::string CommitRuns::folder_for(const Strings& commits) const {
  Strings names;
  for (const std::string& commit : commits) names.push_back(commit.substr(0, 10));
  return join_path(folder_, join(names, "-"));
}

RunInputs CommitRuns::inputs_for(const Strings& commits, uint32_t rounds, bool is_quiet) const {
  RunFlags flags = flags_;
  flags.dir = folder_for(commits);
  flags.overrides.push_back(".revisions=" + Value::list_of_text(commits).to_json());
  flags.overrides.push_back(fmt::format(".repeat={}", rounds));
  RunInputs inputs = read_run_inputs(flags, is_quiet);
  if (cell_) {
    inputs.request.filter = [cell = *cell_](const PlannedTrial& trial) {
      return trial.cell->hash_without_revision() == cell;
    };
  }
  return inputs;
}

Spec CommitRuns::spec_for(const Strings& commits) const {
  RunPlan plan(inputs_for(commits, 1, false));
  for (const Scenario* scenario : plan.selection.scenarios) {
    if (scenario->grid.search || scenario->asha || scenario->confirm) {
      throw bad_input("bisect measures fixed cells, so the spec cannot have 'search', 'asha' or 'confirm'.");
    }
  }
  return std::move(plan.spec);
}

std::vector<CellRounds> CommitRuns::measure(const Strings& commits, uint32_t rounds,
                                            const std::string& metric) {
  RunPlan plan(inputs_for(commits, rounds, true));
  RunFolder run(os::disk(), plan.run_folder);
  wait_until_free(run, print_owner_is_silent);
  apply_plan(plan, run);
  const SelectionCounts found = count_selection(plan.selection, run.state());
  if (found.to_run + found.to_skip > 0) {
    has_launched_ = has_launched_ || found.to_run > 0;
    plan.backend->prepare_host(found.with_work);
    const ExitCode code = RunSession(plan, run, found, {.quiet = true, .is_isolated = true}).run();
    const SelectionCounts left = count_selection(plan.selection, run.state());
    if (left.to_run > 0) {
      const std::string first_failure =
          code == ExitCode::trials_failed && !left.bad_endings.empty()
              ? " " + run.state().find(left.bad_endings.front())->evidence() + "."
              : "";
      throw Error(code == ExitCode::ok || code == ExitCode::trials_failed ? ExitCode::cannot_go_on : code,
                  fmt::format("the bisection was cut short.{} Run the same command again to resume it.",
                              first_failure));
    }
    if (!found.with_work.empty()) add_unique(flags_.overrides, ".setup=null");
  }
  return read_rounds(plan, run, rounds, metric);
}

}  // namespace onward
