#include "tuning/samplers/acquisition.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace onward {
namespace {

// Below this many deviations the exact formulas underflow, and their limits take over.
constexpr double kFarTail = -25;

double log_density(double z) { return -z * z / 2 - std::log(2 * std::numbers::pi) / 2; }

double chance_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double log_chance_below(double limit, const Prediction& value) {
  const double z = (limit - value.mean) / value.deviation;
  return z > kFarTail ? std::log(chance_below(z)) : log_density(z) - std::log(-z);
}

// Returns the logarithm of how far a value is expected to be below `limit`.
double log_improvement(double limit, const Prediction& value) {
  if (std::isinf(limit)) return -HUGE_VAL;
  const double z = (limit - value.mean) / value.deviation;
  return z > kFarTail ? std::log(value.deviation * (std::exp(log_density(z)) + z * chance_below(z)))
                      : log_density(z) + std::log(value.deviation / (z * z));
}

template <class T>
std::vector<T> evenly_thinned(const std::vector<T>& items, size_t most) {
  if (items.size() <= most) return items;
  std::vector<T> kept;
  kept.reserve(most);
  for (size_t i = 0; i < most; ++i) kept.push_back(items[i * (items.size() - 1) / (most - 1)]);
  return kept;
}

// Keeps the best results, and an even sample of the rest.
std::vector<const Observation*> most_useful(std::vector<const Observation*> results, size_t most) {
  if (results.size() <= most) return results;
  std::vector<Costs> costs;
  size_t objectives = 0;
  for (const Observation* result : results) objectives = std::max(objectives, result->other_costs.size() + 1);
  for (const Observation* result : results) costs.emplace_back(result->costs()).resize(objectives, HUGE_VAL);
  const std::vector<size_t> fronts = front_numbers(costs);
  std::vector<std::tuple<double, bool, size_t, size_t>> order;
  order.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    order.emplace_back(results[i]->tier, !results[i]->is_feasible(), fronts[i], i);
  }
  std::ranges::sort(order);
  std::vector<const Observation*> kept;
  std::vector<const Observation*> rest;
  for (const auto& entry : order) {
    (kept.size() < most / 2 ? kept : rest).push_back(results[std::get<3>(entry)]);
  }
  std::ranges::copy(evenly_thinned(rest, most / 2), std::back_inserter(kept));
  return kept;
}

}  // namespace

Acquisition::Acquisition(const SampleRequest& request) {
  constexpr size_t kMaxResults = GaussianProcess::kMaxPoints * 3 / 4;
  constexpr size_t kMaxOthers = GaussianProcess::kMaxPoints / 4;
  Observations results;
  Observations failures;
  Observations running;
  for (const Observation* seen : request.observations) {
    (seen->has_result ? results : seen->has_failed ? failures : running).push_back(seen);
  }
  results = most_useful(std::move(results), kMaxResults);
  failures = evenly_thinned(failures, kMaxOthers);
  running = evenly_thinned(running, kMaxOthers);
  fit_models(request, results, failures);
  assume_results(results, failures, running);
  find_unbeaten_region(results, running);
}

void Acquisition::fit_models(const SampleRequest& request, const Observations& results,
                             const Observations& failures) {
  models_.push_back(fit_costs(request.space, results, request.stop));
  const auto fit_each_of = [&](std::vector<double> Observation::*values) {
    Observations having = results;
    for (size_t i = 0;; ++i) {
      std::erase_if(having, [&](const Observation* seen) { return (seen->*values).size() <= i; });
      if (having.empty()) return;
      const auto value_of = [&](const Observation& seen) { return (seen.*values)[i]; };
      models_.push_back(fit_surrogate(request.space, having, value_of, request.stop));
    }
  };
  fit_each_of(&Observation::other_costs);
  objectives_ = models_.size();
  fit_each_of(&Observation::excesses);
  if (failures.empty()) return;
  Observations finished = results;
  finished.insert(finished.end(), failures.begin(), failures.end());
  const auto sign_of = [](const Observation& seen) { return seen.has_failed ? 1.0 : -1.0; };
  models_.push_back(fit_surrogate(request.space, finished, sign_of, request.stop));
}

// A running point is taken to do as expected, and one that failed no better than the average. Either way the
// model is then sure of that place, and looks elsewhere.
void Acquisition::assume_results(const Observations& results, const Observations& failures,
                                 const Observations& running) {
  for (GaussianProcess& model : std::span(models_).first(objectives_)) {
    double average = 0;
    for (const Observation* seen : failures.empty() ? Observations() : results) {
      average += model.mean_at(seen->point) / static_cast<double>(results.size());
    }
    for (const Observation* seen : failures) {
      model.assume(seen->point, std::max(model.mean_at(seen->point), average));
    }
  }
  for (GaussianProcess& model : models_) {
    for (const Observation* seen : running) model.assume(seen->point, model.mean_at(seen->point));
  }
}

// The front is that of the models' means, since the best of many noisy results is partly luck.
void Acquisition::find_unbeaten_region(const Observations& results, const Observations& running) {
  constexpr size_t kLeaders = 4;
  constexpr double kMaxBoxes = 2000;
  const auto limits = std::span(models_).subspan(objectives_);
  Observations feasible;
  std::ranges::copy_if(results, std::back_inserter(feasible), &Observation::is_feasible);
  std::ranges::copy_if(running, std::back_inserter(feasible), [&](const Observation* seen) {
    return std::ranges::all_of(
        limits, [&](const GaussianProcess& m) { return m.mean_at(seen->point) < m.warped(0); });
  });
  if (feasible.empty()) return;
  std::vector<Costs> costs;
  for (const Observation* seen : feasible) {
    Costs& own = costs.emplace_back();
    for (size_t m = 0; m < objectives_; ++m) own.push_back(models_[m].mean_at(seen->point));
  }
  const std::vector<size_t> numbers = front_numbers(costs);
  for (size_t number = 0; number < kLeaders && leaders_.size() < kLeaders; ++number) {
    for (size_t i = 0; i < costs.size(); ++i) {
      if (numbers[i] == number) leaders_.push_back(feasible[i]->point);
    }
  }

  std::vector<Costs> front;
  for (const size_t i : pareto_front(costs)) front.push_back(costs[i]);
  // An improvement counts up to some way beyond the front's worst costs, so that its ends are extended too.
  Costs limit;
  for (size_t m = 0; m < objectives_; ++m) {
    const auto [best, worst] = std::ranges::minmax(front, {}, [&](const Costs& each) { return each[m]; });
    limit.push_back(worst[m] + 0.2 * (worst[m] - best[m]) + 0.1);
  }
  const double most = std::pow(kMaxBoxes, 1 / std::max(static_cast<double>(objectives_) - 1, 1.0));
  boxes_ = unbeaten_region(evenly_thinned(front, static_cast<size_t>(most) + 1), limit);
  for (const CostBox& box : boxes_) {
    double weight = 0;
    for (size_t m = 0; m < objectives_; ++m) {
      const double at = std::isinf(box.low[m]) ? box.high[m] : (box.low[m] + box.high[m]) / 2;
      weight += models_[m].log_stretch_at(at);
    }
    box_weights_.push_back(weight);
  }
}

double Acquisition::worth_of(std::span<const Prediction> predictions) const {
  double worth = 0;
  for (size_t m = objectives_; m < models_.size(); ++m) {
    worth += log_chance_below(models_[m].warped(0), predictions[m]);
  }
  if (boxes_.empty()) return worth;
  // The sum over the boxes is kept as a multiple of its largest term, which may be far too small for a
  // double.
  double largest = -HUGE_VAL;
  double sum = 0;
  for (size_t i = 0; i < boxes_.size(); ++i) {
    double term = box_weights_[i];
    for (size_t m = 0; m < objectives_; ++m) {
      const double upper = log_improvement(boxes_[i].high[m], predictions[m]);
      const double lower = log_improvement(boxes_[i].low[m], predictions[m]);
      term += upper + std::log(std::max(-std::expm1(lower - upper), 1e-300));
    }
    sum = term > largest ? sum * std::exp(largest - term) + 1 : sum + std::exp(term - largest);
    largest = std::max(largest, term);
  }
  return worth + largest + std::log(sum);
}

std::vector<double> Acquisition::worth_of(std::span<const Point> points) const {
  std::vector<std::vector<Prediction>> by_point(points.size());
  for (const GaussianProcess& model : models_) {
    const std::vector<Prediction> predictions = model.predict(points);
    for (size_t i = 0; i < points.size(); ++i) by_point[i].push_back(predictions[i]);
  }
  std::vector<double> worths;
  worths.reserve(points.size());
  for (const std::vector<Prediction>& predictions : by_point) {
    const double worth = worth_of(predictions);
    worths.push_back(std::isnan(worth) ? -HUGE_VAL : worth);
  }
  return worths;
}

// The models give their own slopes. Those of the worth by each mean and deviation are found by a small step.
double Acquisition::worth_of(const Point& point, std::span<double> gradient) const {
  std::vector<std::vector<Prediction>> slopes(models_.size());
  std::vector<Prediction> predictions(models_.size());
  for (size_t m = 0; m < models_.size(); ++m) predictions[m] = models_[m].predict(point, slopes[m]);
  const double worth = worth_of(predictions);
  std::ranges::fill(gradient, 0);
  for (size_t m = 0; m < models_.size(); ++m) {
    const double step = 1e-4 * predictions[m].deviation;
    for (double Prediction::*part : {&Prediction::mean, &Prediction::deviation}) {
      std::vector<Prediction> moved = predictions;
      moved[m].*part += step;
      const double slope = (worth_of(moved) - worth) / step;
      for (size_t d = 0; d < gradient.size(); ++d) gradient[d] += slope * slopes[m][d].*part;
    }
  }
  return worth;
}

}  // namespace onward
