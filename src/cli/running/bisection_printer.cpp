#include "cli/running/bisection_printer.h"

#include "base/unicode.h"
#include "os/file_system.h"
#include "report/labels.h"

namespace onward {
namespace {

// Returns what git prints of a commit in this format.
std::string about(const Repository& repository, const std::string& commit, const std::string& format) {
  return std::string(
      trim(repository.git({"show", "--no-patch", "--no-show-signature", "--format=" + format, commit})));
}

Fields change_fields(const std::optional<RoundChange>& found) {
  const auto number = [&](double value) { return found ? Value::number(value) : Value(); };
  const RoundChange known = found.value_or(RoundChange());
  return {{"before", number(known.before)},
          {"after", number(known.after)},
          {"change", number(known.change())},
          {"p_value", number(known.p_value)},
          {"repeats", Value::count(known.rounds)}};
}

Fields step_fields(const BisectStep& step) {
  Fields fields{{"commit", Value::text(step.commit)},
                {"verdict", Value::text(!step.side          ? "skipped"
                                        : step.side->is_bad ? "bad"
                                                            : "good")},
                {"is_clear", Value::boolean(step.side && step.side->is_clear())},
                {"evidence", text_or_null(step.problem)},
                {"run", Value::text(step.run_folder)}};
  std::ranges::move(change_fields(step.change), std::back_inserter(fields));
  if (step.side) set_field(fields, "p_value", Value::number(step.side->p_value));
  return fields;
}

}  // namespace

Value bisection_as_value(const BisectRequest& request, const Bisection& bisection,
                         const Repository& repository) {
  const bool is_found = bisection.is_confirmed;
  const auto of_commit = [&](const std::string& format) {
    return is_found ? Value::text(about(repository, bisection.candidates.front(), format)) : Value();
  };
  Fields fields{{"commit", of_commit("%H")},
                {"subject", of_commit("%s")},
                {"author", of_commit("%an")},
                {"date", of_commit("%aI")},
                {"candidates", Value::list_of_text(bisection.candidates)},
                {"parent", text_or_null(bisection.parent)},
                {"metric", Value::text(request.objective.metric)},
                {"key", Value::map(bisection.key)}};
  std::ranges::move(change_fields(bisection.change), std::back_inserter(fields));
  std::vector<Fields> steps;
  for (const BisectStep& step : bisection.steps) steps.push_back(step_fields(step));
  fields.insert(fields.end(), {{"run", text_or_null(bisection.run_folder)},
                               {"good", Value::text(request.good)},
                               {"bad", Value::text(request.bad)},
                               {"total_change", Value::number(bisection.total.change())},
                               {"steps", Value::list_of_maps(std::move(steps))}});
  return Value::map(std::move(fields));
}

std::string bisection_as_text(const BisectRequest& request, const Bisection& bisection,
                              const Repository& repository, const MetricCatalog& catalog) {
  constexpr size_t kMaxListed = 30;
  const auto& [metric, goal] = request.objective;
  const Strings& candidates = bisection.candidates;
  std::string text =
      bisection.is_confirmed ? "The first bad commit is:\n"
      : candidates.size() == 1
          ? "No commit was found. The steps led to this one, but it does not clearly explain the loss:\n"
          : "The first bad commit is one of these. All but the last give no result, so they cannot be told "
            "apart:\n";
  for (const std::string& commit : std::span(candidates).last(std::min(candidates.size(), kMaxListed))) {
    text += "  " + printable(about(repository, commit, "%H  %s (%an, %as)")) + "\n";
  }
  if (candidates.size() > kMaxListed) {
    text += fmt::format("  ... and {} older ones\n", candidates.size() - kMaxListed);
  }
  text += "\n";
  const std::string name =
      printable(metric + (bisection.key.empty() ? "" : " of " + describe_params(bisection.key)));
  if (const std::optional<RoundChange>& found = bisection.change) {
    const std::string unit = catalog.unit_of(metric);
    text += fmt::format("From its parent, {} goes from {} to {}: {}, with p = {:.1g} in {}.\n", name,
                        format_quantity(found->before, unit), format_quantity(found->after, unit),
                        describe_change(found->change()), found->p_value, count_of(found->rounds, "round"));
  }
  text += fmt::format("From the good commit to the bad, {} changes by {}, over the {} that ran both.\n", name,
                      describe_change(bisection.total.change()), count_of(bisection.total.rounds, "round"));
  if (!bisection.change) return text;
  if (!bisection.is_confirmed) {
    text += "Many commits may each lose a little. If the machine is noisy, raise --max-repeats.\n";
  } else if (bisection.change->loss(goal) < 0.6 * bisection.total.loss(goal)) {
    text += "Other commits may lose the rest. To find them, bisect the ranges before and after this one.\n";
  }
  return text + printable(fmt::format("The last rounds are in {}.", os::short_path(bisection.run_folder))) +
         "\n";
}

}  // namespace onward
