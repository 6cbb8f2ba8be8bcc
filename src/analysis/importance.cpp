#include "analysis/importance.h"

#include <cmath>

#include "analysis/groups.h"
#include "formats/divergence.h"
#include "spec/identity.h"
#include "tuning/samplers/surrogate.h"

namespace onward {
namespace {

// The repeats of one cell that have a value.
struct MeasuredCell {
  const Row* row = nullptr;
  std::vector<double> costs;
  size_t stopped = 0;
};

// Returns the cells in an order that has nothing to do with their parameters, so that the first are a fair
// sample.
std::vector<MeasuredCell> measured_cells(const Dataset& data, const Objective& objective, Strings& warnings) {
  std::map<uint64_t, MeasuredCell> by_hash;
  StatusCounts left_out;
  for (const Row& row : data.rows) {
    if (row.is_member) {
      throw bad_input("PBT changes its members' parameters, so no result belongs to one set of them.");
    }
    const double value = trial_value(row, objective.metric);
    if (is_bad_ending(row.status)) ++left_out[row.status];
    if ((row.status != Status::ok && row.status != Status::stopped) || !std::isfinite(value) ||
        hidden_divergence(row.metrics)) {
      continue;
    }
    MeasuredCell& cell = by_hash[cell_hash(row.scenario, params_hash(row.params))];
    cell.row = &row;
    cell.costs.push_back(objective.cost_of(value));
    cell.stopped += row.status == Status::stopped ? 1 : 0;
  }
  if (left_out.total() > 0) {
    warnings.push_back(fmt::format(
        "this leaves out {} that ended badly, so a parameter that only makes trials fail looks unimportant.",
        count_of(left_out.total(), "trial")));
  }
  std::vector<MeasuredCell> cells;
  for (auto& [hash, cell] : by_hash) {
    if (cells.size() < GaussianProcess::kMaxPoints) cells.push_back(std::move(cell));
  }
  return cells;
}

const Grid* grid_of(const Dataset& data, const Row& row) {
  const RunView* run = data.batches[row.batch].run.get();
  const Scenario* scenario = run ? run->spec()->find_scenario(row.scenario) : nullptr;
  return scenario ? &scenario->grid : nullptr;
}

// A parameter has its range in the search if all cells are of that search, and otherwise the values that were
// tried.
Space space_of(const Dataset& data, const std::vector<MeasuredCell>& cells) {
  Strings names{"scenario"};
  std::set<const Grid*> grids;
  for (const MeasuredCell& cell : cells) {
    const Grid* grid = *grids.insert(grid_of(data, *cell.row)).first;
    for (const Field& param : cell.row->params) {
      if (!grid || std::ranges::count(grid->computed, param.name, &Computed::name) == 0) {
        add_unique(names, param.name);
      }
    }
  }
  const Grid* only_grid = grids.size() == 1 ? *grids.begin() : nullptr;
  Space space;
  for (const std::string& name : names) {
    Domain tried{name};
    std::set<std::string> seen;
    for (const MeasuredCell& cell : cells) {
      const Value value =
          name == "scenario" || find_field(cell.row->params, name) ? cell.row->lookup(name) : Value();
      if (seen.insert(value.canonical()).second) tried.choices.push_back(value);
    }
    if (std::ranges::all_of(tried.choices,
                            [](const Value& value) { return value.is(Value::Kind::number); })) {
      std::ranges::sort(tried.choices, {}, &Value::as_number);
    }
    const Domain* searched = only_grid ? only_grid->domain_of(name) : nullptr;
    if (seen.size() > 1) space.push_back(searched ? *searched : tried);
  }
  return space;
}

Observation observation_of(const MeasuredCell& cell, const Space& space) {
  Fields params = cell.row->params;
  for (const Domain& domain : space) {
    if (!find_field(params, domain.name)) {
      params.push_back({domain.name, domain.name == "scenario" ? cell.row->field("scenario") : Value()});
    }
  }
  return {point_of(space, params), true,
          static_cast<double>(cell.stopped) / static_cast<double>(cell.costs.size()), mean_of(cell.costs)};
}

// Jansen's estimate: it draws one parameter anew, and sees how much the value moves.
std::vector<double> total_effects(const Space& space, const GaussianProcess& model, const Row& any_row) {
  constexpr int kDraws = 1000;
  const auto value_at_point = [&](Point point) {
    const Fields active = without_inactive(space, values_at(space, point),
                                           [&](const std::string& name) { return any_row.lookup(name); });
    point = snapped(space, std::move(point));
    for (size_t d = 0; d < space.size(); ++d) point[d] = find_field(active, space[d].name) ? point[d] : NAN;
    return model.unwarped(model.mean_at(point));
  };
  Random random(0);
  std::vector<double> effects(space.size());
  for (int draw = 0; draw < kDraws; ++draw) {
    const Point point = random_point(space.size(), random);
    const double value = value_at_point(point);
    for (size_t d = 0; d < space.size(); ++d) {
      Point moved = point;
      moved[d] = random.unit();
      effects[d] = std::hypot(effects[d], value_at_point(std::move(moved)) - value);
    }
  }
  const double largest = std::ranges::max(effects);
  for (double& effect : effects) effect = largest > 0 ? std::pow(effect / largest, 2) : 1;
  return effects;
}

}  // namespace

Importances find_importances(const Dataset& data, const Objective& objective) {
  Importances found;
  const std::vector<MeasuredCell> cells = measured_cells(data, objective, found.warnings);
  const Space space = space_of(data, cells);
  if (space.empty()) {
    throw Error(ExitCode::trials_failed,
                fmt::format("fewer than two different cells have a value for '{}'.", objective.metric));
  }
  if (space.size() > GaussianProcess::kMaxDimensions) {
    throw bad_input("{} parameters vary, which is more than the limit of {}.", space.size(),
                    GaussianProcess::kMaxDimensions);
  }
  std::deque<Observation> observations;
  std::vector<const Observation*> pointers;
  pointers.reserve(cells.size());
  for (const MeasuredCell& cell : cells) {
    pointers.push_back(&observations.emplace_back(observation_of(cell, space)));
  }
  const GaussianProcess model = fit_costs(space, pointers);

  const std::vector<double> effects = total_effects(space, model, *cells.front().row);
  const double sum = mean_of(effects) * static_cast<double>(effects.size());
  for (size_t d = 0; d < space.size(); ++d) found.entries.push_back({space[d].name, effects[d] / sum});
  std::ranges::stable_sort(found.entries, std::greater<>(), &Importances::Entry::share);

  const size_t enough = std::max<size_t>(10, 4 * space.size());
  if (cells.size() < enough) {
    found.warnings.push_back(
        fmt::format("there are too few trials to tell: {} have a result, and this takes about {}.",
                    count_of(cells.size(), "cell"), enough));
  } else if (!(model.explained_share() >= 0.5)) {
    found.warnings.push_back(
        fmt::format("there are too few trials to tell: the parameters explain less than half of how '{}' "
                    "varies. It may be mostly noise, or change so abruptly that it takes more trials.",
                    objective.metric));
  }
  return found;
}

}  // namespace onward
