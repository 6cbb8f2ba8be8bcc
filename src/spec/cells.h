#pragma once

#include <functional>
#include <optional>
#include <unordered_set>
#include <vector>

#include "base/trial_id.h"
#include "spec/spec.h"

namespace onward {

// One combination of parameter values in one scenario. Each repeat of a cell is a trial. The scenario must
// outlive it.
struct Cell {
  const Scenario* scenario = nullptr;
  Fields params;
  uint64_t hash = 0;  // Both hashes are defined in spec/identity.h.
  uint64_t context_hash = 0;

  // Returns the id of one repeat.
  TrialId trial(uint32_t repeat) const;
  // Counts its repeats, with those that the run has added.
  uint32_t repeats() const;
  // Returns a hash that is equal for the cells of a scenario that differ only in their revision.
  uint64_t hash_without_revision() const;
  // Returns what an expression sees under `name`: a parameter, else the scenario's name, else null.
  Value lookup(const std::string& name) const;
  // Returns the first rule of `skip_if` that holds, or null.
  const Rule* skip_rule(uint32_t repeat, std::optional<uint64_t> gpu_memory_bytes) const;
  bool is_excluded() const;
};

// Returns the cell that has the given parameters, the scenario's constants, and what is computed from those.
Cell make_cell(const Scenario& scenario, const Fields& given);

// Puts the cells into the order of one round of repeats, if their spec has `order: shuffled`. That order
// depends only on the seed, the round and the cells, and keeps the revisions of a cell together.
void shuffle_round(std::vector<const Cell*>& cells, uint32_t repeat);

// Yields a scenario's cells in the spec's order, one at a time, so that a large matrix is never held in
// memory. The scenario must outlive it, and one thread at a time may use it.
class CellCursor {
 public:
  CellCursor(const Scenario& scenario, Shard shard);

  bool at_end() const { return position_ == crossed_ + grid_->include.size(); }

  // Moves on by one combination, so it takes bounded time. Returns null if that combination is excluded, is a
  // duplicate, or is in another shard. The cell is valid until the next call.
  const Cell* advance();

 private:
  bool cross();
  bool take_included(const Fields& given);
  void set(size_t index, const Value& value);

  const Grid* grid_;
  Shard shard_;
  uint64_t context_;
  uint64_t crossed_;
  uint64_t position_ = 0;
  Cell cell_;
  std::vector<size_t> rows_;                         // of each dimension
  std::vector<std::vector<size_t>> positions_;       // of each dimension's names in the cell's parameters
  std::vector<std::vector<uint64_t>> value_hashes_;  // of each dimension's values; 0 until it is needed
  std::vector<uint64_t> hashes_;                     // of the cell's parameters
  std::unordered_set<uint64_t> included_left_;
};

// A trial that the spec asks for, whether or not it has run. Its cell is valid only until the cursor moves
// on.
struct PlannedTrial {
  const Cell* cell = nullptr;
  uint32_t repeat = 0;
  TrialId id{};
};

// Returns all cells of some scenarios. The spec's reader limits their number where this is needed.
std::vector<Cell> all_cells(const std::vector<const Scenario*>& scenarios, Shard shard);

// Yields the trials of some scenarios, one at a time. The scenarios must outlive it, and one thread at a time
// may use it.
class TrialCursor {
 public:
  enum class Order {
    spec,    // each cell's repeats together
    launch,  // every cell once, then every cell again
  };

  TrialCursor(std::vector<const Scenario*> scenarios, Shard shard, Order order);

  bool at_end() const { return !cells_ && round_.empty(); }
  // Moves on by one step. Like CellCursor::advance, it may return nothing although more is to come.
  std::optional<PlannedTrial> advance();

 private:
  void open_scenario(size_t index);
  void open_shuffled_round();
  PlannedTrial advance_shuffled();

  std::vector<const Scenario*> scenarios_;
  Shard shard_;
  Order order_;
  size_t scenario_ = 0;
  uint32_t repeat_ = 0;
  uint32_t most_repeats_ = 0;
  std::optional<CellCursor> cells_;
  const Cell* cell_ = nullptr;
  std::vector<Cell> to_shuffle_;
  std::vector<const Cell*> round_;  // what is left of a shuffled round, the next cell last
};

// Visits every trial of some scenarios, in the spec's order.
void for_each_trial(std::vector<const Scenario*> scenarios, Shard shard,
                    const std::function<void(const PlannedTrial&)>& visit);

}  // namespace onward
