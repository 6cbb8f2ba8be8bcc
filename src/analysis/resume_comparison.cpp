#include "analysis/resume_comparison.h"

#include <algorithm>
#include <cmath>

#include "analysis/metric_history.h"
#include "base/suggest.h"

namespace onward {
namespace {

constexpr double kAtTheEnd = std::numeric_limits<double>::max();

Curve with_final_value(const Series* series) {
  if (!series || series->points.empty()) return {};
  Curve curve = curve_of(*series);
  return curve.empty() ? Curve{{kAtTheEnd, series->points.back().value}} : curve;
}

double distance(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : std::isnan(a - b) ? INFINITY : std::abs(a - b);
}

// One metric's value at one step, in each of the three runs.
struct Triple {
  double step;
  double straight;
  double again;
  double resumed;
};

std::optional<Divergence> first_divergence(const std::vector<Triple>& triples, double start,
                                           const std::string& metric) {
  // Noise grows as training goes on, so it is taken only up to a little way ahead. A few samples
  // estimate it badly, so they get a wider margin.
  constexpr size_t kAhead = 10;
  const double margin = triples.size() >= kAhead ? 4 : 40 / static_cast<double>(triples.size());
  double noise = 0;
  bool is_first = true;
  for (size_t i = 0, ahead = 0; i < triples.size(); ++i) {
    for (; ahead < std::min(triples.size(), i + kAhead); ++ahead) {
      noise = std::max(noise, distance(triples[ahead].straight, triples[ahead].again));
    }
    const auto [step, straight, again, resumed] = triples[i];
    if (step <= start) continue;
    const double rounding = std::isfinite(straight) ? 1e-9 * std::abs(straight) : 0;
    if (std::min(distance(resumed, straight), distance(resumed, again)) > margin * noise + rounding) {
      return Divergence{
          step == kAtTheEnd ? std::nullopt : std::optional(step), metric, straight, resumed, noise, is_first};
    }
    is_first = false;
  }
  return std::nullopt;
}

}  // namespace

ResumeComparison compare_resumed(const Samples& straight, const Samples& again, const Samples& resumed,
                                 double step, const Strings& wanted, const MetricCatalog& catalog) {
  Strings known;
  for (const Series& series : straight.all()) known.push_back(series.name);
  for (const std::string& name : wanted) {
    if (!contains(known, name)) {
      throw bad_input("the trial reports no '{}'. {}", name, suggest(name, known, "It reports"));
    }
  }
  ResumeComparison result;
  for (const Series& series : straight.all()) {
    // Hugging Face's Trainer averages this over all steps, but sums it only since the resume.
    const bool is_known_to_differ = series.name == "train_loss" && straight.find("train_runtime");
    if (wanted.empty() ? catalog.is_incidental(series.name) || is_known_to_differ
                       : !contains(wanted, series.name)) {
      result.left_out.push_back(series.name);
      continue;
    }
    const Curve second = with_final_value(again.find(series.name));
    const Curve third = with_final_value(resumed.find(series.name));
    std::vector<Triple> triples;
    for (const auto& [at, value] : with_final_value(&series)) {
      // A metric that is no longer reported after the resume differs too.
      const bool has_vanished = at > step && third.upper_bound(step) == third.end();
      if (second.contains(at) && (third.contains(at) || has_vanished)) {
        triples.push_back({at, value, second.at(at), has_vanished ? NAN : third.at(at)});
      }
    }
    if (triples.empty() || triples.back().step <= step) continue;
    result.compared.push_back(series.name);
    result.is_noisy = result.is_noisy || std::ranges::any_of(triples, [](const Triple& t) {
                        return distance(t.straight, t.again) > 0;
                      });
    if (auto found = first_divergence(triples, step, series.name)) {
      result.divergences.push_back(std::move(*found));
    }
  }
  std::ranges::stable_sort(result.divergences, {},
                           [](const Divergence& d) { return d.step.value_or(kAtTheEnd); });
  return result;
}

Strings likely_causes(const ResumeComparison& comparison) {
  static const Pattern rate(R"((?i)(^|[_./])lr($|[_./])|learning.rate)");
  const std::string optimizer = "the optimizer's state is not restored: its moments, or its count of steps";
  const std::string schedule =
      "the learning-rate schedule starts again, or is worked out from the stop step and not from "
      "ONWARD_TOTAL_STEPS";
  const std::string random = "the random state is not restored, on every rank";
  const std::string data =
      "the data order differs: the loader starts again from its first batch, or is shuffled anew";
  if (std::ranges::any_of(comparison.divergences, [](const Divergence& d) { return rate.is_in(d.metric); })) {
    return {schedule, optimizer, random, data};
  }
  // A first loss that is right was computed from the right weights and the right batch, so the update went
  // wrong.
  if (!comparison.divergences.empty() && !comparison.divergences.front().is_at_once) {
    return {optimizer, schedule, random, data};
  }
  return {data, random, optimizer, schedule};
}

}  // namespace onward
