#pragma once

#include "analysis/row.h"
#include "base/name_index.h"

namespace onward {

// A view of a row with fast lookup by name. A row may have 1,000 parameters and 10,000 metrics, and searching
// those for each name in turn would take seconds. The row must outlive the view, unchanged.
struct IndexedRow {
  explicit IndexedRow(const Row& given)
      : row(&given), params(given.params), metrics(given.metrics), lists(given.lists) {}

  // Returns the same as Row::lookup.
  Value lookup(const std::string& name) const {
    if (const Value* param = params.find(name)) return *param;
    if (contains(Row::field_names(), name)) return row->field(name);
    const Value* metric = metrics.find(name);
    return metric ? *metric : row->field(name);
  }

  const Row* row;
  FieldIndex params;
  FieldIndex metrics;
  NameIndex<SampleList, &SampleList::metric> lists;
};

}  // namespace onward
