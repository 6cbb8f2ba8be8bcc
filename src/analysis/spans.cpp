#include "analysis/spans.h"

#include "model/lineage.h"

namespace onward {

Timeline::Timeline(const State& state) : state_(state) {
  for (const WorkerState& worker : state.workers()) {
    boots_by_host_[worker.added.host()].insert(worker.added.process.boot);
  }
}

std::string Timeline::place_of(const Attempt& attempt) const {
  const WorkerAdded& worker = state_.worker_of(attempt);
  std::string place = worker.host();
  if (boots_by_host_.at(place).size() > 1) place += " (boot " + worker.process.boot.substr(0, 8) + ")";
  const Strings gpus = names_of(attempt.allocation().gpus);
  return gpus.empty() ? place : place + " GPU " + join(gpus, ",");
}

std::vector<Span> Timeline::spans_of(const Trial& trial, Timestamp now) const {
  std::vector<Span> spans;
  for (const LineageEntry& link : lineage_of(state_, trial)) {
    if (link.trial != &trial || link.number() <= trial.superseded) continue;
    const Attempt& attempt = *link.attempt;
    const Duration duration = attempt.duration_at(now);
    const Trial* maker = attempt.resumed_from() ? state_.maker_of(*attempt.resumed_from()).first : nullptr;
    spans.push_back({&attempt, link.number(), place_of(attempt), duration, link.kept_time(duration),
                     maker == &trial ? nullptr : maker});
  }
  return spans;
}

}  // namespace onward
