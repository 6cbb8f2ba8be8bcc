#include "tuning/pbt_choices.h"

#include <algorithm>
#include <numeric>

namespace onward {
namespace {

Value next_choice(const Domain& domain, double position, Random& random) {
  const auto last = static_cast<double>(domain.choices.size() - 1);
  const double index = static_cast<double>(choice_at(domain, position)) + (random.below(2) == 0 ? -1 : 1);
  return domain.choices[static_cast<size_t>(std::clamp(index, 0.0, last))];
}

Value times_a_factor(const Domain& domain, double number, const Pbt& rules, Random& random) {
  const double factor = rules.factors[random.below(rules.factors.size())];
  // The number changes by a whole step at least, or a small integer could never grow.
  const double change = number * factor - number;
  const double direction = number == 0 ? factor - 1 : change;
  return nearest_in(
      domain, number + (factor == 1 ? 0 : std::copysign(std::max(std::abs(change), domain.step), direction)));
}

}  // namespace

std::optional<size_t> choose_donor(std::span<const MemberScore> population, size_t member, int64_t after_step,
                                   const Pbt& rules, Random& random) {
  const size_t size = population.size();
  const size_t few =
      std::min(static_cast<size_t>(std::ceil(static_cast<double>(size) * rules.quantile - 1e-9)), size / 2);
  std::vector<size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return population[i].cost; });
  if (std::find(order.end() - static_cast<ptrdiff_t>(few), order.end(), member) == order.end()) {
    return std::nullopt;
  }
  order.resize(few);
  std::erase_if(order, [&](size_t i) {
    return population[i].step <= after_step || population[i].cost == population[member].cost;
  });
  return order.empty() ? std::nullopt : std::optional(order[random.below(order.size())]);
}

Fields explore(Fields params, const Pbt& rules, Random& random) {
  for (const Domain& domain : rules.mutate) {
    const Value* old = find_field(params, domain.name);
    const double position = old ? position_in(domain, *old) : NAN;
    const bool resamples = random.unit() < rules.resample || std::isnan(position);
    set_field(params, domain.name,
              resamples            ? value_at(domain, random.unit())
              : domain.is_choice() ? next_choice(domain, position, random)
                                   : times_a_factor(domain, old->as_number(), rules, random));
  }
  return params;
}

}  // namespace onward
