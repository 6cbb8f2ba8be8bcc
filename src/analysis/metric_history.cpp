#include "analysis/metric_history.h"

#include <algorithm>
#include <cmath>

namespace onward {
namespace {

// A smaller relative difference is ignored, because a GPU's order of summing changes the last digits.
constexpr double kMinMismatch = 1e-4;

bool differ(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return false;
  return !(std::abs(a - b) <= kMinMismatch * std::max(std::abs(a), std::abs(b))) || std::isinf(a) ||
         std::isinf(b);
}

}  // namespace

Curve curve_of(const Series& series) {
  Curve curve;
  for (const auto& [step, value] : series.points) {
    if (!std::isnan(step)) curve.insert_or_assign(curve.end(), step, value);
  }
  return curve;
}

MetricHistory::MetricHistory(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                             Warnings& warnings)
    : state_(run.state()) {
  catalog_.add(keys);
  Warnings ignored_warnings;
  for (const LineageEntry& link : lineage_of(state_, trial)) {
    parts_.push_back({link, read_raw_files(run, link.trial->def.id, *link.attempt, keys,
                                           link.is_head ? warnings : ignored_warnings)});
  }
  std::unordered_map<const Attempt*, Part*> by_attempt;
  for (Part& part : parts_) by_attempt[part.attempt] = &part;
  for (Part& part : parts_) {
    const CommittedCheckpoint* save = part.attempt->resumed_from();
    if (!save) continue;
    resumed_from_[save].push_back(&part);
    const auto maker = by_attempt.find(state_.maker_of(*save).second);
    if (maker == by_attempt.end()) continue;
    part.maker = maker->second;
    if (part.is_kept()) maker->second->next = &part;
  }
  const auto head = std::ranges::find_if(parts_, &LineageEntry::is_head);
  for (const Part* part = head == parts_.end() ? nullptr : &*head; part; part = part->maker) {
    kept_.push_back(part);
  }
  std::ranges::reverse(kept_);
}

bool MetricHistory::is_kept(const Part& part, const Series& series, double step) const {
  if (!part.handed_on) return part.is_head;
  const auto last = static_cast<double>(part.handed_on->step);
  if (std::isnan(step) || step > last) return std::isnan(step);
  const Series* next = part.next->raw.samples.find(series.name);
  if (!next || next->points.empty() || series.points.empty()) return true;
  // A script that counts from 0 reports its checkpoint's step again, and a file such as trainer_state.json
  // repeats the whole history. A lone early sample is more likely an evaluation that is logged as step 0.
  const Series::Point& first = next->points.front();
  const bool repeats_history =
      next->points.size() > 1 && next->points[1].step > first.step && next->points[1].step <= last;
  const bool repeats_sample =
      first.step == step && (step == last || first.value == series.points.front().value);
  return !(repeats_sample || (repeats_history && step >= first.step));
}

Samples MetricHistory::kept_samples() const {
  Samples all;
  for (const Part* part : kept_) {
    Samples some;
    for (const Series& whole : part->raw.samples.all()) {
      Series series = whole;
      const size_t had = series.points.size();
      std::erase_if(series.points,
                    [&](const Series::Point& point) { return !is_kept(*part, whole, point.step); });
      if (series.points.size() < had) series.last_other = {};
      Series* into = series.points.empty() && had > 0 ? nullptr : some.series_for(series.name);
      if (into) *into = std::move(series);
    }
    all.append(some);
  }
  return all;
}

// Looks for a step at which the value differs from that of an earlier attempt that continued from the same
// checkpoint: the attempt that saved it, or another that resumed from it.
std::optional<std::string> MetricHistory::mismatch_in(const Part& part, const Series& series) const {
  const CommittedCheckpoint* save = part.attempt->resumed_from();
  std::vector<const Part*> same_start = resumed_from_.at(save);
  if (part.maker) same_start.insert(same_start.begin(), part.maker);
  for (const Part* other : same_start) {
    const Part& earlier = *other;
    const Series* before = other < &part && earlier.trial == part.trial && earlier.params() == part.params()
                               ? earlier.raw.samples.find(series.name)
                               : nullptr;
    if (!before) continue;
    const Curve old = curve_of(*before);
    for (const auto& [step, value] : curve_of(series)) {
      const auto was = old.find(step);
      if (step <= static_cast<double>(save->step) || was == old.end() || !differ(was->second, value)) {
        continue;
      }
      return fmt::format("a mismatch in {} at step {}: {:.6g}, where attempt {} had {:.6g}", series.name,
                         step, value, earlier.number(), was->second);
    }
  }
  return std::nullopt;
}

// Looks for a change in the first few samples that is far larger than any shortly before the checkpoint.
std::optional<std::string> MetricHistory::jump_in(const Part& part, const Series& series) const {
  constexpr size_t kBefore = 20;
  constexpr size_t kMinBefore = 5;
  constexpr size_t kAfter = 3;
  constexpr double kFarBeyond = 5;
  const Part* maker = part.maker;
  const Series* earlier =
      maker && maker->params() == part.params() ? maker->raw.samples.find(series.name) : nullptr;
  if (!earlier) return std::nullopt;
  const auto start = static_cast<double>(part.attempt->start_step());
  const Curve before = curve_of(*earlier);
  std::vector<double> last;  // the latest first
  for (auto point = std::make_reverse_iterator(before.upper_bound(start));
       point != before.rend() && last.size() < kBefore; ++point) {
    last.push_back(point->second);
  }
  if (last.size() < kMinBefore) return std::nullopt;
  double usual = 0.01 * std::abs(last.front());
  for (size_t i = 1; i < last.size(); ++i) usual = std::max(usual, std::abs(last[i] - last[i - 1]));

  const Curve after = curve_of(series);
  double previous = last.front();
  size_t seen = 0;
  for (auto point = after.upper_bound(start); point != after.end() && seen++ < kAfter;
       previous = point++->second) {
    // A step that the earlier attempt also reported is left to mismatch_in.
    if (before.contains(point->first) || !(std::abs(point->second - previous) > kFarBeyond * usual)) continue;
    return fmt::format("a jump in {} at step {}: from {:.6g} to {:.6g}", series.name, point->first, previous,
                       point->second);
  }
  return std::nullopt;
}

Strings MetricHistory::resume_warnings(const Part& part) const {
  if (!part.attempt->resumed_from()) return {};
  const Part* maker = part.maker;
  const uint32_t world_size = part.attempt->allocation().needs.world_size();
  std::string change;
  if (maker && maker->attempt->allocation().needs.world_size() != world_size) {
    change = fmt::format(" with the world size changed to {}", world_size);
  }
  if (maker && maker->attempt->budget.steps != part.attempt->budget.steps) change = " with 'steps' changed";
  Strings warnings;
  for (const Series& series : part.raw.samples.all()) {
    if (catalog_.is_incidental(series.name)) continue;
    auto sign = mismatch_in(part, series);
    if (!sign) sign = jump_in(part, series);
    if (sign) {
      warnings.push_back(fmt::format("attempt {}, resumed from step {}{}, has {}", part.number(),
                                     part.attempt->start_step(), change, *sign));
    }
  }
  return warnings;
}

}  // namespace onward
