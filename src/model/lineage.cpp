#include "model/lineage.h"

#include <algorithm>

namespace onward {

Duration LineageEntry::kept_time(Duration duration) const {
  if (!is_head) return handed_on ? std::min(handed_on->elapsed, duration) : Duration();
  const Status status = attempt->status;
  if (status == Status::ok || status == Status::stopped || status == Status::running ||
      status == Status::paused) {
    return duration;
  }
  const CommittedCheckpoint* last = trial->checkpoints.empty() ? nullptr : trial->checkpoints.back().get();
  return last && attempt->has_made(*last) ? std::min(last->elapsed, duration) : Duration();
}

std::vector<LineageEntry> lineage_of(const State& state, const Trial& trial) {
  std::vector<LineageEntry> own;
  std::vector<LineageEntry> borrowed;
  for (size_t i = 0; i < trial.launches(); ++i) {
    own.push_back({&trial, &trial.attempts[i], nullptr, &trial.attempts[i] == trial.latest()});
  }
  for (const Attempt* attempt = trial.latest(); attempt && attempt->resumed_from();) {
    const CommittedCheckpoint* save = attempt->resumed_from();
    const auto [maker, made_by] = state.maker_of(*save);
    if (!made_by) break;
    attempt = made_by;
    (maker == &trial ? own[made_by - trial.attempts.data()]
                     : borrowed.emplace_back(LineageEntry{maker, made_by}))
        .handed_on = save;
  }
  own.insert(own.begin(), borrowed.rbegin(), borrowed.rend());
  return own;
}

std::vector<Stage> schedule_of(const State& state, const Trial& trial) {
  std::vector<Stage> stages;
  for (auto [owner, attempt] = std::pair(&trial, trial.latest()); attempt;) {
    const bool goes_on_alike =
        !stages.empty() && stages.back().trial == owner && stages.back().params == owner->params_of(*attempt);
    (goes_on_alike ? stages.back() : stages.emplace_back()) = {attempt->start_step(), owner,
                                                               owner->params_of(*attempt)};
    if (!attempt->resumed_from()) break;
    std::tie(owner, attempt) = state.maker_of(*attempt->resumed_from());
  }
  std::ranges::reverse(stages);
  return stages;
}

void Goodput::add(const State& state, const Trial& trial, Timestamp now) {
  for (const LineageEntry& link : lineage_of(state, trial)) {
    if (link.trial != &trial || link.number() <= trial.superseded) continue;
    const Duration duration = link.attempt->duration_at(now);
    total += duration;
    restarting += link.attempt->result.start_up;
    kept += link.kept_time(duration);
    restarts += link.number() > trial.superseded + 1 ? 1 : 0;
  }
}

std::optional<double> Goodput::share() const {
  return total > Duration() ? std::optional(to_seconds(kept) / to_seconds(total)) : std::nullopt;
}

}  // namespace onward
