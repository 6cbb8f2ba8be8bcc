#include "analysis/spans.h"

#include "core/lineage.h"

namespace onward {

std::vector<Span> spans_of(const State& state, const Trial& trial, Timestamp now) {
  std::vector<Span> spans;
  for (const Leg& leg : legs_of(state, trial)) {
    if (leg.trial != &trial || leg.number() <= trial.superseded) continue;
    const Attempt& attempt = *leg.attempt;
    const Duration duration = attempt.duration_at(now);
    const Strings gpus = names_of(attempt.grant().gpus);
    const std::string& host = state.worker_of(attempt).host();
    const Trial* maker = attempt.resumed_from() ? state.maker_of(*attempt.resumed_from()).first : nullptr;
    spans.push_back({&attempt, leg.number(), host + (gpus.empty() ? "" : " GPU " + join(gpus, ",")), duration,
                     leg.kept_time(duration), maker == &trial ? nullptr : maker});
  }
  return spans;
}

}  // namespace onward
