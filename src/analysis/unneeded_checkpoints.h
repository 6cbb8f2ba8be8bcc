#pragma once

#include <set>

#include "analysis/dataset.h"
#include "analysis/ranking.h"

// What `onward clean` keeps, and what it deletes.
namespace onward {

struct Keepers {
  struct Winner {
    TrialId trial{};  // the best repeat of the winning cell
    std::string metric;
  };

  std::vector<Winner> winners;  // one for each scenario, or for each of its searches
  std::set<TrialId> trials;     // every repeat of those cells, and of any cell that may yet win
};

Keepers choose_keepers(const Spec& spec, const Dataset& data);

// Records in the run's ledger that finished trials give up their checkpoints, but for the `keepers`.
// Returns every path, from the run folder, that holds checkpoint files which no trial needs.
Strings discard_checkpoints(RunFolder& run, const std::set<TrialId>& keepers);

}  // namespace onward
