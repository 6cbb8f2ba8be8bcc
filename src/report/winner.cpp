#include "report/winner.h"

#include <algorithm>
#include <cmath>

#include "report/labels.h"

namespace onward {
namespace {

std::string name_of_cell(const Row& row) {
  const std::string name(trim(row.scenario + " " + describe_params(row.params)));
  return name.empty() || row.is_member ? short_id(row.trial) : name;
}

}  // namespace

std::string describe_score(const CellStanding& standing, const Objective& objective,
                           const MetricCatalog& catalog) {
  const Statistics& found = standing.statistics;
  const std::string unit = catalog.unit_of(objective.metric);
  const std::string mean = objective.metric + " " + format_quantity(found.mean, unit);
  if (found.n < 2) return mean;
  return fmt::format("{} ± {} (n = {})", mean, format_quantity(found.margin().value_or(0), unit),
                     with_commas(found.n));
}

Strings winner_warnings(const std::vector<CellStanding>& standings, const Objective& objective,
                        const MetricCatalog& catalog, const std::function<Row(size_t)>& row_at) {
  const CellStanding& winner = standings.front();
  Strings caveats;
  if (const uint64_t others = winner.left_out.total(); others > 0) {
    caveats.push_back(fmt::format("the winner is ranked on {} of its {} repeats, without {}.",
                                  winner.rows.size(), winner.rows.size() + others,
                                  describe_counts(winner.left_out)));
  }
  const auto is_close = [&](const CellStanding& other) { return !winner.differs_clearly_from(other); };
  const auto others = std::span(standings).subspan(1);
  if (const auto rival = std::ranges::find_if(others, is_close); rival != others.end()) {
    const auto more = static_cast<uint64_t>(std::count_if(rival + 1, others.end(), is_close));
    caveats.push_back(fmt::format("the winner is not clearly ahead of {}, with {}{}.",
                                  name_of_cell(row_at(rival->rows.front())),
                                  describe_score(*rival, objective, catalog),
                                  more > 0 ? ", or of " + count_of(more, "other cell") : ""));
  }
  if (winner.statistics.min == 0 && objective.goal == Goal::min && catalog.is_timing(objective.metric)) {
    caveats.push_back(fmt::format(
        "the winner has a {} of exactly 0, which often means that nothing was measured.", objective.metric));
  }
  for (const Field& metric : row_at(winner.rows.front()).metrics) {
    if (!metric.value.is(Value::Kind::number) || std::isfinite(metric.value.as_number())) continue;
    caveats.push_back(
        fmt::format("the winner's {} is {}.", metric.name, format_quantity(metric.value.as_number(), "")));
    break;
  }
  return caveats;
}

}  // namespace onward
