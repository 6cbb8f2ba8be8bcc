#include "analysis/stale_results.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "spec/repository.h"

namespace onward {
namespace {

// Returns a text for each `ok` trial with a timestamp, which is equal for its copies, in saved results too. A
// file's date may be coarse, so the values are part of it.
std::set<std::string> dated_trials(const Group& cell, const Strings& metrics) {
  std::set<std::string> trials;
  for (const IndexedRow& indexed : cell.indexed) {
    const Row& row = *indexed.row;
    if (row.status != Status::ok || !row.timestamp) continue;
    std::string text = fmt::format("{} {}", format_timestamp(*row.timestamp), trial_value(indexed, "wall_s"));
    for (const std::string& metric : metrics) text += fmt::format(" {}", trial_value(indexed, metric));
    trials.insert(std::move(text));
  }
  return trials;
}

bool share_a_dated_trial(const CellPair& pair, const Strings& metrics) {
  const std::set<std::string> old_trials = dated_trials(*pair.before, metrics);
  return std::ranges::any_of(dated_trials(*pair.after, metrics),
                             [&](const std::string& trial) { return old_trials.contains(trial); });
}

// Without dates, only timings can tell a copy, because a size or a count is the same in every honest run. A
// few coarse timings may be equal by chance.
bool have_same_timings(std::span<const CellPair> pairs, const Strings& metrics,
                       const MetricCatalog& catalog) {
  constexpr size_t kBeyondChance = 5;
  std::set<double> timings;
  for (const std::string& metric : metrics) {
    if (!catalog.is_timing(metric)) continue;
    for (const CellPair& pair : pairs) {
      if (!pair.before || !pair.after) continue;
      const std::vector<double> values = pair.before->trial_values(metric);
      if (values != pair.after->trial_values(metric)) return false;
      timings.insert(values.begin(), values.end());
    }
  }
  return timings.size() >= kBeyondChance;
}

}  // namespace

uint64_t count_stale_pairs(const Dataset& before, const Dataset& after, std::span<const CellPair> pairs,
                           const Strings& metrics) {
  const auto is_dated = [](const Dataset& data) {
    return std::ranges::any_of(data.rows, [](const Row& row) { return row.timestamp.has_value(); });
  };
  const bool has_dates = is_dated(before) && is_dated(after);
  const bool is_copy = !has_dates && (before.batches.front().source == after.batches.front().source ||
                                      have_same_timings(pairs, metrics, after.catalog));
  return std::ranges::count_if(pairs, [&](const CellPair& pair) {
    if (!pair.before || !pair.after || pair.before->statuses[Status::ok] == 0 ||
        pair.after->statuses[Status::ok] == 0) {
      return false;
    }
    return has_dates ? share_a_dated_trial(pair, metrics) : is_copy;
  });
}

std::optional<std::string> unmeasured_commit(const Dataset& data) {
  std::vector<std::set<std::string>> measured(data.batches.size());
  for (const Row& row : data.rows) {
    if (row.status == Status::ok && !row.conditions.is_of_revision) {
      measured[row.batch].insert(row.conditions.commit);
    }
  }
  for (size_t i = 0; i < measured.size(); ++i) {
    if (!data.batches[i].run || measured[i].empty()) continue;
    const auto& starts = data.batches[i].run->state().starts();
    const std::string latest = starts.back().record.describe_commit();
    std::set<std::string> others;
    for (const auto& start : starts) others.insert(start.record.describe_commit());
    others.erase(latest);
    others.erase("");
    if (!latest.empty() && std::ranges::includes(others, measured[i])) return latest;
  }
  return std::nullopt;
}

std::optional<std::string> shared_commit(std::span<const CellPair> pairs) {
  const auto commits_of = [&](const Group* CellPair::*side) {
    std::set<std::string_view> commits;
    for (const CellPair& pair : pairs) {
      if (!(pair.*side)) continue;
      for (const Row* row : (pair.*side)->rows) {
        if (row->status == Status::ok) commits.insert(row->conditions.commit);
      }
    }
    return commits;
  };
  const std::set<std::string_view> commits = commits_of(&CellPair::before);
  if (commits.size() != 1 || commits.contains("") || commits != commits_of(&CellPair::after)) {
    return std::nullopt;
  }
  return std::string(*commits.begin());
}

Strings moved_revisions(const Dataset& data) {
  Strings moved;
  for (const Batch& batch : data.batches) {
    if (!batch.run) continue;
    const RunStarted& start = batch.run->state().starts().back().record;
    for (const Checkout& checkout : start.checkouts) {
      try {
        const std::string now =
            Repository(start.directory)
                .commit_of(checkout.revision == kWorkingTree ? "HEAD" : checkout.revision);
        if (now != checkout.git_commit) add_unique(moved, checkout.revision);
      } catch (const Error&) {
        // The run may be read on another machine, or after its branch was deleted.
      }
    }
  }
  return moved;
}

}  // namespace onward
