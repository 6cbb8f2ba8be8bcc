#include "analysis/step_rows.h"

#include <algorithm>
#include <cmath>

namespace onward {

std::vector<Fields> step_rows(const Course& course, bool all) {
  const bool has_steps = std::ranges::any_of(course.parts(), [](const Course::Part& part) {
    return std::ranges::any_of(part.raw.samples.all(), [](const Series& s) { return !curve_of(s).empty(); });
  });
  // By step, or by attempt and sample; then the superseded ones first, oldest first.
  std::map<std::tuple<double, bool, size_t>, Fields> rows;
  for (size_t index = 0; index < course.parts().size(); ++index) {
    const Course::Part& part = course.parts()[index];
    for (const Series& series : part.raw.samples.all()) {
      const std::string name =
          is_one_of(series.name, "attempt superseded") ? "metrics." + series.name : series.name;
      for (size_t sample = 0; sample < series.points.size(); ++sample) {
        const auto [step, value] = series.points[sample];
        const bool is_kept = course.is_kept(part, series, step);
        if ((has_steps && std::isnan(step)) || !(is_kept || all)) continue;
        Fields& row = rows[has_steps ? std::tuple(step, is_kept, is_kept ? 0 : index)
                                     : std::tuple(static_cast<double>(index), is_kept, sample)];
        set_field(row, "step", has_steps ? Value::number(step) : Value());
        set_field(row, "attempt", Value::count(part.number()));
        if (all) set_field(row, "superseded", Value::boolean(!is_kept));
        set_field(row, name, Value::number(value));
      }
    }
  }
  std::vector<Fields> ordered;
  for (auto& [place, row] : rows) ordered.push_back(std::move(row));
  return ordered;
}

}  // namespace onward
