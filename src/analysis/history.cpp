#include "analysis/history.h"

#include <algorithm>
#include <cmath>

#include "analysis/history_cells.h"
#include "base/unicode.h"
#include "os/parallel.h"

namespace onward {
namespace {

HistoryPoint point_in_run(size_t run, const std::vector<IndexedRow>& repeats, const std::string& metric) {
  HistoryPoint point{.run = run};
  std::vector<double> values;
  for (const IndexedRow& indexed : repeats) {
    const Row* row = indexed.row;
    const double value = row->status == Status::ok ? trial_value(indexed, metric) : NAN;
    if (std::isfinite(value)) values.push_back(value);
    if (!is_bad_ending(point.status) && row->status != Status::ok) point.status = row->status;
    if (std::isfinite(value) || point.commit.empty()) point.commit = commit_of(*row);
  }
  if (values.empty()) return point;
  point.value = mean_of(values);
  point.repeats = values.size();
  point.status = Status::ok;
  return point;
}

size_t count_values(const HistorySeries& series) {
  return std::ranges::count_if(series.points,
                               [](const HistoryPoint& point) { return point.value.has_value(); });
}

// Returns the changes of one series, the unconfirmed one included, and sets the levels of its points.
std::vector<HistoryChange> changes_in(HistorySeries& series, size_t index, size_t series_count) {
  std::vector<double> values;
  std::vector<size_t> positions;
  for (size_t i = 0; i < series.points.size(); ++i) {
    if (const std::optional<double>& value = series.points[i].value) {
      values.push_back(*value);
      positions.push_back(i);
    }
  }
  const ChangePoints found = find_change_points(values, series_count, kSignificance);
  std::vector<HistoryChange> changes;
  const auto add = [&](const ChangePoint& step, size_t end, ChangeVerdict verdict) {
    changes.push_back(
        {index, positions[step.position], positions[step.position - 1], end - step.position, step, verdict});
  };
  size_t end = values.size();
  if (found.unconfirmed) add(*found.unconfirmed, end, ChangeVerdict::inconclusive);
  const auto set_level = [&](size_t begin, double level) {
    while (end > begin) series.points[positions[--end]].level = level;
  };
  for (auto step = found.confirmed.rbegin(); step != found.confirmed.rend(); ++step) {
    const bool is_better = (step->after > step->before) == (series.objective.goal == Goal::max);
    add(*step, end, is_better ? ChangeVerdict::improved : ChangeVerdict::regressed);
    set_level(step->position, step->after);
  }
  set_level(0, found.confirmed.empty() ? median_of(values) : found.confirmed.front().before);
  return changes;
}

class HistoryAnalysis {
 public:
  HistoryAnalysis(const Dataset& data, const HistoryQuestion& question) : data_(data), question_(question) {}

  History find() {
    RunSequence sequence = sequence_of(data_, question_.sequence);
    if (sequence.runs.size() < 2) {
      throw bad_input(
          "a history needs several runs, and {} Name more sources, or with --by the parameter "
          "whose values are the runs.",
          question_.sequence.by.empty() ? "there is only one."
                                        : question_.sequence.by + " has only one value.");
    }
    const HistoryCells cells = cells_of(sequence, question_.sequence.key);
    result_ = {.runs = std::move(sequence.runs),
               .threshold = question_.threshold,
               .notes = std::move(sequence.notes),
               .warnings = std::move(sequence.warnings)};
    std::ranges::copy(cells.warnings, std::back_inserter(result_.warnings));
    add_series(cells);
    add_changes();
    for (const HistorySeries& series : result_.series) check_series(series);
    std::ranges::copy(gaps_.lines("other cell"), std::back_inserter(result_.warnings));
    for (HistoryRun& run : result_.runs) run.rows = {};
    return std::move(result_);
  }

 private:
  void add_series(const HistoryCells& cells) {
    const std::vector<Objective>& objectives = question_.objectives;
    std::vector<HistorySeries>& all = result_.series;
    all.resize(cells.cells.size() * objectives.size());
    os::in_parallel(cells.cells.size(), [&](size_t position) {
      const HistoryCell& cell = cells.cells[position];
      const auto own = std::span(all).subspan(position * objectives.size(), objectives.size());
      for (size_t i = 0; i < own.size(); ++i) {
        own[i] = {cell.key, objectives[i], data_.catalog.unit_of(objectives[i].metric)};
      }
      for (const CellInRun& run : cell.runs) {
        std::vector<IndexedRow> repeats;
        for (const Row* row : run.rows) repeats.emplace_back(*row);
        for (HistorySeries& series : own) {
          series.points.push_back(point_in_run(run.run, repeats, series.objective.metric));
        }
      }
    });
    std::erase_if(all, [&](const HistorySeries& series) {
      if (count_values(series) > 0) return false;
      gaps_.add("no " + series.objective.metric, fmt::format("{} has no {} in any run, and is left out.",
                                                             name_of_cell(series), series.objective.metric));
      return true;
    });
    if (std::ranges::none_of(all, [](const HistorySeries& series) { return count_values(series) > 1; })) {
      throw bad_input("no cell has a value in more than one run.{}",
                      cells.key.empty() ? ""
                                        : fmt::format(" Cells are told apart by {}; choose less with --key.",
                                                      join(cells.key, ", ")));
    }
  }

  void add_changes() {
    std::vector<HistorySeries>& all = result_.series;
    const size_t searched = std::ranges::count_if(
        all, [](const HistorySeries& series) { return count_values(series) > kMinLevelLength; });
    std::vector<std::vector<HistoryChange>> found(all.size());
    os::in_parallel(all.size(), [&](size_t i) { found[i] = changes_in(all[i], i, searched); });
    for (const std::vector<HistoryChange>& changes : found) {
      for (const HistoryChange& change : changes) {
        const bool is_confirmed = change.verdict != ChangeVerdict::inconclusive;
        // The small margin ensures that 110 against 100 does not pass 10% by rounding.
        if (std::abs(change.step.change()) > question_.threshold + 1e-12) {
          (is_confirmed ? result_.changes : result_.unconfirmed).push_back(change);
        } else if (is_confirmed && change.step.change() != 0) {
          ++result_.below_threshold;
        }
      }
    }
    for (std::vector<HistoryChange>* changes : {&result_.changes, &result_.unconfirmed}) {
      std::ranges::stable_sort(*changes, std::greater(), [&](const HistoryChange& change) {
        return std::pair(all[change.series].points[change.first_new].run, std::abs(change.step.change()));
      });
    }
  }

  static std::string name_of_cell(const HistorySeries& series) {
    Fields known = series.key;
    std::erase_if(known, [](const Field& part) { return part.value.is(Value::Kind::null); });
    return known.empty() ? "the only cell" : shortened(printable(describe_params(known)), 100);
  }

  // Warns where the lack of a change does not mean that all is well.
  void check_series(const HistorySeries& series) {
    const std::string& metric = series.objective.metric;
    if (const size_t count = count_values(series); count < 2 * kMinLevelLength) {
      gaps_.add(
          "short " + metric,
          fmt::format(
              "{} has {} in only {}, and a change needs {} on each side. 'onward compare' judges two runs.",
              name_of_cell(series), metric, count_of(count, "run"), kMinLevelLength));
    }
    auto after_last = series.points.end();
    while (!std::prev(after_last)->value) --after_last;
    const size_t last = std::prev(after_last)->run;
    const auto failure = std::find_if(after_last, series.points.end(), [](const HistoryPoint& point) {
      return point.status == Status::ok || is_bad_ending(point.status);
    });
    if (failure != series.points.end()) {
      gaps_.add("broken " + metric,
                fmt::format("{} has had no {} since {}: in {} it was {}.", name_of_cell(series), metric,
                            result_.runs[last].label, result_.runs[failure->run].label,
                            failure->status == Status::ok ? "ok, but with no finite value"
                                                          : name_of(failure->status)));
    } else if (result_.runs.size() - last > std::max(kMinLevelLength, longest_gap(series))) {
      gaps_.add("removed " + metric,
                fmt::format("{} has not run since {}.", name_of_cell(series), result_.runs[last].label));
    }
  }

  // Shards, and cells that run only once a week, are often absent without having been removed.
  static size_t longest_gap(const HistorySeries& series) {
    size_t longest = 0;
    for (size_t i = 1; i < series.points.size(); ++i) {
      longest = std::max(longest, series.points[i].run - series.points[i - 1].run);
    }
    return longest;
  }

  const Dataset& data_;
  const HistoryQuestion& question_;
  Warnings gaps_;
  History result_;
};

}  // namespace

History find_history(const Dataset& data, const HistoryQuestion& question) {
  return HistoryAnalysis(data, question).find();
}

}  // namespace onward
