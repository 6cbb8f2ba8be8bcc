#include "formats/divergence.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"

namespace onward {

std::optional<std::string> hidden_divergence(const Fields& metrics) {
  const auto find = [&](std::string_view ending, bool (*holds)(double)) {
    return std::ranges::find_if(metrics, [&](const Field& metric) {
      return metric.name.ends_with(ending) && metric.value.is(Value::Kind::number) &&
             holds(metric.value.as_number());
    });
  };
  const auto norm = find("grad_norm", [](double value) { return !std::isfinite(value); });
  if (norm == metrics.end()) return std::nullopt;
  const auto loss = find("loss", [](double value) { return value == 0; });
  if (loss == metrics.end()) return std::nullopt;
  return fmt::format("its {} is exactly 0 while its {} is {}", loss->name, norm->name,
                     format_quantity(norm->value.as_number(), ""));
}

}  // namespace onward
