#include "analysis/best_checkpoints.h"

#include <algorithm>
#include <cmath>

#include "analysis/figures.h"
#include "analysis/groups.h"
#include "analysis/ranking.h"
#include "analysis/raw_files.h"
#include "base/path.h"
#include "formats/divergence.h"
#include "formats/readers.h"
#include "model/lineage.h"

namespace onward {
namespace {

constexpr std::string_view kTrainerState = "trainer_state.json";

// Empty if the checkpoint has none.
std::string trainer_state_of(const RunFolder& run, const CommittedCheckpoint& save) {
  if (std::ranges::find(save.files, kTrainerState, &CheckpointFile::name) == save.files.end()) return "";
  return run.files().read_all(join_path(run.layout().path_of(save), kTrainerState)).value_or("");
}

struct CheckpointScore {
  const CommittedCheckpoint* checkpoint = nullptr;
  double value = NAN;
  bool is_from_trainer_state = false;
};

// Works out one metric at each checkpoint of one trial. It reads each attempt's files at most once.
class CheckpointScorer {
 public:
  CheckpointScorer(const RunFolder& run, const Trial& trial, AnalysisKeys keys, std::string metric)
      : run_(run), trial_(trial), keys_(std::move(keys)), metric_(std::move(metric)) {
    // One step has too few samples to discard any.
    for (MetricRule& rule : keys_.metrics) rule.discard = 0;
  }

  // For the checkpoints that the trial's present weights build on, the oldest first. PBT leaves others.
  std::vector<CheckpointScore> scores() {
    std::map<const Attempt*, int64_t> last_steps;
    for (const LineageEntry& link : lineage_of(run_.state(), trial_)) {
      if (link.is_kept()) last_steps[link.attempt] = link.handed_on ? link.handed_on->step : kMaxSteps;
    }
    std::vector<CheckpointScore> scores;
    for (const CheckpointPtr& save : trial_.checkpoints) {
      const auto [maker, attempt] = run_.state().maker_of(*save);
      if (!last_steps.contains(attempt) || save->step > last_steps[attempt]) continue;
      const double own = value_in_trainer_state(*save);
      scores.push_back({save.get(),
                        std::isnan(own) ? value_at(samples_of(*maker, *attempt), save->step) : own,
                        !std::isnan(own)});
    }
    return scores;
  }

  const Samples& samples_of(const Trial& trial, const Attempt& attempt) {
    if (!samples_.contains(&attempt)) {
      samples_[&attempt] = read_raw_files(run_, trial.def.id, attempt, keys_, told_with_its_row_).samples;
    }
    return samples_[&attempt];
  }

 private:
  double value_at(const Samples& samples, int64_t step) {
    Samples of_step;
    for (const Series& series : samples.all()) {
      for (const Series::Point& point : series.points) {
        if (point.step == static_cast<double>(step)) of_step.add(series.name, point.value, point.step);
      }
    }
    Row row{.params = unpack_params(trial_.present_params())};
    add_figures(of_step, keys_, row, told_with_its_row_);
    return hidden_divergence(row.metrics) ? NAN : trial_value(row, metric_);
  }

  double value_in_trainer_state(const CommittedCheckpoint& save) {
    const std::string text = trainer_state_of(run_, save);
    Record record;
    try {
      if (!text.empty()) collect_file(text, kTrainerState, "hf-trainer", record);
    } catch (const Error&) {
      return NAN;
    }
    return value_at(record.samples, save.step);
  }

  const RunFolder& run_;
  const Trial& trial_;
  AnalysisKeys keys_;
  std::string metric_;
  std::map<const Attempt*, Samples> samples_;
  Warnings told_with_its_row_;
};

// Any of the latest checkpoints may be resumed from, and each names the best so far.
void add_trainers_best(const RunFolder& run, const Trial& trial, Strings& paths) {
  const size_t latest =
      std::min<size_t>(trial.checkpoints.size(), trial.attempts.back().budget.latest_to_keep());
  json::Document document;
  for (const CheckpointPtr& save : std::span(trial.checkpoints).last(latest)) {
    const std::string named = text_at(document.parse(trainer_state_of(run, *save)), "best_model_checkpoint");
    for (const CheckpointPtr& other : trial.checkpoints) {
      // The run may have moved since, so only the end of the path counts.
      if (!named.empty() && ("/" + named).ends_with(other->path.substr(other->path.find('/')))) {
        paths.push_back(other->path);
      }
    }
  }
}

// Whether the metric's value can come from any step, and not only from the end of training.
bool is_picked_from_any_step(const AnalysisKeys& keys, const std::string& metric) {
  const auto derived = std::ranges::find(keys.derive, metric, &Derived::name);
  if (derived != keys.derive.end()) {
    return std::ranges::any_of(derived->metrics_used, [&](const std::string& used) {
      return used != metric && is_picked_from_any_step(keys, used);
    });
  }
  const MetricRule* rule = keys.rule_for(metric);
  return rule &&
         (rule->reduce == Reduce::min || rule->reduce == Reduce::max || rule->reduce == Reduce::first);
}

// The Trainer prints four digits, or four decimals, of what its state holds in full.
bool matches(const CheckpointScore& score, double value) {
  const double rounding = score.is_from_trainer_state ? 5.1e-4 * std::max(std::abs(value), 0.1) : 0;
  return std::abs(score.value - value) <= rounding;
}

}  // namespace

Strings checkpoints_to_spare(const RunFolder& run, const Spec& spec, const Trial& trial) {
  Strings paths;
  add_trainers_best(run, trial, paths);
  const Scenario* scenario = spec.find_scenario(trial.def.scenario);
  const auto objective = scenario && scenario->keep_best > 0 ? objective_of(*scenario) : std::nullopt;
  if (!objective) return paths;
  std::vector<CheckpointScore> scores =
      CheckpointScorer(run, trial, scenario->analysis, objective->metric).scores();
  std::erase_if(scores, [](const CheckpointScore& score) { return !std::isfinite(score.value); });
  // On a tie the later wins, which `keep` may keep anyway.
  std::ranges::reverse(scores);
  std::ranges::stable_sort(scores, {},
                           [&](const CheckpointScore& score) { return objective->cost_of(score.value); });
  scores.resize(std::min<size_t>(scores.size(), scenario->keep_best));
  for (const CheckpointScore& score : scores) paths.push_back(score.checkpoint->path);
  return paths;
}

CheckpointChoice checkpoint_behind(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                                   const std::string& metric, double value) {
  if (trial.checkpoints.empty() || !trial.latest()) return {};
  CheckpointScorer scorer(run, trial, keys, metric);
  const std::vector<CheckpointScore> scores = scorer.scores();
  const CheckpointScore* closest = nullptr;
  const auto distance = [&](const CheckpointScore& score) {
    return std::pair(!score.is_from_trainer_state, std::abs(score.value - value));
  };
  for (const CheckpointScore& score : scores) {
    if (matches(score, value) && (!closest || distance(score) <= distance(*closest))) closest = &score;
  }
  if (closest) return {closest->checkpoint};

  const CommittedCheckpoint& last = *trial.checkpoints.back();
  const std::string shown = fmt::format("{} {}", metric, format_quantity(value, ""));
  if (is_picked_from_any_step(keys, metric)) {
    return {nullptr,
            fmt::format("no checkpoint that was kept is known to have {}. Report it with the step of a "
                        "checkpoint, and 'keep_best' keeps that. The last, of step {}, is {}.",
                        shown, last.step, os::short_path(run.layout().path_of(last)))};
  }
  const MetricRule* rule = keys.rule_for(metric);
  const bool is_last_sample = !rule || rule->reduce.value_or(Reduce::last) == Reduce::last;
  const bool differs = is_last_sample && !scores.empty() && std::isfinite(scores.back().value);
  if (!differs && !(scorer.samples_of(trial, *trial.latest()).last_step() > static_cast<double>(last.step))) {
    return {&last};
  }
  return {&last,
          fmt::format("no checkpoint was saved at the step that gave {}. This is the last, of step {}.",
                      shown, last.step)};
}

}  // namespace onward
