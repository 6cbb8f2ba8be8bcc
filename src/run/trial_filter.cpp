#include "run/trial_filter.h"

#include <algorithm>
#include <unordered_map>

#include "scheduler/selection.h"

namespace onward {

Expression row_expression(std::string_view flag, const std::string& text, Strings parameters,
                          const std::vector<Row>& rows) {
  Strings known = std::move(parameters);
  known.emplace_back("feasible");
  for (const Strings& names : {names_in(rows, &Row::params), Row::field_names(), builtin_metric_names(),
                               names_in(rows, &Row::metrics)}) {
    known.insert(known.end(), names.begin(), names.end());
  }
  try {
    return {text, without_duplicates(known)};
  } catch (const Error& error) {
    throw bad_input("{}: {}", flag, error.what());
  }
}

std::function<bool(const PlannedTrial&)> trial_filter(std::string_view flag, const std::string& text,
                                                      const Spec& spec, const RunFolder& run) {
  std::vector<Row> rows;
  Warnings ignored;
  if (!run.state().trials().empty()) {
    Selection::everything(spec).for_each([&](const PlannedTrial& planned) {
      if (const Trial* trial = run.state().find(planned.id)) {
        // By its first parameters, or a repeated command would lose the members that PBT has changed.
        rows.emplace_back(row_of(run, {&planned, trial}, ignored)).params = planned.cell->params;
      }
    });
  }
  const Expression expression = row_expression(flag, text, spec.parameter_names, rows);
  std::unordered_map<TrialId, bool> answers;
  for (const Row& row : rows) answers[row.trial] = row.satisfies(expression);

  return [&run, expression, answers = std::move(answers)](const PlannedTrial& planned) {
    Warnings none;
    const auto answer = answers.find(planned.id);
    return answer == answers.end() ? row_of(run, {&planned, nullptr}, none).satisfies(expression)
                                   : answer->second;
  };
}

}  // namespace onward
