#include "analysis/comparison_warnings.h"

#include <algorithm>

#include "analysis/measurement_warnings.h"
#include "analysis/stale_results.h"
#include "base/shell_quote.h"
#include "base/unicode.h"

namespace onward {
namespace {

void append_lines(Strings& lines, const Strings& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Strings metrics_compared(const Comparison& result) {
  Strings metrics;
  for (const OverallChange& overall : result.overall) metrics.push_back(overall.objective.metric);
  return without_duplicates(metrics);
}

// How one variant's cells fared against the old ones.
struct PairCoverage {
  std::set<const Group*> old_cells;
  std::set<const Group*> answered;  // the old cells for which the variant has a result, good or bad
  bool has_added = false;
  bool has_judged = false;  // whether some cell could have regressed, or is broken
};

std::vector<PairCoverage> coverage_of(const Pairing& pairing, const Comparison& result) {
  std::vector<PairCoverage> variants(pairing.variants.size());
  const size_t metrics = result.differences.size() / pairing.pairs.size();
  for (size_t i = 0; i < result.differences.size(); ++i) {
    const Difference& difference = result.differences[i];
    const CellPair& pair = pairing.pairs[i / metrics];
    PairCoverage& coverage = variants[pair.variant];
    if (pair.before) coverage.old_cells.insert(pair.before);
    if (pair.before && difference.verdict != ChangeVerdict::removed) coverage.answered.insert(pair.before);
    coverage.has_added = coverage.has_added || !pair.before;
    coverage.has_judged = coverage.has_judged || (difference.before && difference.after) ||
                          difference.verdict == ChangeVerdict::broken;
  }
  return variants;
}

void warn_of_unpaired(const Pairing& pairing, Comparison& result) {
  const std::vector<PairCoverage> variants = coverage_of(pairing, result);
  Warnings alerts;
  Warnings warnings;
  for (size_t i = 0; i < variants.size(); ++i) {
    const PairCoverage& coverage = variants[i];
    const std::string about = pairing.variants[i].empty() ? "" : fmt::format("for {}, ", pairing.variants[i]);
    const std::string advice =
        coverage.has_added ? " If the added ones are the same cells, leave out of --key what differs." : "";
    const uint64_t gone = coverage.old_cells.size() - coverage.answered.size();
    if (gone > coverage.answered.size()) {
      alerts.add(
          "unpaired",
          fmt::format("{}most of the baseline is unpaired: a new result was found for only {} of its {}.{}",
                      about, with_commas(coverage.answered.size()),
                      count_of(coverage.old_cells.size(), "cell"), advice));
      continue;
    }
    if (gone > 0) {
      warnings.add("unpaired", fmt::format("{}{} of the old results had no new one to compare with.{}", about,
                                           count_of(gone, "cell"), advice));
    }
    if (!coverage.has_judged) {
      alerts.add("unmeasured", about + "no cell has a value on both sides, so a regression could not show.");
    }
  }
  append_lines(result.alerts, alerts.lines("other variant"));
  append_lines(result.warnings, warnings.lines("other variant"));
}

// Load generators print a time of 0, and exit with 0, when every request has failed.
void warn_of_zero_times(const MetricCatalog& catalog, Comparison& result) {
  static const Pattern unit_in_brackets(R"([(\[][nuµm]?s[)\]]$)");
  Warnings zeros;
  for (const Difference& difference : result.differences) {
    const std::string& metric = difference.objective.metric;
    if (difference.objective.goal != Goal::min || !difference.before || !difference.after ||
        difference.before->min <= 0 || difference.after->min != 0 ||
        !(catalog.is_timing(metric) || unit_in_brackets.is_in(metric))) {
      continue;
    }
    const std::string quoted = std::ranges::all_of(metric, is_name_char) ? metric : json::quoted(metric);
    zeros.add(metric, fmt::format("{} fell to exactly 0{}{}, which usually means that nothing was measured. "
                                  "To count that as a failure, add --require {}.",
                                  metric, difference.key.empty() ? "" : " for ",
                                  describe_params(difference.key), shell_quote(quoted + " > 0")));
  }
  append_lines(result.warnings, zeros.lines("other cell"));
}

Strings accelerators_of(const std::vector<Group>& groups) {
  Strings found;
  for (const Group& group : groups) {
    if (group.statuses[Status::ok] > 0 && !group.example->accelerator_model.empty()) {
      add_unique(found, group.example->accelerator_model);
    }
  }
  std::ranges::sort(found);
  return found;
}

void warn_of_stale_sources(const GroupedDataset& before, const GroupedDataset& after, const Pairing& pairing,
                           Comparison& result) {
  const uint64_t stale = count_stale_pairs(before.data, after.data, pairing.pairs, metrics_compared(result));
  const uint64_t measured = std::ranges::count_if(pairing.pairs, [](const CellPair& pair) {
    return pair.before && pair.after && pair.before->statuses[Status::ok] > 0 &&
           pair.after->statuses[Status::ok] > 0;
  });
  if (stale > 0) {
    (2 * stale > measured ? result.alerts : result.warnings)
        .push_back(fmt::format(
            "the results are stale: both sides have the very same trials in {} of {}, so a change could not "
            "show there. Measure the new side again, into a folder or file of its own.",
            with_commas(stale), count_of(measured, "cell")));
  } else if (const auto latest = unmeasured_commit(after.data)) {
    result.alerts.push_back(fmt::format(
        "the new results are stale: their run was last started at commit {}, but no ok trial ran at it. "
        "Measure again into a new folder, or with --redo.",
        *latest));
  } else if (const auto commit = shared_commit(pairing.pairs)) {
    result.notes.push_back(fmt::format("both sides ran at commit {}.", *commit));
  }
}

void warn_of_same_revisions(const Pairing& pairing, Comparison& result) {
  Warnings alerts;
  for (auto first = pairing.pairs.begin(); first != pairing.pairs.end();) {
    const auto last = std::find_if(first, pairing.pairs.end(),
                                   [&](const CellPair& pair) { return pair.variant != first->variant; });
    if (const auto commit = shared_commit({first, last})) {
      alerts.add("commit", fmt::format("{} and {} are the same commit, {}, so a change could not show.",
                                       result.baseline, pairing.variants[first->variant], *commit));
    }
    first = last;
  }
  append_lines(result.alerts, alerts.lines("other variant"));
}

// Names each revision's commit. Shards that started at different times may disagree on it.
void note_commits(const Dataset& data, Comparison& result) {
  std::map<std::string, std::set<std::string>> commits;
  for (const Row& row : data.rows) {
    if (row.conditions.is_of_revision) {
      commits[row.lookup(std::string(kRevisionName)).spelling()].insert(row.conditions.commit);
    }
  }
  Strings parts;
  for (const auto& [revision, found] : commits) {
    parts.push_back(fmt::format("'{}' is {}", revision, join({found.begin(), found.end()}, " and ")));
    if (found.size() > 1) result.alerts.push_back(fmt::format("the results mix commits: {}.", parts.back()));
  }
  result.notes.push_back(shortened(join(parts, ", "), 400) + ".");
}

void warn_of_unfinished(const Dataset& data, Comparison& result) {
  const uint64_t count =
      std::ranges::count_if(data.rows, [](const Row& row) { return !is_finished(row.status); });
  if (count == 0) return;
  (2 * count > data.rows.size() ? result.alerts : result.warnings)
      .push_back(fmt::format("the run is not finished: it has yet to run {} of its {}.", with_commas(count),
                             count_of(data.rows.size(), "trial")));
}

// The paired test has no use for a value whose partner failed, was never run, or ran at another time.
void note_values_outside_rounds(const Pairing& pairing, Comparison& result) {
  const size_t metrics = result.differences.size() / pairing.pairs.size();
  uint64_t left_out = 0;
  for (size_t i = 0; i < result.differences.size(); ++i) {
    const Difference& difference = result.differences[i];
    if (difference.test != NoiseTest::paired || !difference.before) continue;
    const CellPair& pair = pairing.pairs[i / metrics];
    left_out += pair.before->trial_values(difference.objective.metric).size() +
                pair.after->trial_values(difference.objective.metric).size() - 2 * difference.before->n;
  }
  if (left_out > 0) {
    result.notes.push_back(fmt::format("the paired test leaves out {} with no partner in the same round.",
                                       count_of(left_out, "value")));
  }
}

// After a branch has moved, a run measures only its new commit, and the machine may have changed since.
void warn_of_revisions_apart(Comparison& result) {
  if (std::ranges::any_of(result.differences,
                          [](const Difference& difference) { return difference.test == NoiseTest::welch; })) {
    result.warnings.emplace_back(
        "the revisions did not take turns, so a change in the machine's speed can pass for a change in the "
        "code. If one of them ran later, measure both again with 'onward run --redo true'.");
  }
}

}  // namespace

void warn_of_sources(const GroupedDataset& before, const GroupedDataset& after, const Pairing& pairing,
                     Comparison& result) {
  for (const GroupedDataset* side : {&before, &after}) {
    append_lines(result.source_warnings, side->data.warnings.lines());
  }
  warn_of_unpaired(pairing, result);
  warn_of_unfinished(after.data, result);
  warn_of_stale_sources(before, after, pairing, result);
  warn_of_zero_times(after.data.catalog, result);
  append_lines(result.warnings, pairing.warnings);
  if (const Strings was = accelerators_of(before.groups), now = accelerators_of(after.groups);
      was != now && !was.empty() && !now.empty()) {
    result.warnings.push_back(
        fmt::format("the accelerator models differ: the old ran on {}, and the new on {}.", join(was, ", "),
                    join(now, ", ")));
  }
  const Strings metrics = metrics_compared(result);
  if (const std::set<bool> was = starts_of(before.groups), now = starts_of(after.groups);
      was.size() == 1 && now.size() == 1 && was != now && has_start_up(metrics)) {
    result.warnings.push_back(
        fmt::format("only the {} trials started warm, so only the others' times include Python's start-up.",
                    was.contains(true) ? "old" : "new"));
  }
  for (const auto& [name, side] : {std::pair("old", &before), {"new", &after}}) {
    for (const std::string& warning : measurement_warnings(side->groups, metrics, side->data.catalog)) {
      result.warnings.push_back(fmt::format("{}: {}", name, warning));
    }
  }
}

void warn_of_variants(const GroupedDataset& source, const Pairing& pairing, Comparison& result) {
  result.source_warnings = source.data.warnings.lines();
  warn_of_unpaired(pairing, result);
  const bool has_revisions =
      std::ranges::any_of(source.data.rows, [](const Row& row) { return row.conditions.is_of_revision; });
  warn_of_unfinished(source.data, result);
  if (has_revisions) note_commits(source.data, result);
  if (has_revisions && pairing.key.front() == kRevisionName) {
    warn_of_same_revisions(pairing, result);
    warn_of_revisions_apart(result);
  }
  warn_of_zero_times(source.data.catalog, result);
  append_lines(result.warnings, pairing.warnings);
  append_lines(result.warnings,
               measurement_warnings(source.groups, metrics_compared(result), source.data.catalog));
  note_values_outside_rounds(pairing, result);
}

}  // namespace onward
