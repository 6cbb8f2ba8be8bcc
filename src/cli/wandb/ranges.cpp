#include "cli/wandb/ranges.h"

#include <cmath>

#include "base/number.h"

namespace onward {
namespace {

constexpr int kMaxGridValues = 10'000;

// Removes the noise of arithmetic, as in 0.30000000000000004.
double without_noise(double number) { return number_value(fmt::format("{:.14e}", number)); }

std::string range_text(std::string_view kind, double first, double second, double step = 0,
                       bool is_log_of_integers = false) {
  return fmt::format("{{{}: [{}, {}]{}{}}}", kind, spell_number(first), spell_number(second),
                     step > 0 ? ", step: " + spell_number(step) : "",
                     is_log_of_integers ? ", log: true" : "");
}

double positive_number(const YamlNode& node, std::string_view key, std::optional<double> fallback = {}) {
  const double number = sweep_number(node, key, fallback);
  if (number <= 0) throw node.find(key)->place.error(fmt::format("'{}' must be above zero here.", key));
  return number;
}

std::pair<double, double> min_and_max(const YamlNode& node, bool is_whole = false) {
  const double low = sweep_number(node, "min");
  const double high = sweep_number(node, "max");
  if (low > high) throw node.find("min")->place.error("'min' is above 'max'.");
  if (is_whole && (low != std::trunc(low) || high != std::trunc(high) || std::max(-low, high) > 9e15)) {
    throw node.place.error("int_uniform takes whole numbers of up to 15 digits as 'min' and 'max'.");
  }
  return {low, high};
}

// Returns the least and the greatest value of a distribution of the log_uniform family.
std::pair<double, double> log_range(const std::string& name, const std::string& distribution,
                                    const YamlNode& node, SweepNotes& notes) {
  const auto [low, high] = min_and_max(node);
  if (distribution.ends_with("_values")) return {positive_number(node, "min"), high};
  if (std::max(-low, high) > 690) {
    throw node.place.error(fmt::format(
        "{0} takes 'min' and 'max' as exponents, and these are too large. For values, use {0}_values.",
        distribution));
  }
  const bool is_inverse = distribution.starts_with("inv_");
  const std::pair ends{std::exp(is_inverse ? -high : low), std::exp(is_inverse ? -low : high)};
  if (low > 0 && high <= 1) {
    notes.add(node,
              fmt::format("{0} takes 'min' and 'max' as exponents, so '{1}' is from {2:.6g} to {3:.6g}, "
                          "as in W&B. If they are meant as values, use {0}_values.",
                          distribution, name, ends.first, ends.second));
  }
  return ends;
}

// W&B draws a number, and rounds it to a multiple of q.
std::string rounded_range(const std::string& name, std::pair<double, double> ends, bool is_log,
                          const YamlNode& node, SweepNotes& notes) {
  const double q = positive_number(node, "q", 1);
  // A tie goes inwards, because the multiple beyond it has no chance of being drawn.
  double low = without_noise(std::floor(without_noise(ends.first / q) + 0.5) * q);
  if (is_log && low == 0) {
    notes.add(node,
              fmt::format("W&B can round '{}' to 0, but here it is at least {}.", name, spell_number(q)));
    low = q;
  }
  const double high = std::max(low, without_noise(std::ceil(without_noise(ends.second / q) - 0.5) * q));
  notes.add(node,
            fmt::format("'{}' takes multiples of {}, as in W&B, but the chances of {} and {} may differ.",
                        name, spell_number(q), spell_number(low), spell_number(high)));
  if (q == std::trunc(q)) return range_text("int", low, high, q == 1 ? 0 : q, is_log);
  return range_text(is_log ? "log_uniform" : "uniform", low, high, q);
}

}  // namespace

std::string sweep_range(const std::string& name, const std::string& distribution, const YamlNode& node,
                        SweepNotes& notes) {
  const bool is_rounded = distribution.starts_with("q_");
  const bool is_log = contains(distribution, "log_");
  const std::string common_keys = is_rounded ? "distribution q " : "distribution ";
  if (distribution.ends_with("normal")) {
    notes.add_other_keys(node, common_keys + "mu sigma");
    if (is_rounded && is_log) {
      notes.add(node, fmt::format("W&B can round '{}' to 0, but here it is at least 'q'.", name));
    }
    return range_text(is_log ? "log_normal" : "normal", sweep_number(node, "mu", 0),
                      positive_number(node, "sigma", 1), is_rounded ? positive_number(node, "q", 1) : 0);
  }
  std::pair<double, double> ends{0, 1};
  if (distribution.ends_with("beta")) {
    notes.add_other_keys(node, common_keys + "a b");
    if (sweep_number(node, "a", 1) != 1 || sweep_number(node, "b", 1) != 1) {
      notes.add(node, fmt::format("Onward has no beta distribution, so '{}' is uniform from 0 to 1.", name));
    }
  } else {
    notes.add_other_keys(node, common_keys + "min max");
    ends = is_log ? log_range(name, distribution, node, notes)
                  : min_and_max(node, distribution == "int_uniform");
  }
  if (is_rounded) return rounded_range(name, ends, is_log, node, notes);
  if (distribution == "int_uniform") return range_text("int", ends.first, ends.second);
  return range_text(is_log ? "log_uniform" : "uniform", ends.first, ends.second);
}

std::vector<Value> sweep_range_values(const std::string& name, const std::string& distribution,
                                      const YamlNode& node, SweepNotes& notes) {
  if (!is_one_of(distribution, "int_uniform q_uniform")) {
    throw node.place.error(fmt::format(
        "a grid cannot draw '{}' from the distribution {}. List its 'values', or use 'method: random'.", name,
        distribution));
  }
  const bool is_whole = distribution == "int_uniform";
  notes.add_other_keys(node, is_whole ? "distribution min max" : "distribution min max q");
  const auto [low, high] = min_and_max(node, is_whole);
  const double step = is_whole ? 1 : positive_number(node, "q", 1);
  const double count = std::floor(without_noise((high - low) / step)) + 1;
  if (count > kMaxGridValues) {
    throw node.place.error(fmt::format("'{}' has more than {} values. Use 'method: random'.", name,
                                       with_commas(kMaxGridValues)));
  }
  std::vector<Value> values;
  for (int i = 0; i < count; ++i) {
    const double number = low + i * step;
    values.push_back(Value::number(std::abs(number) < step * 1e-9 ? 0 : without_noise(number)));
  }
  if (!is_whole && values.size() > 1 && values.back().as_number() == high) {
    notes.add(node, fmt::format("'{}' includes its 'max', which W&B's grid may leave out.", name));
  }
  return values;
}

}  // namespace onward
