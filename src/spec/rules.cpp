#include "spec/rules.h"

#include <algorithm>

namespace onward {
namespace {

// Each combination of the rule's values as one text, unless that would take far more room than the rule does.
std::optional<Strings> combinations_of(const Rule& rule) {
  constexpr size_t kMaxGrowth = 8;
  if (rule.formula) return std::nullopt;
  size_t listed = 0;
  for (const auto& [name, values] : rule.canonical_values) listed += values.size();
  Strings combinations{""};
  for (const auto& [name, values] : rule.canonical_values) {
    if (combinations.size() * values.size() > kMaxGrowth * listed) return std::nullopt;
    Strings longer;
    for (const std::string& start : combinations) {
      for (const std::string& value : values) longer.push_back(start + value + ",");
    }
    combinations = std::move(longer);
  }
  return combinations;
}

bool rule_holds(const Rule& rule, const Expression::Lookup& lookup) {
  if (rule.formula) return rule.formula->evaluate(lookup).is_true();
  return std::ranges::all_of(rule.canonical_values, [&](const auto& entry) {
    return std::ranges::binary_search(entry.second, lookup(entry.first).canonical());
  });
}

}  // namespace

Value Formula::evaluate(const Expression::Lookup& lookup) const {
  try {
    return expression.evaluate(lookup);
  } catch (const Error& error) {
    throw place.error(error.what());
  }
}

Rules::Rules(std::vector<Rule> rules) {
  Index index{std::move(rules)};
  for (size_t i = 0; i < index.rules.size(); ++i) {
    const auto combinations = combinations_of(index.rules[i]);
    if (!combinations) {
      index.others.push_back(i);
      continue;
    }
    Strings names;
    for (const auto& [name, values] : index.rules[i].canonical_values) names.push_back(name);
    auto& first_rules = index.by_values[names];
    for (const std::string& combination : *combinations) first_rules.emplace(combination, i);
  }
  index_ = std::make_shared<const Index>(std::move(index));
}

const Rule* Rules::first_holding(const Expression::Lookup& lookup) const {
  size_t first = all().size();
  for (const auto& [names, first_rules] : index_->by_values) {
    std::string combination;
    for (const std::string& name : names) combination.append(lookup(name).canonical()).append(",");
    if (const auto found = first_rules.find(combination); found != first_rules.end()) {
      first = std::min(first, found->second);
    }
  }
  // A formula after the first rule that holds is not evaluated, since it might fail for this cell.
  for (size_t i = 0; i < index_->others.size() && index_->others[i] < first; ++i) {
    if (rule_holds(all()[index_->others[i]], lookup)) first = index_->others[i];
  }
  return first < all().size() ? &all()[first] : nullptr;
}

}  // namespace onward
