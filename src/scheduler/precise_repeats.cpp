#include "scheduler/precise_repeats.h"

#include <cmath>

namespace onward {

PreciseRepeats::PreciseRepeats(const Selection& selection, const LaunchTable& launches,
                               EventRecorder& recorder)
    : selection_(selection), recorder_(recorder) {
  std::vector<const Scenario*> scenarios = selection.scenarios;
  std::erase_if(scenarios, [](const Scenario* scenario) { return !scenario->precision; });
  std::map<std::pair<uint64_t, uint64_t>, Siblings*> by_cell;
  for (const Cell& cell : all_cells(scenarios, selection.shard)) {
    std::vector<TrialId> selected;
    for (uint32_t repeat = 0; repeat < cell.repeats(); ++repeat) {
      const PlannedTrial trial{&cell, repeat, cell.trial(repeat)};
      if (!selection.filter || selection.filter(trial)) selected.push_back(trial.id);
    }
    if (selected.empty()) continue;
    const uint64_t service = launches.service_of(cell);
    Group& group = groups_[service];
    Siblings*& siblings = by_cell[{service, cell.hash_without_revision()}];
    if (!siblings) siblings = &group.cells.emplace_back();
    siblings->emplace_back(cell, cell.repeats());
    for (const TrialId trial : selected) wait_for(trial, group);
  }
  unfinished_groups_ = groups_.size();
  for (auto& [service, group] : groups_) {
    if (group.unfinished_trials == 0) ready_.push_back(&group);
  }
}

void PreciseRepeats::even_out_revisions() {
  for (auto& [service, group] : groups_) {
    for (Siblings& siblings : group.cells) {
      uint32_t rounds = 0;
      for (const auto& [cell, repeats] : siblings) {
        if (!has_finished(cell.trial(repeats - 1))) rounds = std::max(rounds, repeats);
      }
      for (auto& [cell, repeats] : siblings) {
        const bool has_failed = has_finished(cell.trial(repeats - 1)) && !selection_.margin_of(cell, repeats);
        for (; repeats < rounds && !has_failed; ++repeats) {
          const PlannedTrial trial{&cell, repeats, cell.trial(repeats)};
          if (selection_.filter && !selection_.filter(trial)) break;
          recorder_.record(RepeatAdded{define_trial(trial), 0});
          wait_for(trial.id, group);
        }
      }
    }
  }
  std::erase_if(ready_, [](const Group* group) { return group->unfinished_trials > 0; });
}

bool PreciseRepeats::has_finished(TrialId trial) const {
  const Trial* found = recorder_.state().trials().peek(trial);
  return found && is_finished(found->status);
}

void PreciseRepeats::wait_for(TrialId trial, Group& group) {
  if (!has_finished(trial) && waited_for_.emplace(trial, &group).second) ++group.unfinished_trials;
}

void PreciseRepeats::on_finished(TrialId trial) {
  const auto waiting = waited_for_.extract(trial);
  if (waiting && --waiting.mapped()->unfinished_trials == 0) ready_.push_back(waiting.mapped());
}

std::optional<double> PreciseRepeats::imprecision_of(const Siblings& siblings) const {
  const Precision precision = siblings.front().first.scenario->precision.value_or(Precision());
  std::optional<double> widest;
  for (const auto& [cell, repeats] : siblings) {
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
      if (!has_finished(cell.trial(repeat))) return std::nullopt;
    }
    // A user who cancels a cell's latest trial wants no more of them.
    if (recorder_.state().find(cell.trial(repeats - 1))->status == Status::cancelled) return std::nullopt;
    const std::optional<double> margin = selection_.margin_of(cell, repeats);
    if (repeats < precision.max_repeats && margin > precision.share) widest = std::max(widest, margin);
  }
  return widest;
}

void PreciseRepeats::add_round(Group& group) {
  std::vector<const Cell*> round;
  std::unordered_map<const Cell*, std::pair<uint32_t, double>> repeat_and_margin;
  std::erase_if(group.cells, [&](Siblings& siblings) {
    const std::optional<double> margin = imprecision_of(siblings);
    if (!margin) return true;
    const size_t before = round.size();
    for (auto& [cell, repeats] : siblings) {
      const bool is_full = repeats == cell.scenario->precision.value_or(Precision()).max_repeats;
      // A revision with no result, as after a failed build, would only fail again.
      if (is_full || !selection_.margin_of(cell, repeats)) continue;
      if (selection_.filter && !selection_.filter({&cell, repeats, cell.trial(repeats)})) continue;
      round.push_back(&cell);
      repeat_and_margin[&cell] = {repeats++, std::isfinite(*margin) ? *margin : 0};
    }
    return round.size() == before;
  });
  if (round.empty()) {
    --unfinished_groups_;
    return;
  }
  shuffle_round(round, repeat_and_margin[round.front()].first);
  for (const Cell* cell : round) {
    const auto [repeat, margin] = repeat_and_margin[cell];
    const PlannedTrial& trial = chosen_.emplace_back(PlannedTrial{cell, repeat, cell->trial(repeat)});
    recorder_.record(RepeatAdded{define_trial(trial), margin});
    wait_for(trial.id, group);
  }
}

std::optional<PlannedTrial> PreciseRepeats::advance() {
  while (!is_ready() && !waited_for_.empty()) on_finished(waited_for_.begin()->first);
  if (chosen_.empty() && !ready_.empty()) {
    add_round(*ready_.front());
    ready_.pop_front();
  }
  if (chosen_.empty()) return std::nullopt;
  const PlannedTrial trial = chosen_.front();
  chosen_.pop_front();
  return trial;
}

}  // namespace onward
