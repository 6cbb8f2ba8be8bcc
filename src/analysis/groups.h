#pragma once

#include "analysis/dataset.h"
#include "analysis/indexed_row.h"

namespace onward {

// The trials of one cell on one accelerator model.
struct Group {
  std::vector<const Row*> rows;
  const Row* example = nullptr;  // one that has run, if any has
  StatusCounts statuses;
  std::vector<IndexedRow> indexed;  // `rows` again
  size_t example_position = 0;

  // In the example.
  Value lookup(const std::string& name) const { return indexed[example_position].lookup(name); }

  // A finite value for each `ok` trial that has one.
  std::vector<double> trial_values(const std::string& metric) const;
  // The same, but the samples themselves where one trial is all that there is.
  std::vector<double> observations(const std::string& metric) const;
  // How many `ok` trials have NaN or an infinity.
  uint64_t count_not_finite(const std::string& metric) const;
  // Whether the example has a list of samples of which only the last counts.
  bool has_unused_samples(const std::string& metric) const;

  Fields values_of(const Strings& names) const;
  // "lora model=bert batch=8"
  std::string label() const;
};

// NaN if it has no number.
double trial_value(const Row& row, const std::string& metric);
double trial_value(const IndexedRow& row, const std::string& metric);

enum class Batches { pooled, apart };

// In the order of the rows. Those that differ in one of `names` are apart too, and so are the dates of a
// history.
std::vector<Group> group_rows(const Dataset& data, Batches batches, const Strings& names = {});

// The names among `scenario`, the parameters and `accelerator_model` in which the groups differ.
Strings varying_names(const std::vector<Group>& groups);
// Equal for equal values, whatever addresses of Python objects they hold.
std::string canonical_key(const Fields& values);
// The parameters that hold the units of a table's values, as JMH's Unit does.
Strings unit_params(const Group& group);
// Throws if the values of two groups that are about to be compared are in different units.
void check_same_unit(const Group& one, const Group& other);
// For two groups that a key should have told apart.
Error ambiguous_key(const Group& one, const Group& other, const Strings& key);

}  // namespace onward
