#pragma once

#include <optional>

#include "base/expression.h"

namespace onward {

// One entry of `constraints`: a condition over a trial's parameters and metrics. Any thread may use it.
class Constraint {
 public:
  // Throws if `text` is malformed.
  Constraint(const std::string& text, const Strings& parameter_names);

  const std::string& text() const { return condition_.text(); }
  // Returns the names that it uses which are not parameters.
  const Strings& metrics() const { return metrics_; }

  // Returns a number that is above 0 exactly if the values break it. For a plain comparison, that is the
  // distance from its limit. A metric with no usable value breaks it, whereas a parameter that the cell lacks
  // does not.
  double excess(const Expression::Lookup& lookup) const;
  // Returns the first metric with no usable value, or null.
  const std::string* unusable_metric(const Expression::Lookup& lookup) const;

 private:
  Expression condition_;
  std::optional<Expression> difference_;
  Strings metrics_;
};

}  // namespace onward
