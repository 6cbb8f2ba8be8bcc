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

std::string describe_score(const CellStanding& standing, const Aim& aim, const Legend& legend) {
  const Statistics& found = standing.statistics;
  const std::string unit = legend.unit_of(aim.metric);
  const std::string mean = aim.metric + " " + format_quantity(found.mean, unit);
  if (found.n < 2) return mean;
  return fmt::format("{} ± {} (n = {})", mean, format_quantity(found.margin().value_or(0), unit),
                     with_commas(found.n));
}

Strings doubts_about_winner(const std::vector<CellStanding>& standings, const Aim& aim, const Legend& legend,
                            const std::function<Row(size_t)>& row_at) {
  const CellStanding& winner = standings.front();
  Strings doubts;
  if (const uint64_t others = winner.left_out.total(); others > 0) {
    doubts.push_back(fmt::format("the winner is ranked on {} of its {} repeats, without {}.",
                                 winner.rows.size(), winner.rows.size() + others,
                                 describe_counts(winner.left_out)));
  }
  const auto is_close = [&](const CellStanding& other) { return !winner.differs_clearly_from(other); };
  const auto others = std::span(standings).subspan(1);
  if (const auto rival = std::ranges::find_if(others, is_close); rival != others.end()) {
    const auto more = static_cast<uint64_t>(std::count_if(rival + 1, others.end(), is_close));
    doubts.push_back(fmt::format(
        "the winner is not clearly ahead of {}, with {}{}.", name_of_cell(row_at(rival->rows.front())),
        describe_score(*rival, aim, legend), more > 0 ? ", or of " + count_of(more, "other cell") : ""));
  }
  if (winner.statistics.min == 0 && aim.goal == Goal::min && legend.is_timing(aim.metric)) {
    doubts.push_back(fmt::format(
        "the winner has a {} of exactly 0, which often means that nothing was measured.", aim.metric));
  }
  for (const Field& metric : row_at(winner.rows.front()).metrics) {
    if (!metric.value.is(Value::Kind::number) || std::isfinite(metric.value.as_number())) continue;
    doubts.push_back(
        fmt::format("the winner's {} is {}.", metric.name, format_quantity(metric.value.as_number(), "")));
    break;
  }
  return doubts;
}

}  // namespace onward
