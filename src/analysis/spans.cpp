#include "analysis/spans.h"

#include "model/lineage.h"

namespace onward {

std::vector<Span> spans_of(const State& state, const Trial& trial, Timestamp now) {
  std::vector<Span> spans;
  for (const LineageEntry& link : lineage_of(state, trial)) {
    if (link.trial != &trial || link.number() <= trial.superseded) continue;
    const Attempt& attempt = *link.attempt;
    const Duration duration = attempt.duration_at(now);
    const Strings gpus = names_of(attempt.allocation().gpus);
    const std::string& host = state.worker_of(attempt).host();
    const Trial* maker = attempt.resumed_from() ? state.maker_of(*attempt.resumed_from()).first : nullptr;
    spans.push_back({&attempt, link.number(), host + (gpus.empty() ? "" : " GPU " + join(gpus, ",")),
                     duration, link.kept_time(duration), maker == &trial ? nullptr : maker});
  }
  return spans;
}

}  // namespace onward
