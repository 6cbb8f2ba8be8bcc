#include "report/winner.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/measurement_warnings.h"
#include "analysis/run_sequence.h"
#include "report/labels.h"
#include "spec/identity.h"

namespace onward {
namespace {

std::string name_of_cell(const Row& row) {
  const std::string name(trim(row.scenario + " " + describe_params(row.params)));
  return name.empty() || row.is_member ? short_id(row.trial) : name;
}

std::string name_of_batch(const Batch& batch) {
  return batch.is_part_of_history && batch.time ? "the results of " + format_timestamp(*batch.time)
                                                : batch.source;
}

std::optional<std::string> mixed_steps_warning(const std::vector<RankedCell>& cells) {
  std::set<int64_t> steps;
  for (const RankedCell& cell : cells) steps.insert(cell.steps.begin(), cell.steps.end());
  if (steps.size() < 2) return std::nullopt;
  Strings own;
  for (const int64_t count : cells.front().steps) own.push_back(with_commas(count));
  return fmt::format(
      "the ranked trials ran for different 'steps', from {} to {}, so they may not be comparable.{}",
      with_commas(*steps.begin()), with_commas(*steps.rbegin()),
      own.empty() ? "" : " The winner ran for " + join(own, " and ") + ".");
}

}  // namespace

std::string describe_score(const RankedCell& cell, const Objective& objective, const MetricCatalog& catalog) {
  const Statistics& found = cell.statistics;
  const std::string unit = catalog.unit_of(objective.metric);
  std::string mean = objective.metric + " " + format_quantity(found.mean, unit);
  if (found.n < 2) return mean;
  return fmt::format("{} ± {} (n = {}{})", mean, format_quantity(found.margin().value_or(0), unit),
                     with_commas(found.n), cell.is_confirmed ? ", on fresh seeds" : "");
}

std::string describe_other_means(const RankedCell& cell, const std::vector<Objective>& others,
                                 const MetricCatalog& catalog) {
  std::string text;
  for (size_t i = 0; i < others.size(); ++i) {
    text += fmt::format(", {} {}", others[i].metric,
                        format_quantity(cell.other_means[i], catalog.unit_of(others[i].metric)));
  }
  return text;
}

Strings winner_warnings(const std::vector<RankedCell>& cells, const Objective& objective,
                        const MetricCatalog& catalog, const std::function<Row(size_t)>& row_at) {
  const RankedCell& winner = cells.front();
  Strings warnings;
  if (const uint64_t others = winner.left_out.total(); others > 0) {
    warnings.push_back(fmt::format("the winner is ranked on {} of its {} repeats, without {}.",
                                   winner.rows.size(), winner.rows.size() + others,
                                   describe_counts(winner.left_out)));
  }
  if (winner.is_passed_over && !winner.is_on_front) {
    warnings.emplace_back(
        "the winner is not confirmed: every finalist broke a constraint on its fresh seeds.");
  }
  // No cell of a Pareto front is meant to be ahead of the rest, and `confirm` has ruled out the cells it
  // passed over.
  const auto rivals_end = winner.is_on_front
                              ? cells.begin() + 1
                              : std::find_if(cells.begin() + 1, cells.end(),
                                             [](const RankedCell& cell) { return cell.is_passed_over; });
  const std::span others(cells.begin() + 1, rivals_end);
  const auto has_better_mean = [&](const RankedCell& other) {
    return other.left_out[Status::stopped] > 0 &&
           objective.cost_of(other.statistics.mean) < objective.cost_of(winner.statistics.mean);
  };
  if (const auto rival = std::ranges::find_if(others, has_better_mean); rival != others.end()) {
    warnings.push_back(
        fmt::format("{} has {}, but ranks behind the winner because ASHA stopped {} of its repeats.",
                    name_of_cell(row_at(rival->rows.front())), describe_score(*rival, objective, catalog),
                    rival->left_out[Status::stopped]));
  } else if (winner.better_stopped && !winner.is_confirmed && !winner.is_on_front) {
    warnings.push_back(
        fmt::format("{} has a better {}, {}, but is 'stopped' for its score at a rung, and so cannot win.",
                    short_id(row_at(winner.better_stopped->row).trial), objective.metric,
                    format_quantity(winner.better_stopped->value, catalog.unit_of(objective.metric))));
  }
  const auto is_close = [&](const RankedCell& other) {
    return !has_better_mean(other) && !winner.differs_clearly_from(other);
  };
  if (const auto rival = std::ranges::find_if(others, is_close); rival != others.end()) {
    const auto more = static_cast<uint64_t>(std::count_if(rival + 1, others.end(), is_close));
    warnings.push_back(fmt::format("the winner is not clearly ahead of {}, with {}{}.",
                                   name_of_cell(row_at(rival->rows.front())),
                                   describe_score(*rival, objective, catalog),
                                   more > 0 ? ", or of " + count_of(more, "other cell") : ""));
  }
  if (auto warning = mixed_steps_warning(cells)) warnings.push_back(std::move(*warning));
  if (winner.statistics.min == 0 && objective.goal == Goal::min && catalog.is_timing(objective.metric)) {
    warnings.push_back(fmt::format(
        "the winner has a {} of exactly 0, which often means that nothing was measured.", objective.metric));
  }
  const Row row = row_at(winner.rows.front());
  const bool should_vary =
      !catalog.is_incidental(objective.metric) && !find_field(row.params, objective.metric);
  if (should_vary && winner.rows.size() > 1 && winner.statistics.min == winner.statistics.max) {
    warnings.push_back(fmt::format(
        "the winner's {} repeats have exactly the same {}. If the script does not use {{{{seed}}}} or "
        "ONWARD_SEED, they say nothing about luck.",
        with_commas(winner.rows.size()), objective.metric));
  }
  const auto started_otherwise = [&](const RankedCell& other) {
    return row_at(other.rows.front()).conditions.started_warm != row.conditions.started_warm;
  };
  if (has_start_up({objective.metric}) && std::ranges::any_of(others, started_otherwise)) {
    warnings.emplace_back(kMixedStartsWarning);
  }
  for (const Field& metric : row.metrics) {
    if (!metric.value.is(Value::Kind::number) || std::isfinite(metric.value.as_number())) continue;
    warnings.push_back(
        fmt::format("the winner's {} is {}.", metric.name, format_quantity(metric.value.as_number(), "")));
    break;
  }
  return warnings;
}

std::optional<std::string> outdated_winner_warning(const std::vector<RankedCell>& cells,
                                                   const Objective& objective, const Dataset& data) {
  if (data.batches.size() < 2) return std::nullopt;
  const bool are_dated =
      std::ranges::all_of(data.batches, [](const Batch& batch) { return batch.time.has_value(); });
  const auto age_of = [&](const Row& row) {
    return std::pair(are_dated ? data.batches[row.batch].time : std::nullopt, row.batch);
  };
  const Row& winner = data.rows[cells.front().rows.front()];
  // A column that names each night's commit does not make another cell of it.
  const auto cell_of = [labels = date_and_commit_columns()](const Row& row) {
    auto params = row.params;
    std::erase_if(params, [&](const Field& param) { return contains(labels, param.name); });
    return cell_hash(row.scenario, params_hash(params));
  };
  const uint64_t own_cell = cell_of(winner);
  std::set<uint64_t> beside;
  for (const Row& row : data.rows) {
    if (row.batch == winner.batch) beside.insert(cell_of(row));
  }
  const Row* latest_own = &winner;
  const Row* latest_beside = &winner;
  for (const Row& row : data.rows) {
    if (!is_finished(row.status) || !beside.contains(cell_of(row))) continue;
    const Row*& latest = cell_of(row) == own_cell ? latest_own : latest_beside;
    if (age_of(row) > age_of(*latest)) latest = &row;
  }
  if (latest_own == &winner) {
    if (latest_beside == &winner) return std::nullopt;
    return fmt::format("the winner was not run again in {}, as other cells were.",
                       name_of_batch(data.batches[latest_beside->batch]));
  }
  const auto ranked = std::ranges::find_if(cells, [&](const RankedCell& cell) {
    const Row& row = data.rows[cell.rows.front()];
    return row.batch == latest_own->batch && cell_of(row) == own_cell;
  });
  return fmt::format("the winner is not the latest result of its cell. In {}, that cell {}.",
                     name_of_batch(data.batches[latest_own->batch]),
                     ranked != cells.end() ? "has " + describe_score(*ranked, objective, data.catalog)
                                           : fmt::format("is not ranked ({})", name_of(latest_own->status)));
}

Strings warnings_about(const BestTrial& best, const Dataset& data) {
  Strings warnings =
      winner_warnings(best.cells, best.objective, data.catalog, [&](size_t i) { return data.rows[i]; });
  if (best.is_lower_bound) warnings.emplace_back("the search has not ended, so a larger value may fit too.");
  if (!best.checkpoint.warning.empty()) warnings.push_back(best.checkpoint.warning);
  return warnings;
}

Strings notes_about(const BestTrial& best, const Dataset& data) {
  Strings notes;
  for (const auto& [scenario, objective, cell] : best.other_winners) {
    notes.push_back(fmt::format("the best of {} is {}, with {}. --where chooses a scenario.", scenario,
                                short_id(data.rows[cell.rows.front()].trial),
                                describe_score(cell, objective, data.catalog)));
  }
  if (!best.limiting_overrides.empty()) {
    notes.push_back(
        fmt::format("the last 'run' had --set {}, and only the trials of that spec are ranked. A 'run' "
                    "without it ranks those of the file.",
                    join(best.limiting_overrides, " --set ")));
  }
  return notes;
}

std::optional<std::string> unmeasured_lead_note(const BestTrial& best, const Dataset& data) {
  if (best.cells.size() < 2 || best.cells.front().statistics.margin()) return std::nullopt;
  // `method: largest` ranks by a parameter, which has no noise, and a PBT member cannot be repeated.
  if (find_field(best.row->params, best.objective.metric) || best.row->is_member) return std::nullopt;
  const RankedCell& next = best.cells[1];
  return fmt::format(
      "the winner has only one result, so its lead may be luck. The next best is {}, with {}. 'repeat', or "
      "'confirm' in a search, measures how sure the lead is.",
      short_id(data.rows[next.rows.front()].trial), describe_score(next, best.objective, data.catalog));
}

Strings describe_protected(const ProtectedTrials& kept) {
  constexpr size_t kMaxNamed = 10;
  if (kept.trials.empty()) {
    return {
        "note: no trial is the best, so no finished trial keeps its checkpoints. An 'objective', or a metric "
        "with a 'goal', names one."};
  }
  Strings lines;
  for (const auto& [trial, metric, version] :
       std::span(kept.winners).first(std::min(kept.winners.size(), kMaxNamed))) {
    lines.push_back(
        fmt::format("Keeping the checkpoints of {}, the best by {}{}.", short_id(trial), metric, version));
  }
  if (const size_t others = kept.trials.size() - lines.size(); others > 0) {
    lines.push_back(fmt::format(
        "Keeping the checkpoints of {}: winners' repeats, and trials that may yet win or be continued.",
        count_of(others, lines.empty() ? "trial" : "other trial")));
  }
  return lines;
}

}  // namespace onward
