#include "analysis/speedup.h"

#include <algorithm>
#include <cmath>

#include "analysis/measurement_warnings.h"
#include "analysis/statistics.h"
#include "base/shell_quote.h"
#include "base/suggest.h"

namespace onward {
namespace {

Estimate geomean_of(const std::vector<Estimate>& estimates) {
  double logs = 0;
  double squares = 0;
  for (const auto& [value, error] : estimates) {
    logs += std::log(value);
    squares += std::pow(error / value, 2);
  }
  const auto n = static_cast<double>(estimates.size());
  const double mean = n == 1 ? estimates.front().value : std::exp(logs / n);
  return {mean, mean / n * std::sqrt(squares)};
}

// A variant's cells at one time. Sources that have no cell in common, such as shards, share one snapshot.
struct Snapshot {
  Value variant;
  std::vector<const Group*> groups;
  std::map<std::string, const Group*> by_key;
};

class SpeedupAnalysis {
 public:
  SpeedupAnalysis(const Dataset& data, const SpeedupQuestion& question) : data_(data), question_(question) {
    Strings names = question.key;
    names.push_back(question.by);
    groups_ = group_rows(data, Batches::apart, names);
    const bool are_dated =
        std::ranges::all_of(data.batches, [](const Batch& batch) { return batch.time.has_value(); });
    std::ranges::stable_sort(groups_, {}, [&](const Group& group) {
      return std::pair(are_dated ? batch_of(group).time : std::nullopt, group.example->batch);
    });
    result_.key = question.key.empty() ? varying_names(groups_) : question.key;
    std::erase(result_.key, question.by);
    // Variants may well differ in their hardware.
    if (question.key.empty() && !any_variant_has_several_models()) {
      std::erase(result_.key, "accelerator_model");
    }
  }

  Speedups compute() {
    check_models();
    take_snapshots();
    carry_cells_forward();
    choose_baselines();
    const std::string advice = advice_on_key();
    std::map<std::string, size_t> latest;
    for (const Snapshot& snapshot : snapshots_) {
      latest[snapshot.variant.canonical()] = result_.history.size();
      result_.history.push_back(speedups_of(snapshot, advice));
    }
    for (const auto& [variant, position] : latest) result_.history[position].is_latest = true;
    if (!has_paired_) {
      throw bad_input("no measured row pairs with a baseline{}.{}",
                      result_.key.empty() ? "" : " by " + join(result_.key, ", "), advice);
    }
    add_warnings();
    return std::move(result_);
  }

 private:
  const Batch& batch_of(const Group& group) const { return data_.batches[group.example->batch]; }
  Value variant_of(const Group& group) const { return group.example->lookup(question_.by); }
  std::string key_of(const Group& group) const { return canonical_key(group.values_of(result_.key)); }
  bool is_baseline(const Value& variant) const {
    return variant.canonical() == Value::infer(question_.baseline).canonical() ||
           variant.spelling() == question_.baseline;
  }

  std::optional<Estimate> measure(const Group& group) const {
    const std::vector<double> values = group.observations(question_.metric);
    if (values.empty() || mean_of(values) <= 0) return std::nullopt;
    const Statistics found = statistics_of(values);
    return Estimate{found.mean, found.stddev.value_or(0)};
  }

  std::map<std::string, Strings> models_by_variant() const {
    std::map<std::string, Strings> models;
    for (const Group& group : groups_) {
      if (group.statuses[Status::ok] == 0 || group.example->accelerator_model.empty()) continue;
      add_unique(models[variant_of(group).canonical()], group.example->accelerator_model);
    }
    return models;
  }

  bool any_variant_has_several_models() const {
    return std::ranges::any_of(models_by_variant(),
                               [](const auto& entry) { return entry.second.size() > 1; });
  }

  void check_models() {
    Strings all;
    for (const auto& [variant, models] : models_by_variant()) {
      for (const std::string& model : models) add_unique(all, model);
    }
    if (all.size() < 2 || question_.by == "accelerator_model") return;
    if (any_variant_has_several_models() && !contains(question_.key, "accelerator_model")) {
      throw bad_input(
          "the results are from different accelerator models: {}. Choose one with --where, or put "
          "accelerator_model in --key.",
          join(all, ", "));
    }
    if (!contains(question_.key, "accelerator_model")) {
      result_.warnings.push_back(
          fmt::format("the variants ran on different accelerator models: {}.", join(all, ", ")));
    }
  }

  void take_snapshots() {
    std::map<std::string, size_t> latest;
    for (auto next = groups_.begin(); next != groups_.end();) {
      std::vector<Snapshot> fresh;  // the snapshots of this batch
      std::map<std::string, size_t> positions;
      const uint32_t batch = next->example->batch;
      for (; next != groups_.end() && next->example->batch == batch; ++next) {
        add_to_its_variant(*next, fresh, positions);
      }
      for (Snapshot& snapshot : fresh) {
        const auto [position, is_first] = latest.emplace(snapshot.variant.canonical(), snapshots_.size());
        if (!is_first && joins(snapshot, snapshots_[position->second])) {
          Snapshot& earlier = snapshots_[position->second];
          earlier.groups.insert(earlier.groups.end(), snapshot.groups.begin(), snapshot.groups.end());
          earlier.by_key.merge(snapshot.by_key);
          continue;
        }
        position->second = snapshots_.size();
        snapshots_.push_back(std::move(snapshot));
      }
    }
  }

  void add_to_its_variant(const Group& group, std::vector<Snapshot>& snapshots,
                          std::map<std::string, size_t>& positions) const {
    const Value variant = variant_of(group);
    const size_t position = positions.emplace(variant.canonical(), snapshots.size()).first->second;
    Snapshot* snapshot =
        position < snapshots.size() ? &snapshots[position] : &snapshots.emplace_back(Snapshot{variant});
    const auto [other, is_new] = snapshot->by_key.emplace(key_of(group), &group);
    if (!is_new) throw ambiguous_key(*other->second, group, result_.key);
    snapshot->groups.push_back(&group);
  }

  // A source that reruns a few cells leaves the others as they were. In a dated history, each date stands
  // alone.
  void carry_cells_forward() {
    std::map<std::string, const Snapshot*> latest;
    for (Snapshot& snapshot : snapshots_) {
      const Snapshot* earlier = std::exchange(latest[snapshot.variant.canonical()], &snapshot);
      if (!earlier || batch_of(*snapshot.groups.front()).is_part_of_history) continue;
      for (const Group* group : earlier->groups) {
        if (snapshot.by_key.emplace(key_of(*group), group).second) snapshot.groups.push_back(group);
      }
    }
  }

  bool joins(const Snapshot& later, const Snapshot& earlier) const {
    const Batch& batch = batch_of(*later.groups.front());
    return !(batch.is_part_of_history && batch.time != batch_of(*earlier.groups.front()).time) &&
           std::ranges::none_of(later.by_key,
                                [&](const auto& entry) { return earlier.by_key.contains(entry.first); });
  }

  void choose_baselines() {
    Strings variants;
    bool is_there = false;
    for (const Snapshot& snapshot : snapshots_) {
      variants.push_back(snapshot.variant.spelling());
      if (!is_baseline(snapshot.variant)) continue;
      is_there = true;
      for (const auto& [key, group] : snapshot.by_key) {
        if (measure(*group) && (question_.from_latest || !baselines_.contains(key))) baselines_[key] = group;
      }
    }
    if (!is_there) {
      throw bad_input("no row has {} = {}. {}", question_.by, question_.baseline,
                      suggest(question_.baseline, without_duplicates(variants), "Its values are"));
    }
    if (baselines_.empty()) {
      throw bad_input("no ok trial with {} = {} has a {} above zero.", question_.by, question_.baseline,
                      question_.metric);
    }
  }

  std::string why_unmeasured(const Group& group) const {
    return std::string(group.statuses[Status::ok] > 0 ? "no value" : name_of(group.rows.back()->status));
  }

  VariantSpeedups speedups_of(const Snapshot& snapshot, const std::string& advice) {
    const Group& first = *snapshot.groups.front();
    VariantSpeedups found{snapshot.variant, batch_of(first).time, batch_of(first).source, false,
                          is_baseline(snapshot.variant)};
    std::map<std::string, size_t> positions;
    std::vector<std::vector<Estimate>> by_workload;
    for (const Group* group : snapshot.groups) {
      const Value workload = result_.key.empty() ? Value() : group->example->lookup(result_.key.front());
      const auto [position, is_new] = positions.emplace(workload.canonical(), by_workload.size());
      if (is_new) {
        found.workloads.push_back({workload});
        by_workload.emplace_back();
      }
      const auto own = measure(*group);
      const auto baseline = baselines_.find(key_of(*group));
      const auto base = baseline == baselines_.end() ? std::nullopt : measure(*baseline->second);
      if (!own || !base) {
        const std::string why = own ? "no baseline" : why_unmeasured(*group);
        found.workloads[position->second].why_not = why;
        left_out_.add(why, fmt::format("{} is left out: {}.{}", describe_params(group->values_of(with_by())),
                                       why, own ? advice : ""));
        continue;
      }
      check_same_unit(*group, *baseline->second);
      const double ratio = question_.goal == Goal::min ? base->value / own->value : own->value / base->value;
      by_workload[position->second].push_back(
          {ratio, ratio * std::hypot(own->error / own->value, base->error / base->value)});
      found.is_baseline = found.is_baseline && baseline->second == group;
      has_paired_ = has_paired_ || baseline->second != group;
    }
    std::vector<Estimate> all;
    for (size_t i = 0; i < by_workload.size(); ++i) {
      if (!by_workload[i].empty()) found.workloads[i].speedup = all.emplace_back(geomean_of(by_workload[i]));
    }
    if (!all.empty()) found.geomean = geomean_of(all);
    return found;
  }

  Strings with_by() const {
    Strings names = result_.key;
    names.push_back(question_.by);
    return names;
  }

  // When rows do not pair, the usual cause is a parameter that each variant has its own value of.
  std::string advice_on_key() const {
    Strings better = result_.key;
    std::erase_if(better, [&](const std::string& name) {
      return std::ranges::all_of(snapshots_, [&](const Snapshot& snapshot) {
        const std::string first = snapshot.groups.front()->lookup(name).canonical();
        return std::ranges::all_of(snapshot.groups,
                                   [&](const Group* g) { return g->lookup(name).canonical() == first; });
      });
    });
    if (better == result_.key || snapshots_.size() < 2) return "";
    return " Try --key " + shell_quote(better.empty() ? question_.by : join(better, ",")) + ".";
  }

  void add_warnings() {
    for (const Strings& lines :
         {left_out_.lines("other cell"), measurement_warnings(groups_, {question_.metric}, data_.catalog)}) {
      result_.warnings.insert(result_.warnings.end(), lines.begin(), lines.end());
    }
  }

  const Dataset& data_;
  const SpeedupQuestion& question_;
  std::vector<Group> groups_;
  std::vector<Snapshot> snapshots_;
  std::map<std::string, const Group*> baselines_;
  bool has_paired_ = false;
  Warnings left_out_;
  Speedups result_;
};

}  // namespace

std::vector<double> VariantSpeedups::values() const {
  std::vector<double> found;
  for (const WorkloadSpeedup& workload : workloads) {
    if (workload.speedup) found.push_back(workload.speedup->value);
  }
  return found;
}

Speedups compute_speedups(const Dataset& data, const SpeedupQuestion& question) {
  return SpeedupAnalysis(data, question).compute();
}

}  // namespace onward
