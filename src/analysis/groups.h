#pragma once

#include "analysis/dataset.h"
#include "analysis/indexed_row.h"
#include "analysis/statistics.h"

namespace onward {

// The repeats of one cell on one accelerator model, over which statistics are taken. It points into a
// Dataset's rows, which must outlive it unchanged.
struct Group {
  std::vector<const Row*> rows;
  const Row* example = nullptr;  // the row that stands for the cell: one that has run, if any has
  StatusCounts statuses;
  std::vector<IndexedRow> indexed;  // the same rows, indexed by name
  size_t example_position = 0;      // in `rows`

  // Returns a parameter, field or metric of `example`.
  Value lookup(const std::string& name) const { return indexed[example_position].lookup(name); }

  // Returns the value of each `ok` trial that has a finite one.
  std::vector<double> trial_values(const std::string& metric) const;
  // Returns the values to take statistics of. They are the trial_values, unless the only `ok` trial reported
  // a list of samples, in which case they are those samples.
  std::vector<double> observations(const std::string& metric) const;
  // These two return the statistics of trial_values and of observations, or nothing if there are no values. A
  // row with an Aggregate counts as all its repeats. The minimum and maximum are then NaN, as the median may
  // be.
  std::optional<Statistics> trial_statistics(const std::string& metric) const;
  std::optional<Statistics> statistics(const std::string& metric) const;
  // Returns whether observations gives the samples of one trial.
  bool observes_samples(const std::string& metric) const;
  // Returns how many `ok` trials have NaN or an infinity.
  uint64_t count_not_finite(const std::string& metric) const;
  // Returns whether `example` has a list of samples of which only the last counts.
  bool has_unused_samples(const std::string& metric) const;

  // Returns whether one of `names` is a part of the benchmark's name, as name_parts.h describes.
  bool has_name_part(const Strings& names) const;

  Fields values_of(const Strings& names) const;
  // Returns the scenario and parameters, as in "lora model=bert batch=8".
  std::string label() const;
};

// Returns the row's value of the metric, or NaN if it has no number.
double trial_value(const Row& row, const std::string& metric);
double trial_value(const IndexedRow& row, const std::string& metric);

// Says whether the rows of one cell from different batches share a Group.
enum class Batches { pooled, apart };

// Groups the rows by cell, in the order in which cells first appear. Rows that differ in one of `names` go in
// different groups, and so do the dates of a history.
std::vector<Group> group_rows(const Dataset& data, Batches batches, const Strings& names = {});

// Returns the names among `scenario`, the parameters and `accelerator_model` in which the groups differ.
// The parts of a benchmark's name are left out, since `name` says the same. But if one of `by` is such a
// part, the parts take the place of `name`.
Strings varying_names(const std::vector<Group>& groups, const Strings& by = {});
// Returns a text that is equal for equal values. It ignores memory addresses, which Python prints for
// objects.
std::string canonical_key(const Fields& values);
// Returns the parameters that hold the unit of a table's values, as JMH's Unit column does.
Strings unit_params(const Group& group);
// Throws if the values of two groups that are about to be compared are in different units.
void check_same_unit(const Group& one, const Group& other);
// Returns the error for two groups that have the same values of `key`, and so cannot be told apart.
Error ambiguous_key(const Group& one, const Group& other, const Strings& key);

}  // namespace onward
