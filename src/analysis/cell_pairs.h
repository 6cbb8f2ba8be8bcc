#pragma once

#include "analysis/groups.h"

// Finds which cells `onward compare` judges against which.
namespace onward {

using CellList = std::vector<const Group*>;

// An old cell and a new one. One of them is null if the other has no counterpart.
struct CellPair {
  const Group* before = nullptr;
  const Group* after = nullptr;
  Fields key;          // the values of Pairing::key
  size_t variant = 0;  // in Pairing::variants
};

// All pairs of one comparison. It points into groups, which must outlive it.
struct Pairing {
  Strings key;
  std::vector<CellPair> pairs;
  Strings variants{""};  // labels such as "revision=HEAD"; two sources have one empty label
  Strings warnings;
};

// Pairs the cells of two datasets by the names in `key`, or if that is empty, by everything that varies on
// either side. It throws if the key pools different cells, or pairs none.
Pairing pair_sources(const Dataset& before, const std::vector<Group>& old_groups, const Dataset& after,
                     const std::vector<Group>& new_groups, Strings key);

// Returns one cell for each value of `key`, which in a file that holds a history is the latest. It throws if
// the key does not tell other cells apart.
CellList latest_cells(const Dataset& data, const CellList& cells, const Strings& key);
// Pairs each new cell with the old one that has its values of `key`, which must tell the old cells apart. The
// pairs are in the order of the old cells, and the added cells come last. It throws if units differ.
std::vector<CellPair> pair_cells(const CellList& before, const CellList& after, const Strings& key);
// Throws unless some pair has both of its cells.
void check_cells_pair(const std::vector<CellPair>& pairs, const Strings& key);

}  // namespace onward
