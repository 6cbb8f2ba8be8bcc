#include "analysis/best_checkpoints.h"

#include <algorithm>
#include <cmath>

#include "analysis/figures.h"
#include "analysis/groups.h"
#include "analysis/metric_catalog.h"
#include "analysis/raw_files.h"
#include "base/path.h"
#include "formats/divergence.h"
#include "formats/matches.h"
#include "formats/readers.h"
#include "model/lineage.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

constexpr std::string_view kTrainerState = "trainer_state.json";

// Returns the text of the checkpoint's trainer_state.json, or "" if it has none.
std::string trainer_state_of(const RunFolder& run, const CommittedCheckpoint& save) {
  if (std::ranges::find(save.files, kTrainerState, &CheckpointFile::name) == save.files.end()) return "";
  return run.files().read_all(join_path(run.layout().path_of(save), kTrainerState)).value_or("");
}

struct CheckpointScore {
  const CommittedCheckpoint* checkpoint = nullptr;
  double value = NAN;  // not finite if the checkpoint has no usable score
  bool is_from_trainer_state = false;
  bool may_still_come = false;  // it has no score yet, and the attempt that saved it is still running
};

// Works out one metric at each checkpoint of one trial. It reads each attempt's files at most once.
class CheckpointScorer {
 public:
  CheckpointScorer(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys, std::string metric)
      : run_(run), trial_(trial), keys_(keys), keys_of_step_(keys), metric_(std::move(metric)) {}

  // Scores the checkpoints that the trial's present weights build on, the oldest first. After a PBT clone,
  // the trial also holds others.
  std::vector<CheckpointScore> scores() {
    std::vector<LineageEntry> lineage = lineage_of(run_.state(), trial_);
    std::erase_if(lineage, std::not_fn(&LineageEntry::is_kept));
    std::ranges::stable_sort(lineage, {},
                             [](const LineageEntry& entry) { return entry.attempt->start_step(); });
    std::map<const Attempt*, int64_t> last_steps;
    DiscardedSteps discarded(keys_.metrics.size());
    for (const LineageEntry& entry : lineage) {
      const int64_t last_step = last_steps[entry.attempt] =
          entry.handed_on ? entry.handed_on->step : kMaxSteps;
      if (!is_complete(discarded)) {
        add_discarded(samples_of(*entry.trial, *entry.attempt), last_step, discarded);
      }
    }
    std::vector<CheckpointScore> scores;
    for (const CheckpointPtr& save : trial_.checkpoints) {
      const auto [maker, attempt] = run_.state().maker_of(*save);
      if (!last_steps.contains(attempt) || save->step > last_steps[attempt]) continue;
      const std::optional<double> own = value_in_trainer_state(*save);
      std::optional<double> value = own ? own : reported_value(*maker, *attempt, save->step, discarded);
      if (!value && save->may_be_scored_a_step_early()) {
        value = reported_value(*maker, *attempt, save->step - 1, discarded);
      }
      scores.push_back(
          {save.get(), value.value_or(NAN), own.has_value(), !value && attempt->status == Status::running});
    }
    return scores;
  }

  const Samples& samples_of(const Trial& trial, const Attempt& attempt) {
    if (!samples_.contains(&attempt)) {
      samples_[&attempt] = read_raw_files(run_, trial.def.id, attempt, keys_, ignored_warnings_).samples;
    }
    return samples_[&attempt];
  }

 private:
  // For each rule of `keys_.metrics`, the step of each sample that its `discard` drops.
  using DiscardedSteps = std::vector<std::vector<double>>;

  bool is_complete(const DiscardedSteps& discarded) const {
    return std::ranges::equal(discarded, keys_.metrics, [](const auto& steps, const MetricRule& rule) {
      return steps.size() == rule.discard;
    });
  }

  void add_discarded(const Samples& samples, int64_t last_step, DiscardedSteps& discarded) const {
    for (size_t i = 0; i < discarded.size(); ++i) {
      const Series* series = samples.find(keys_.metrics[i].from);
      if (!series) continue;
      for (const Series::Point& point : series->points) {
        if (discarded[i].size() == keys_.metrics[i].discard) break;
        if (!(point.step > static_cast<double>(last_step))) discarded[i].push_back(point.step);
      }
    }
  }

  // Returns the samples of each of the steps at which a checkpoint may have its score.
  std::map<double, Samples> by_step(const Samples& samples) const {
    std::map<double, Samples> steps;
    for (const CheckpointPtr& save : trial_.checkpoints) {
      steps[static_cast<double>(save->step)];
      steps[static_cast<double>(save->step - 1)];
    }
    for (const Series& series : samples.all()) {
      for (const Series::Point& point : series.points) {
        const auto step = std::isnan(point.step) ? steps.end() : steps.find(point.step);
        if (step != steps.end()) step->second.add(series.name, point.value, point.step);
      }
    }
    return steps;
  }

  std::optional<double> reported_value(const Trial& maker, const Attempt& attempt, int64_t step,
                                       const DiscardedSteps& discarded) {
    if (!steps_.contains(&attempt)) steps_[&attempt] = by_step(samples_of(maker, attempt));
    return value_at(steps_[&attempt], step, discarded);
  }

  // Returns nothing if the metric was not reported with `step`, and NaN if it was but does not count.
  std::optional<double> value_at(const std::map<double, Samples>& steps, int64_t step,
                                 const DiscardedSteps& discarded) {
    const auto at = static_cast<double>(step);
    const Samples& of_step = steps.at(at);
    const auto row_of_step = [&](bool applies_discard) {
      for (size_t i = 0; i < discarded.size(); ++i) {
        keys_of_step_.metrics[i].discard = applies_discard ? std::ranges::count(discarded[i], at) : 0;
      }
      Row row{.params = unpack_params(trial_.present_params())};
      add_figures(of_step, keys_of_step_, row, ignored_warnings_);
      return row;
    };
    const Row row = row_of_step(true);
    if (find_field(row.metrics, metric_)) {
      return hidden_divergence(row.metrics) ? NAN : trial_value(row, metric_);
    }
    return find_field(row_of_step(false).metrics, metric_) ? std::optional<double>(NAN) : std::nullopt;
  }

  std::optional<double> value_in_trainer_state(const CommittedCheckpoint& save) {
    const std::string text = trainer_state_of(run_, save);
    if (text.empty()) return std::nullopt;
    Record record;
    try {
      collect_file(text, kTrainerState, "hf-trainer", record);
    } catch (const Error&) {
      return std::nullopt;
    }
    // The file holds every sample since step 0, so it shows by itself which are discarded.
    DiscardedSteps discarded(keys_.metrics.size());
    add_discarded(record.samples, kMaxSteps, discarded);
    return value_at(by_step(record.samples), save.step, discarded);
  }

  const RunFolder& run_;
  const Trial& trial_;
  const AnalysisKeys& keys_;
  AnalysisKeys keys_of_step_;  // a copy in which `discard` counts only the samples of the step being scored
  std::string metric_;
  std::map<const Attempt*, Samples> samples_;
  std::map<const Attempt*, std::map<double, Samples>> steps_;
  Warnings ignored_warnings_;
};

// Adds the checkpoints that the Trainer's own state names as best. The trial may resume from any of its
// latest checkpoints, so the state of each of those counts.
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

// An evaluation that runs beside the training reports a checkpoint's score after later checkpoints are saved.
// Such a checkpoint cannot be told from one that will never be scored, so only the newest few are held back.
void add_awaiting_score(const Trial& trial, const std::vector<CheckpointScore>& scores, Strings& paths) {
  constexpr size_t kMaxAwaitingScore = 4;
  const std::span all(trial.checkpoints);
  const auto latest = all.last(std::min<size_t>(all.size(), trial.attempts.back().budget.latest_to_keep()));
  size_t held = 0;
  for (auto score = scores.rbegin(); score != scores.rend() && held < kMaxAwaitingScore; ++score) {
    const auto is_this = [&](const CheckpointPtr& save) { return save.get() == score->checkpoint; };
    if (!score->may_still_come || std::ranges::any_of(latest, is_this)) continue;
    paths.push_back(score->checkpoint->path);
    ++held;
  }
}

// Onward's own measurements, and the matches of a regex with no group for the step, never have a step, so
// they never score a checkpoint.
bool may_have_steps(const AnalysisKeys& keys, const std::string& metric) {
  const MetricRule* rule = keys.rule_for(metric);
  return !contains(builtin_metric_names(), metric) && !(rule && rule->regex && !has_step_group(*rule->regex));
}

// Returns whether the metric's value can come from any step, and not only from the end of training.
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

bool is_on_disk(const RunFolder& run, const CommittedCheckpoint& save) {
  return run.files().inspect(run.layout().path_of(save)).has_value();
}

// A checkpoint that has changed is still named, since its owner may only have deleted the optimizer's state.
CheckpointChoice checked_choice(const RunFolder& run, const CommittedCheckpoint& save,
                                std::string warning = "") {
  if (!is_on_disk(run, save)) {
    return {.warning = fmt::format("the winner's checkpoint, of step {}, is no longer on disk.", save.step)};
  }
  if (const std::string damage = damage_to(run.files(), run.layout(), save); !damage.empty()) {
    warning += fmt::format("{}the winner's checkpoint is not as it was saved: {}.",
                           warning.empty() ? "" : " Also, ", damage);
  }
  return {run.layout().path_of(save), save.step, std::move(warning)};
}

bool has_had_checkpoints(const Trial& trial) {
  return std::ranges::any_of(std::span(trial.attempts).subspan(trial.superseded),
                             [](const Attempt& attempt) { return attempt.saves > 0 || attempt.given; });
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
  if (may_have_steps(scenario->analysis, objective->metric)) add_awaiting_score(trial, scores, paths);
  std::erase_if(scores, [](const CheckpointScore& score) { return !std::isfinite(score.value); });
  // On a tie the later checkpoint wins, because `keep` may keep that one anyway.
  std::ranges::reverse(scores);
  std::ranges::stable_sort(scores, {},
                           [&](const CheckpointScore& score) { return objective->cost_of(score.value); });
  scores.resize(std::min<size_t>(scores.size(), scenario->keep_best));
  for (const CheckpointScore& score : scores) paths.push_back(score.checkpoint->path);
  return paths;
}

CheckpointChoice checkpoint_with_value(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                                       const std::string& metric, double value) {
  if (!trial.latest() || !has_had_checkpoints(trial)) return {};
  if (trial.checkpoints.empty()) {
    return {.warning = fmt::format("the winner's checkpoints have all been deleted, as by 'onward clean'. To "
                                   "train it again: onward run --redo \"trial = '{}'\".",
                                   to_string(trial.def.id))};
  }
  CheckpointScorer scorer(run, trial, keys, metric);
  const std::vector<CheckpointScore> scores = scorer.scores();
  const CheckpointScore* closest = nullptr;
  const auto distance = [&](const CheckpointScore& score) {
    return std::tuple(!is_on_disk(run, *score.checkpoint), !score.is_from_trainer_state,
                      std::abs(score.value - value));
  };
  for (const CheckpointScore& score : scores) {
    if (matches(score, value) && (!closest || distance(score) <= distance(*closest))) closest = &score;
  }
  if (closest) return checked_choice(run, *closest->checkpoint);

  const CommittedCheckpoint& last = *trial.checkpoints.back();
  const std::string shown = fmt::format("{} {}", metric, format_quantity(value, ""));
  if (is_picked_from_any_step(keys, metric)) {
    std::string warning = fmt::format(
        "no checkpoint that was kept is known to have {}. Report it with the step of a checkpoint, and "
        "'keep_best' keeps that.",
        shown);
    if (is_on_disk(run, last)) {
      warning +=
          fmt::format(" The last, of step {}, is {}.", last.step, os::short_path(run.layout().path_of(last)));
    }
    return {.warning = warning};
  }
  const MetricRule* rule = keys.rule_for(metric);
  const bool is_last_sample = !rule || rule->reduce.value_or(Reduce::last) == Reduce::last;
  const bool differs = is_last_sample && !scores.empty() && std::isfinite(scores.back().value);
  if (!differs && !(scorer.samples_of(trial, *trial.latest()).last_step() > static_cast<double>(last.step))) {
    return checked_choice(run, last);
  }
  return checked_choice(
      run, last,
      fmt::format("no checkpoint was saved at the step that gave {}. This is the last, of step {}.", shown,
                  last.step));
}

const CommittedCheckpoint* latest_on_disk(const RunFolder& run, const Trial& trial) {
  for (auto save = trial.checkpoints.rbegin(); save != trial.checkpoints.rend(); ++save) {
    if (is_on_disk(run, **save)) return save->get();
  }
  return nullptr;
}

void add_checkpoint(const RunFolder& run, const Trial* trial, const AnalysisKeys& keys, Row& row) {
  const CommittedCheckpoint* latest = trial ? latest_on_disk(run, *trial) : nullptr;
  if (!latest) return;
  const auto objective = objective_of(keys);
  const double value = objective && is_finished(row.status) ? trial_value(row, objective->metric) : NAN;
  row.checkpoint = objective && std::isfinite(value)
                       ? checkpoint_with_value(run, *trial, keys, objective->metric, value).path
                       : run.layout().path_of(*latest);
}

std::string best_checkpoint_of(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys) {
  const CommittedCheckpoint* best = latest_on_disk(run, trial);
  if (const auto objective = best ? objective_of(keys) : std::nullopt) {
    double lowest_cost = INFINITY;
    for (const CheckpointScore& score : CheckpointScorer(run, trial, keys, objective->metric).scores()) {
      const double cost = objective->cost_of(score.value);
      if (!std::isfinite(cost) || cost > lowest_cost || !is_on_disk(run, *score.checkpoint)) continue;
      lowest_cost = cost;
      best = score.checkpoint;
    }
  }
  return best ? run.layout().path_of(*best) : "";
}

}  // namespace onward
