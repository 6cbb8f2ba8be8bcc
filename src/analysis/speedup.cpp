#include "analysis/speedup.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/measurement_warnings.h"
#include "analysis/variants.h"
#include "base/shell_quote.h"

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
  SpeedupAnalysis(const Dataset& data, const SpeedupQuestion& question)
      : data_(data),
        question_(question),
        variants_(question.by, data.rows),
        baseline_(variants_.find(question.baseline, data.rows).canonical()) {
    Strings names = question.key;
    names.insert(names.end(), variants_.names().begin(), variants_.names().end());
    groups_ = group_rows(data, Batches::apart, names);
    leave_out_other_benchmarks();
    const bool are_dated =
        std::ranges::all_of(data.batches, [](const Batch& batch) { return batch.time.has_value(); });
    std::ranges::stable_sort(groups_, {}, [&](const Group& group) {
      return std::pair(are_dated ? batch_of(group).time : std::nullopt, group.example->batch);
    });
    result_.key = question.key.empty() ? usual_key() : question.key;
    std::erase_if(result_.key, [&](const std::string& name) { return is_by(name); });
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
    if (!has_paired_ && has_measured_others_) {
      throw bad_input("no measured row pairs with a baseline{}.{}",
                      result_.key.empty() ? "" : " by " + join(result_.key, ", "), advice);
    }
    add_warnings();
    return std::move(result_);
  }

 private:
  const Batch& batch_of(const Group& group) const { return data_.batches[group.example->batch]; }
  Value variant_of(const Group& group) const { return variants_.of(*group.example); }
  bool is_by(const std::string& name) const { return contains(variants_.names(), name); }
  std::string key_of(const Group& group) const { return canonical_key(group.values_of(result_.key)); }
  bool is_baseline(const Value& variant) const { return variant.canonical() == baseline_; }

  // An argument such as /algo=std belongs to some of a file's benchmarks, and the rest are no variant of
  // those.
  void leave_out_other_benchmarks() {
    const auto has_argument = [&](const Group& group) { return group.has_name_part(variants_.names()); };
    if (std::ranges::none_of(groups_, has_argument)) return;
    std::erase_if(groups_, [&](const Group& group) {
      if (has_argument(group) || is_baseline(variant_of(group))) return false;
      left_out_.add("no variant", fmt::format("{} is left out: it has no {}.", group.label(), question_.by));
      return true;
    });
  }

  // Returns all that varies, but for what only restates the variant.
  Strings usual_key() {
    Strings key = varying_names(groups_, variants_.names());
    // Google Benchmark's families may be timed in different ways, as a CPU's and a GPU's are.
    if (is_by("family") && !contains(key, "name") && follows_variant("options")) std::erase(key, "options");
    // Variants may well differ in their hardware.
    if (!any_variant_has_several_models()) std::erase(key, "accelerator_model");
    if (!contains(key, "scenario") || shares_scenario_with_baseline()) return key;
    // Scenarios set the variant, and may set more along with it.
    Strings others;
    std::erase_if(key, [&](const std::string& name) {
      if (name == "scenario" || is_by(name)) return true;
      if (!follows_variant(name)) return false;
      others.push_back(name);
      return true;
    });
    if (!others.empty()) {
      result_.warnings.push_back(fmt::format("the variants also differ in {}.", join(others, ", ")));
    }
    return key;
  }

  // Returns whether each variant has only one value of `name`.
  bool follows_variant(const std::string& name) const {
    std::map<std::string, std::string> values;
    return std::ranges::all_of(groups_, [&](const Group& group) {
      const std::string value = group.lookup(name).canonical();
      return values.emplace(variant_of(group).canonical(), value).first->second == value;
    });
  }

  bool shares_scenario_with_baseline() const {
    std::map<std::string_view, bool> has_baseline;
    return std::ranges::any_of(groups_, [&](const Group& group) {
      const bool is_base = is_baseline(variant_of(group));
      return has_baseline.emplace(group.example->scenario, is_base).first->second != is_base;
    });
  }

  std::optional<Estimate> measure(const Group& group) const {
    const auto found = group.statistics(question_.metric);
    if (!found || found->mean <= 0) return std::nullopt;
    return Estimate{found->mean, found->stddev.value_or(0)};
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
    if (all.size() < 2 || is_by("accelerator_model")) return;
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
    for (const Snapshot& snapshot : snapshots_) {
      if (!is_baseline(snapshot.variant)) continue;
      for (const auto& [key, group] : snapshot.by_key) {
        if (measure(*group) && (question_.from_latest || !baselines_.contains(key))) baselines_[key] = group;
      }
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
    found.batch = first.example->batch;
    found.is_baseline_variant = found.is_baseline;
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
      has_measured_others_ = has_measured_others_ || (own && !is_baseline(snapshot.variant));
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
    names.insert(names.end(), variants_.names().begin(), variants_.names().end());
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
    if (snapshots_.size() < 2) return "";
    if (better == result_.key) return advice_on_by();
    return " Try --key " + shell_quote(better.empty() ? question_.by : join(better, ",")) + ".";
  }

  // A setting that only the other variants have is a part of the variant.
  std::string advice_on_by() const {
    Strings by = variants_.names();
    for (const std::string& name : result_.key) {
      const auto lacks_it = [&](const auto& entry) {
        return entry.second->lookup(name).is(Value::Kind::null);
      };
      if (std::ranges::all_of(baselines_, lacks_it)) by.push_back(name);
    }
    return by == variants_.names() ? "" : " Try --by " + shell_quote(join(by, ",")) + ".";
  }

  // For each batch with a variant that was measured again later, returns the last such measurement.
  std::map<uint32_t, const VariantSpeedups*> reruns_by_batch() const {
    std::map<std::string, std::vector<uint32_t>> earlier_batches;  // by variant
    std::map<uint32_t, const VariantSpeedups*> reruns;
    for (const VariantSpeedups& results : result_.history) {
      std::vector<uint32_t>& batches = earlier_batches[results.variant.canonical()];
      if (!results.is_latest) {
        batches.push_back(results.batch);
        continue;
      }
      for (const uint32_t batch : batches) reruns[batch] = &results;
    }
    return reruns;
  }

  // A variant's latest results may be older than the others', as when one night has left it out.
  void mark_outdated_results() {
    const VariantSpeedups& newest = *std::ranges::max_element(result_.history, {}, &VariantSpeedups::time);
    const bool has_dates = std::ranges::all_of(data_.batches, &Batch::is_part_of_history);
    const auto name_of_date = [&](const VariantSpeedups& results) {
      return has_dates && results.time ? format_timestamp(*results.time) : results.source;
    };
    auto reruns = reruns_by_batch();
    for (VariantSpeedups& each : result_.history) {
      if (!each.is_latest || (has_dates && (!each.time || each.time == newest.time))) continue;
      const VariantSpeedups* later = has_dates ? &newest : reruns[each.batch];
      each.is_outdated = later != nullptr;
      if (!later || each.is_baseline_variant) continue;
      result_.warnings.push_back(fmt::format("{} = {} has no results from {}, so its latest are from {}.",
                                             question_.by, each.variant.spelling(), name_of_date(*later),
                                             name_of_date(each)));
    }
  }

  void add_warnings() {
    if (!has_paired_) {
      result_.warnings.push_back(
          fmt::format("no variant but the baseline has a value of {}.", question_.metric));
    }
    mark_outdated_results();
    for (const Strings& lines :
         {left_out_.lines("other cell"), measurement_warnings(groups_, {question_.metric}, data_.catalog)}) {
      result_.warnings.insert(result_.warnings.end(), lines.begin(), lines.end());
    }
  }

  const Dataset& data_;
  const SpeedupQuestion& question_;
  Variants variants_;
  std::string baseline_;  // the canonical text of that variant
  std::vector<Group> groups_;
  std::vector<Snapshot> snapshots_;
  std::map<std::string, const Group*> baselines_;
  bool has_paired_ = false;
  bool has_measured_others_ = false;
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
