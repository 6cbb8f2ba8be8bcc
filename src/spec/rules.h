#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "base/expression.h"
#include "spec/yaml.h"

namespace onward {

// An expression of the spec, with its line for errors.
struct Formula {
  Expression expression;
  SourceLocation place;

  Value evaluate(const Expression::Lookup& lookup) const;
};

// One entry of `exclude` or `skip_if`. It holds for a cell if its formula is true or, with no formula, if the
// cell has one of the listed values for every name.
struct Rule {
  std::optional<Formula> formula;
  std::map<std::string, Strings> canonical_values;  // each list is sorted
  std::string text;
};

// The entries of `exclude` or `skip_if`. Those that list values are found by hashing, so a cell costs about
// the same however many there are. It is immutable, and copies share the rules.
class Rules {
 public:
  explicit Rules(std::vector<Rule> rules = {});

  const std::vector<Rule>& all() const { return index_->rules; }
  bool empty() const { return all().empty(); }
  // Returns the first rule that holds for the values that `lookup` gives, or null.
  const Rule* first_holding(const Expression::Lookup& lookup) const;

 private:
  struct Index {
    std::vector<Rule> rules;
    // For each set of names, the first rule that lists each combination of their values.
    std::map<Strings, std::unordered_map<std::string, size_t>> by_values;
    std::vector<size_t> others;  // formulas, and rules with too many combinations to list
  };

  std::shared_ptr<const Index> index_;
};

}  // namespace onward
