#include "analysis/compare.h"

#include <algorithm>
#include <cmath>

#include "analysis/comparison_warnings.h"
#include "analysis/rounds.h"
#include "analysis/sample_spread.h"
#include "analysis/variants.h"

namespace onward {
namespace {

std::optional<Statistics> measured(const Group* group, const std::string& metric) {
  return group ? group->trial_statistics(metric) : std::nullopt;
}

// Returns why some trial of the group gave no value though it should have, or "" if none failed to.
std::string failure_reason_of(const Group& group, const std::string& metric) {
  for (const IndexedRow& indexed : group.indexed) {
    const Row* row = indexed.row;
    if (is_bad_ending(row->status)) {
      const std::string share = group.rows.size() > 1
                                    ? fmt::format("{} of {} ", group.statuses[row->status], group.rows.size())
                                    : "";
      return fmt::format("{}{}{}{}", share, name_of(row->status), row->evidence.empty() ? "" : ": ",
                         row->evidence);
    }
    if (row->status == Status::ok && !std::isfinite(trial_value(indexed, metric))) {
      return "ok, but with no finite " + metric;
    }
  }
  return "";
}

double failure_rate(const Group& group, const std::string& metric) {
  const auto tried = static_cast<double>(group.statuses[Status::ok] + group.statuses.count_if(is_bad_ending));
  return tried == 0 ? 0 : 1 - static_cast<double>(group.trial_values(metric).size()) / tried;
}

// A machine that slows down as a run goes on would count against the side that happened to need more repeats.
// So both sides count by as many of their first values as the shorter has.
void keep_equal_repeats(const Group& before, const Group& after, Difference& found) {
  std::vector<double> old_values = before.trial_values(found.objective.metric);
  std::vector<double> new_values = after.trial_values(found.objective.metric);
  const size_t count = std::min(old_values.size(), new_values.size());
  if (count < 2) return;
  old_values.resize(count);
  new_values.resize(count);
  found.before = statistics_of(old_values);
  found.after = statistics_of(new_values);
}

// Applies the best test that the two cells allow, if both have values.
void test_for_noise(const Group& before, const Group& after, bool may_share_rounds, Difference& found) {
  if (!found.before || !found.after) return;
  const std::string& metric = found.objective.metric;
  const Rounds rounds = may_share_rounds ? shared_rounds(before, after, metric) : Rounds();
  if (before.example->stops_when_precise || after.example->stops_when_precise) {
    keep_equal_repeats(before, after, found);
  }
  const bool is_interleaved = 2 * rounds.before.size() > std::min(found.before->n, found.after->n);
  if (const auto paired = is_interleaved ? paired_test(rounds.before, rounds.after) : std::nullopt) {
    found.test = NoiseTest::paired;
    found.p_value = paired->p_value;
    found.before.emplace(statistics_of(rounds.before)).mean = paired->before;
    found.after.emplace(statistics_of(rounds.after)).mean = paired->after;
  } else if (const auto p_value = p_value_of_difference(*found.before, *found.after)) {
    found.test = NoiseTest::welch;
    found.p_value = p_value;
  } else if (const auto is_within = is_within_sample_spread(before, after, metric)) {
    found.test = NoiseTest::spread;
    found.is_within_spread = *is_within;
  }
}

bool is_unfinished(const Group& cell) { return cell.statuses.count_if(is_finished) < cell.rows.size(); }

// Gives every verdict but those that need the p-values of all cells, which judge() adds later.
Difference difference_of(const CellPair& pair, const Objective& objective, bool may_share_rounds) {
  const Group* before = pair.before;
  const Group* after = pair.after;
  Difference found{pair.key, objective, measured(before, objective.metric),
                   measured(after, objective.metric)};
  const std::string failure = after ? failure_reason_of(*after, objective.metric) : "";
  if (!before || !after) {
    found.verdict = before ? ChangeVerdict::removed : ChangeVerdict::added;
    found.reason = failure;
    return found;
  }
  if (found.before && found.after) check_same_unit(*before, *after);
  const double share_before = failure_rate(*before, objective.metric);
  const double share_more = failure_rate(*after, objective.metric) - share_before;
  if (found.before && share_more > 0) {
    // A cell that was flaky already may just have been unlucky.
    found.verdict = share_before == 0 || !found.after || share_more >= 0.5 ? ChangeVerdict::broken
                                                                           : ChangeVerdict::inconclusive;
    found.reason = failure;
  } else if (found.before && !found.after) {
    found.verdict = is_unfinished(*after) ? ChangeVerdict::inconclusive : ChangeVerdict::removed;
    found.reason = name_of(after->rows.back()->status);
  } else if (!found.before && (is_unfinished(*before) || is_unfinished(*after))) {
    found.verdict = ChangeVerdict::inconclusive;
    found.reason = "not finished";
  } else if (!found.before) {
    found.verdict = !found.after                                   ? ChangeVerdict::missing
                    : before->statuses.count_if(is_bad_ending) > 0 ? ChangeVerdict::fixed
                                                                   : ChangeVerdict::added;
  }
  const bool is_open = found.verdict == ChangeVerdict::same || found.verdict == ChangeVerdict::inconclusive;
  if (is_open) test_for_noise(*before, *after, may_share_rounds, found);
  return found;
}

void judge(Comparison& result) {
  std::vector<double> p_values;
  for (const Difference& difference : result.differences) {
    if (difference.p_value) p_values.push_back(*difference.p_value);
  }
  p_values = adjusted_for_many(p_values);
  auto next = p_values.begin();
  for (Difference& difference : result.differences) {
    if (difference.p_value) difference.p_value = *next++;
    if ((difference.verdict != ChangeVerdict::same && difference.verdict != ChangeVerdict::inconclusive) ||
        !difference.before || !difference.after) {
      continue;
    }
    // The small margin ensures that 110 against 100 does not pass 10% by rounding.
    if (std::abs(difference.change().value_or(0)) <=
        result.threshold_of(difference.objective.metric) + 1e-12) {
      continue;
    }
    if (difference.is_within_spread && difference.reason.empty()) {
      difference.reason = "within the spread of the samples";
    }
    const bool is_better =
        (difference.after->mean > difference.before->mean) == (difference.objective.goal == Goal::max);
    difference.verdict = difference.p_value > kSignificance || difference.is_within_spread
                             ? ChangeVerdict::inconclusive
                         : is_better ? ChangeVerdict::improved
                                     : ChangeVerdict::regressed;
  }
}

void add_geometric_means(Comparison& result) {
  std::vector<std::vector<double>> ratios(result.overall.size());
  for (const Difference& difference : result.differences) {
    ++result.overall[difference.overall].all_cells;
    if (difference.before && difference.after && difference.before->mean > 0 && difference.after->mean > 0) {
      ratios[difference.overall].push_back(difference.after->mean / difference.before->mean);
    }
  }
  for (size_t i = 0; i < ratios.size(); ++i) {
    result.overall[i].cells = ratios[i].size();
    if (!ratios[i].empty()) result.overall[i].change = geometric_mean_of(ratios[i]) - 1;
  }
}

// Fills in a Comparison that has only its baseline and thresholds.
void judge_pairs(const Pairing& pairing, const std::vector<Objective>& objectives, Comparison& result) {
  result.key = pairing.key;
  for (const std::string& variant : pairing.variants) {
    for (const Objective& objective : objectives) result.overall.push_back({variant, objective});
  }
  for (const CellPair& pair : pairing.pairs) {
    result.paired_cells += pair.before && pair.after ? 1 : 0;
    for (size_t i = 0; i < objectives.size(); ++i) {
      result.differences.push_back(difference_of(pair, objectives[i], !result.baseline.empty()));
      result.differences.back().overall = pair.variant * objectives.size() + i;
    }
  }
  const auto is_informative = [](const Difference& d) {
    return (d.before && d.after) || d.verdict == ChangeVerdict::broken || d.verdict == ChangeVerdict::fixed;
  };
  if (std::ranges::none_of(result.differences, is_informative)) {
    throw bad_input("no rows that pair have a value on both sides, so nothing can be compared.");
  }
  judge(result);
  add_geometric_means(result);
}

}  // namespace

std::optional<double> Difference::change() const {
  if (!before || !after) return std::nullopt;
  return before->mean == after->mean ? 0 : after->mean / before->mean - 1;
}

uint64_t Comparison::count(ChangeVerdict verdict) const {
  return std::ranges::count(differences, verdict, &Difference::verdict);
}

double Comparison::threshold_of(const std::string& metric) const {
  const auto own = metric_thresholds.find(metric);
  return own == metric_thresholds.end() ? threshold : own->second;
}

bool Gate::fails(const Comparison& comparison) const {
  return (fails_on_alerts && !comparison.alerts.empty()) ||
         std::ranges::any_of(comparison.differences, [&](const Difference& each) { return fails(each); });
}

Comparison compare(const Dataset& before, const Dataset& after, const std::vector<Objective>& objectives,
                   Strings key, double threshold, std::map<std::string, double> metric_thresholds) {
  const std::vector<Group> old_groups = group_rows(before, Batches::pooled, key);
  const std::vector<Group> new_groups = group_rows(after, Batches::pooled, key);
  const Pairing pairing = pair_sources(before, old_groups, after, new_groups, std::move(key));
  Comparison result{.threshold = threshold, .metric_thresholds = std::move(metric_thresholds)};
  judge_pairs(pairing, objectives, result);
  warn_of_sources({before, old_groups}, {after, new_groups}, pairing, result);
  return result;
}

Comparison compare_variants(const Dataset& data, const VariantChoice& choice,
                            const std::vector<Objective>& objectives, Strings key, double threshold,
                            std::map<std::string, double> metric_thresholds) {
  Strings names = key;
  std::ranges::copy(Variants(choice.by, data.rows).names(), std::back_inserter(names));
  const std::vector<Group> groups = group_rows(data, Batches::pooled, names);
  const Pairing pairing = pair_variants(data, groups, choice, std::move(key));
  Comparison result{.baseline = describe_params({{choice.by, Value::text(choice.baseline)}}),
                    .threshold = threshold,
                    .metric_thresholds = std::move(metric_thresholds)};
  judge_pairs(pairing, objectives, result);
  warn_of_variants({data, groups}, pairing, result);
  return result;
}

Fields fields_of(const Difference& difference) {
  const auto mean = [](const std::optional<Statistics>& side) {
    return side ? Value::number(side->mean) : Value();
  };
  const auto count = [](const std::optional<Statistics>& side) { return Value::count(side ? side->n : 0); };
  return {{"key", Value::map(difference.key)},
          {"metric", Value::text(difference.objective.metric)},
          {"old", mean(difference.before)},
          {"new", mean(difference.after)},
          {"change", number_or_null(difference.change())},
          {"verdict", Value::text(name_of(difference.verdict))},
          {"old_n", count(difference.before)},
          {"new_n", count(difference.after)},
          {"p_value", number_or_null(difference.p_value)},
          {"reason", text_or_null(difference.reason)}};
}

Fields fields_of(const Difference& difference, const Comparison& comparison) {
  const OverallChange& overall = comparison.overall[difference.overall];
  Fields fields = fields_of(difference);
  fields.insert(fields.end(),
                {{"noise_test", text_or_null(kNoiseTestNames[static_cast<size_t>(difference.test)])},
                 {"change_threshold", Value::number(comparison.threshold_of(difference.objective.metric))},
                 {"geomean_change", number_or_null(overall.change)},
                 {"geomean_cells", Value::count(overall.cells)},
                 {"alert", text_or_null(join(comparison.alerts, " "))}});
  return fields;
}

}  // namespace onward
