#include "spec/cells.h"

#include <algorithm>
#include <numeric>

#include "spec/identity.h"

namespace onward {
namespace {

Value compute(const Computed& computed, const Cell& cell) {
  return computed.formula.evaluate([&](const std::string& name) { return cell.lookup(name); });
}

uint32_t most_repeats_in(const Scenario& scenario) {
  uint32_t most_added = 0;
  for (const auto& [cell, added] : scenario.grid.added_repeats) most_added = std::max(most_added, added);
  return scenario.repeat + most_added;
}

}  // namespace

TrialId Cell::trial(uint32_t repeat) const { return trial_id(context_hash, hash, repeat); }

uint32_t Cell::repeats() const {
  const auto added = scenario->grid.added_repeats.find(hash);
  return scenario->repeat + (added == scenario->grid.added_repeats.end() ? 0 : added->second);
}

uint64_t Cell::hash_without_revision() const {
  if (scenario->revision_hashes.empty()) return hash;
  const auto is_computed = [&](const std::string& name) {
    return std::ranges::count(scenario->grid.computed, name, &Computed::name) > 0;
  };
  Fields others = params;
  // A computed parameter may follow from the revision, and otherwise follows from these.
  std::erase_if(others,
                [&](const Field& param) { return param.name == kRevisionName || is_computed(param.name); });
  return cell_hash(scenario->name, params_hash(others));
}

void shuffle_round(std::vector<const Cell*>& cells, uint32_t repeat) {
  if (cells.empty() || !cells.front()->scenario->is_shuffled) return;
  std::vector<std::tuple<uint64_t, uint64_t, const Cell*>> ranked;
  for (const Cell* cell : cells) {
    const Hasher round = Hasher().add(static_cast<uint64_t>(cell->scenario->launch_spec.seed)).add(repeat);
    ranked.emplace_back(Hasher(round).add(cell->hash_without_revision()).digest(),
                        Hasher(round).add(cell->hash).digest(), cell);
  }
  std::ranges::sort(ranked);
  for (size_t i = 0; i < cells.size(); ++i) cells[i] = std::get<const Cell*>(ranked[i]);
}

Value Cell::lookup(const std::string& name) const {
  // Only an included cell may have its parameters in other places than the grid's.
  const size_t position = scenario->grid.position_of(name);
  if (position < params.size() && params[position].name == name) return params[position].value;
  if (const Value* param = find_field(params, name)) return *param;
  return name == "scenario" && !scenario->name.empty() ? Value::text(scenario->name) : Value();
}

const Rule* Cell::skip_rule(uint32_t repeat, std::optional<uint64_t> gpu_memory_bytes) const {
  if (scenario->skip_if.empty()) return nullptr;
  return scenario->skip_if.first_holding([&](const std::string& name) {
    if (name == "repeat" && !find_field(params, name)) return Value::integer(repeat);
    if (name == kGpuMemoryName && gpu_memory_bytes && !find_field(params, name)) {
      return Value::count(*gpu_memory_bytes);
    }
    return lookup(name);
  });
}

bool Cell::is_excluded() const {
  return scenario->grid.exclude.first_holding([this](const std::string& name) { return lookup(name); }) !=
         nullptr;
}

Cell make_cell(const Scenario& scenario, const Fields& given) {
  const Grid& grid = scenario.grid;
  // It starts with a nameless place for each of the grid's parameters.
  Cell cell{&scenario, Fields(grid.names.size()), 0, context_hash(scenario)};
  for (const Fields* params : {&grid.constants, &given}) {
    for (const Field& param : *params) {
      const size_t position = grid.position_of(param.name);
      (position < grid.names.size() ? cell.params[position] : cell.params.emplace_back()) = param;
    }
  }
  for (const Computed& computed : grid.computed) {
    Field& param = cell.params[grid.position_of(computed.name)];
    if (param.name.empty()) param = {computed.name, compute(computed, cell)};
  }
  std::erase_if(cell.params, [](const Field& param) { return param.name.empty(); });
  cell.hash = cell_hash(scenario.name, params_hash(cell.params));
  cell.context_hash = with_revision(cell.context_hash, scenario, cell.params);
  return cell;
}

CellCursor::CellCursor(const Scenario& scenario, Shard shard)
    : grid_(&scenario.grid),
      shard_(shard),
      context_(context_hash(scenario)),
      crossed_(grid_->crossed_cells()),
      cell_{&scenario},
      rows_(grid_->dimensions.size()),
      hashes_(grid_->names.size()) {
  for (const std::string& name : grid_->names) cell_.params.push_back({name, {}});
  for (const Field& constant : grid_->constants) set(grid_->position_of(constant.name), constant.value);
  for (const Dimension& dimension : grid_->dimensions) {
    value_hashes_.emplace_back(dimension.values.size());
    std::vector<size_t>& positions = positions_.emplace_back();
    for (const std::string& name : dimension.names) positions.push_back(grid_->position_of(name));
  }
  for (const Fields& given : grid_->include) included_left_.insert(make_cell(scenario, given).hash);
}

void CellCursor::set(size_t index, const Value& value) {
  cell_.params[index].value = value;
  hashes_[index] = param_hash(cell_.params[index].name, value);
}

// Turns the odometer, and tells whether the cell that it then shows exists.
bool CellCursor::cross() {
  for (size_t d = rows_.size(); d-- > 0;) {
    const Dimension& dimension = grid_->dimensions[d];
    if (position_ > 0) rows_[d] = (rows_[d] + 1) % dimension.rows();
    const size_t width = dimension.names.size();
    for (size_t column = 0; column < width; ++column) {
      const size_t index = positions_[d][column];
      const Value& value = dimension.values[rows_[d] * width + column];
      uint64_t& hash = value_hashes_[d][rows_[d] * width + column];
      if (hash == 0) hash = param_hash(dimension.names[column], value);
      cell_.params[index].value = value;
      hashes_[index] = hash;
    }
    if (rows_[d] != 0) break;
  }
  for (const Computed& computed : grid_->computed) {
    set(grid_->position_of(computed.name), compute(computed, cell_));
  }
  if (cell_.is_excluded()) return false;
  cell_.hash = cell_hash(cell_.scenario->name, std::accumulate(hashes_.begin(), hashes_.end(), uint64_t{0}));
  cell_.context_hash = with_revision(context_, *cell_.scenario, cell_.params);
  included_left_.erase(cell_.hash);
  return true;
}

bool CellCursor::take_included(const Fields& given) {
  cell_ = make_cell(*cell_.scenario, given);
  return included_left_.erase(cell_.hash) > 0;
}

const Cell* CellCursor::advance() {
  const bool exists = position_ < crossed_ ? cross() : take_included(grid_->include[position_ - crossed_]);
  ++position_;
  // The revisions of a cell must run on one machine.
  return exists && (shard_.count == 1 || cell_.hash_without_revision() % shard_.count == shard_.index)
             ? &cell_
             : nullptr;
}

std::vector<Cell> all_cells(const std::vector<const Scenario*>& scenarios, Shard shard) {
  std::vector<Cell> cells;
  for (const Scenario* scenario : scenarios) {
    for (CellCursor cursor(*scenario, shard); !cursor.at_end();) {
      if (const Cell* cell = cursor.advance()) cells.push_back(*cell);
    }
  }
  return cells;
}

TrialCursor::TrialCursor(std::vector<const Scenario*> scenarios, Shard shard, Order order)
    : scenarios_(std::move(scenarios)), shard_(shard), order_(order) {
  for (const Scenario* scenario : scenarios_) {
    most_repeats_ = std::max(most_repeats_, most_repeats_in(*scenario));
  }
  if (order == Order::launch && !scenarios_.empty() && scenarios_.front()->is_shuffled) {
    to_shuffle_ = all_cells(scenarios_, shard);
    open_shuffled_round();
  } else {
    open_scenario(0);
  }
}

void TrialCursor::open_shuffled_round() {
  for (const Cell& cell : to_shuffle_) {
    if (repeat_ < cell.repeats()) round_.push_back(&cell);
  }
  shuffle_round(round_, repeat_);
  std::ranges::reverse(round_);
}

PlannedTrial TrialCursor::advance_shuffled() {
  const PlannedTrial trial{round_.back(), repeat_, round_.back()->trial(repeat_)};
  round_.pop_back();
  if (round_.empty()) {
    ++repeat_;
    open_shuffled_round();
  }
  return trial;
}

// Opens the first scenario from `index` on that has the present repeat, going round again in launch order.
void TrialCursor::open_scenario(size_t index) {
  cells_.reset();
  for (;; ++index) {
    if (index == scenarios_.size()) {
      if (order_ == Order::spec || ++repeat_ >= most_repeats_) return;
      index = 0;
    }
    if (order_ == Order::spec || repeat_ < most_repeats_in(*scenarios_[index])) break;
  }
  scenario_ = index;
  cells_.emplace(*scenarios_[index], shard_);
}

std::optional<PlannedTrial> TrialCursor::advance() {
  if (!cells_) return advance_shuffled();
  if (order_ == Order::spec && cell_ && repeat_ + 1 < cell_->repeats()) {
    ++repeat_;
  } else if (cells_->at_end()) {
    cell_ = nullptr;
    open_scenario(scenario_ + 1);
  } else {
    cell_ = cells_->advance();
    if (order_ == Order::spec) repeat_ = 0;
  }
  if (!cell_ || repeat_ >= cell_->repeats()) return std::nullopt;
  return PlannedTrial{cell_, repeat_, cell_->trial(repeat_)};
}

void for_each_trial(std::vector<const Scenario*> scenarios, Shard shard,
                    const std::function<void(const PlannedTrial&)>& visit) {
  for (TrialCursor cursor(std::move(scenarios), shard, TrialCursor::Order::spec); !cursor.at_end();) {
    if (const auto trial = cursor.advance()) visit(*trial);
  }
}

}  // namespace onward
