#pragma once

#include <functional>
#include <optional>
#include <unordered_set>
#include <vector>

#include "base/trial_id.h"
#include "spec/spec.h"

namespace onward {

struct Cell {
  const Scenario* scenario = nullptr;
  Fields params;
  uint64_t hash = 0;
  uint64_t context_hash = 0;

  TrialId trial(uint32_t repeat) const;
  // What an expression sees under `name`: a parameter, else `scenario`, else null.
  Value lookup(const std::string& name) const;
  // The rule of `skip_if` that holds, if any does.
  const Rule* skip_rule(uint32_t repeat, std::optional<uint64_t> gpu_memory_bytes) const;
  bool is_excluded() const;
};

// The given parameters, with the scenario's constants and whatever is computed from those.
Cell make_cell(const Scenario& scenario, const Fields& given);

// Visits a scenario's cells in order, without holding them.
class CellCursor {
 public:
  CellCursor(const Scenario& scenario, Shard shard);

  bool at_end() const { return position_ == crossed_ + grid_->include.size(); }

  // Moves by one combination, so that it takes bounded time. Null if that one is excluded, a duplicate, or in
  // another shard. The cell lasts until the next call.
  const Cell* advance();

 private:
  bool cross();
  bool take_included(const Fields& given);
  void set(size_t index, const Value& value);

  const Grid* grid_;
  Shard shard_;
  uint64_t crossed_;
  uint64_t position_ = 0;
  Cell cell_;
  std::vector<size_t> rows_;                    // of each dimension
  std::vector<std::vector<size_t>> positions_;  // of each dimension's names in the cell's parameters
  std::vector<uint64_t> hashes_;                // of the cell's parameters
  std::unordered_set<uint64_t> included_left_;
};

struct PlannedTrial {
  const Cell* cell = nullptr;
  uint32_t repeat = 0;
  TrialId id{};
};

// Visits the trials of some scenarios, as CellCursor visits cells.
class TrialCursor {
 public:
  enum class Order {
    spec,    // each cell's repeats together
    launch,  // every cell once, then every cell again
  };

  TrialCursor(std::vector<const Scenario*> scenarios, Shard shard, Order order);

  bool at_end() const { return !cells_; }
  std::optional<PlannedTrial> advance();

 private:
  void open_scenario(size_t index);

  std::vector<const Scenario*> scenarios_;
  Shard shard_;
  Order order_;
  size_t scenario_ = 0;
  uint32_t repeat_ = 0;
  uint32_t most_repeats_ = 0;
  std::optional<CellCursor> cells_;
  const Cell* cell_ = nullptr;
};

// Visits every trial of some scenarios, in the spec's order.
void for_each_trial(std::vector<const Scenario*> scenarios, Shard shard,
                    const std::function<void(const PlannedTrial&)>& visit);

}  // namespace onward
