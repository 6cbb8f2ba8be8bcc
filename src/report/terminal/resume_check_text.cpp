#include "report/terminal/resume_check_text.h"

#include "base/unicode.h"

namespace onward {
namespace {

std::string describe_resume_check(const ResumeCheck& check) {
  const ResumeComparison& comparison = check.comparison;
  if (check.is_faithful()) {
    return fmt::format("Faithful: after a resume at step {}, trial {} has {} {}.\n", check.resumed_at,
                       check.trial_label,
                       comparison.is_noisy ? "no difference beyond its own noise in" : "exactly the same",
                       join(comparison.compared, ", "));
  }
  std::string text = fmt::format("Not faithful: a resume at step {} changes trial {}.\n", check.resumed_at,
                                 check.trial_label);
  for (const Divergence& one : comparison.divergences) {
    text +=
        fmt::format("  {} first differs at {}: {} straight, {} resumed; the straight runs {}\n", one.metric,
                    one.step ? fmt::format("step {}", *one.step) : "the end", one.straight, one.resumed,
                    one.noise > 0 ? fmt::format("differ by up to {:.2g}", one.noise) : "agree");
  }
  return text + (check.causes.size() == 1 ? "The cause:\n  " : "Likely causes, the likeliest first:\n  ") +
         join(check.causes, "\n  ") + "\n";
}

}  // namespace

Value resume_check_as_value(const ResumeCheck& check) {
  const ResumeComparison& comparison = check.comparison;
  std::vector<Fields> all;
  for (const Divergence& one : comparison.divergences) {
    all.push_back({{"step", number_or_null(one.step)},
                   {"metric", Value::text(one.metric)},
                   {"straight", Value::number(one.straight)},
                   {"resumed", Value::number(one.resumed)},
                   {"noise", Value::number(one.noise)}});
  }
  return Value::map({{"faithful", Value::boolean(check.is_faithful())},
                     {"first_divergence", all.empty() ? Value() : Value::map(all.front())},
                     {"divergences", Value::list_of_maps(all)},
                     {"resumed_at", Value::integer(check.resumed_at)},
                     {"compared", Value::list_of_text(comparison.compared)},
                     {"deterministic", Value::boolean(!comparison.is_noisy)},
                     {"likely_causes", Value::list_of_text(check.causes)}});
}

std::string resume_check_as_text(const ResumeCheck& check) {
  return printable_lines(describe_resume_check(check));
}

}  // namespace onward
