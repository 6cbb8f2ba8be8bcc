#include "analysis/history_cells.h"

#include <algorithm>
#include <set>

#include "analysis/groups.h"
#include "base/unicode.h"
#include "formats/column_roles.h"
#include "spec/identity.h"

namespace onward {
namespace {

constexpr std::string_view kModel = "accelerator_model";

Group group_of(const Row& row) { return {.rows = {&row}, .example = &row, .indexed = {IndexedRow(row)}}; }

// Returns a hash of the row's scenario and parameters, without those that say when it was measured.
uint64_t settings_hash(const Row& row, const Strings& run_params) {
  uint64_t sum = 0;
  for (const auto& [name, value] : row.params) {
    sum += contains(run_params, name) ? 0 : param_hash(name, value);
  }
  return cell_hash(row.scenario, sum);
}

// How the values of one name are spread over the runs.
struct Spread {
  bool varies_within_a_run = false;
  std::set<std::string> values;  // of each run's first row
  std::vector<size_t> switches;  // the runs in which the value is not that of the run before

  // A version holds for a whole run and seldom comes back, whereas shards take turns.
  bool is_like_a_version() const { return !varies_within_a_run && switches.size() < 2 * values.size(); }
};

// Returns the spread of each name.
std::vector<Spread> spreads_of(const Strings& names, const std::vector<HistoryRun>& runs) {
  std::vector<Spread> spreads(names.size());
  Strings values(names.size());  // of the current run's first row
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const Row* row : runs[run].rows) {
      const IndexedRow indexed(*row);
      for (size_t i = 0; i < names.size(); ++i) {
        Spread& spread = spreads[i];
        if (spread.varies_within_a_run) continue;
        const std::string value = indexed.lookup(names[i]).canonical();
        if (row != runs[run].rows.front()) {
          spread.varies_within_a_run = value != values[i];
          continue;
        }
        if (run > 0 && value != values[i]) spread.switches.push_back(run);
        spread.values.insert(values[i] = value);
      }
    }
  }
  return spreads;
}

class CellFinder {
 public:
  explicit CellFinder(const RunSequence& sequence) : runs_(sequence.runs), run_params_(sequence.run_params) {
    std::set<std::string_view> seen{"scenario", kModel};
    for (const HistoryRun& run : runs_) {
      for (const Row* row : run.rows) {
        for (const Field& param : row->params) {
          if (seen.insert(param.name).second && !contains(run_params_, param.name)) {
            names_.push_back(param.name);
          }
        }
        if (row->status == Status::ok && !row->accelerator_model.empty()) {
          add_unique(models_, row->accelerator_model);
        }
      }
    }
    has_unit_param_ = std::ranges::any_of(names_, names_unit);
  }

  HistoryCells find(const Strings& key) {
    result_.key = key.empty() ? usual_key() : key;
    if (models_.size() > 1 && !contains(result_.key, kModel)) {
      result_.warnings.push_back(fmt::format(
          "the results are from different accelerator models, so a change may be one of hardware: {}. Put "
          "accelerator_model in --key to keep them apart.",
          join(models_, ", ")));
    } else if (models_.size() > 1 && key.empty()) {
      result_.warnings.push_back(
          fmt::format("each accelerator model has series of its own: {}.", join(models_, ", ")));
    }
    for (size_t run = 0; run < runs_.size(); ++run) {
      for (const Row* row : runs_[run].rows) add(*row, run, !key.empty());
    }
    return std::move(result_);
  }

 private:
  Strings usual_key() {
    const std::vector<Spread> spreads = spreads_of(names_, runs_);
    // Where each run has one cell, a setting that several runs share is likelier a benchmark than a version.
    const bool has_several_cells = std::ranges::any_of(spreads, &Spread::varies_within_a_run);
    Strings key;
    Strings constants;
    for (size_t i = 0; i < names_.size(); ++i) {
      const Spread& spread = spreads[i];
      if (!spread.varies_within_a_run && spread.switches.empty()) {
        if (names_[i] != "scenario") constants.push_back(names_[i]);
      } else if (spread.is_like_a_version() && (has_several_cells || spread.values.size() == runs_.size())) {
        warn_of_switches(names_[i], spread);
      } else {
        key.push_back(names_[i]);
      }
    }
    if (key.empty()) key = constants;
    if (models_.size() > 1) key.emplace_back(kModel);
    return key;
  }

  void warn_of_switches(const std::string& name, const Spread& spread) {
    const size_t first = spread.switches.front();
    const auto value_in = [&](size_t run) {
      return shortened(printable(runs_[run].rows.front()->lookup(name).to_json()), 60);
    };
    result_.warnings.push_back(fmt::format(
        "{} was {} and became {} in {}{}. The series go on across that; put it in --key to keep them apart.",
        name, value_in(first - 1), value_in(first), runs_[first].label,
        spread.switches.size() > 1 ? ", and changed " + count_of(spread.switches.size() - 1, "more time")
                                   : ""));
  }

  void add(const Row& row, size_t run, bool may_pool) {
    const IndexedRow indexed(row);
    Fields key;
    for (const std::string& name : result_.key) key.push_back({name, indexed.lookup(name)});
    const auto [position, is_new] = positions_.emplace(canonical_key(key), result_.cells.size());
    if (is_new) result_.cells.push_back({std::move(key)});
    std::vector<CellInRun>& runs = result_.cells[position->second].runs;
    if (!runs.empty() && runs.back().run == run) {
      if (may_pool) check_same_cell(*runs.back().rows.front(), row);
      runs.back().rows.push_back(&row);
      return;
    }
    if (!runs.empty() && has_unit_param_) check_same_unit(group_of(*runs.back().rows.front()), group_of(row));
    runs.push_back({run, {&row}});
  }

  void check_same_cell(const Row& one, const Row& other) const {
    const bool have_models = !one.accelerator_model.empty() && !other.accelerator_model.empty();
    if (settings_hash(one, run_params_) != settings_hash(other, run_params_) ||
        (have_models && one.accelerator_model != other.accelerator_model)) {
      throw ambiguous_key(group_of(one), group_of(other), result_.key);
    }
  }

  const std::vector<HistoryRun>& runs_;
  const Strings& run_params_;
  Strings names_{"scenario"};  // all that could tell cells apart, but the accelerator model
  Strings models_;
  bool has_unit_param_ = false;
  std::unordered_map<std::string, size_t> positions_;  // in result_.cells, by key
  HistoryCells result_;
};

}  // namespace

HistoryCells cells_of(const RunSequence& sequence, const Strings& key) {
  return CellFinder(sequence).find(key);
}

}  // namespace onward
