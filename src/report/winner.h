#pragma once

#include <functional>

#include "analysis/best_trial.h"
#include "analysis/protected_trials.h"

// The sentences about a ranking's winner, which every command and the page share.
namespace onward {

// Returns "loss 0.31", or with repeats "loss 0.31 ± 0.02 (n = 3)", which gives the mean's 95% interval.
std::string describe_score(const RankedCell& cell, const Objective& objective, const MetricCatalog& catalog);

// Returns ", latency_ms 12" and so on, for the objectives after the first.
std::string describe_other_means(const RankedCell& cell, const std::vector<Objective>& others,
                                 const MetricCatalog& catalog);

// Returns a sentence for each reason why the first of `cells` may not really be the best. `cells` must not be
// empty, and `row_at` must return the row at any position in their `rows`.
Strings winner_warnings(const std::vector<RankedCell>& cells, const Objective& objective,
                        const MetricCatalog& catalog, const std::function<Row(size_t)>& row_at);

// Returns a warning if a later source among `data` has run the winner's cell again, or the cells beside it.
std::optional<std::string> outdated_winner_warning(const std::vector<RankedCell>& cells,
                                                   const Objective& objective, const Dataset& data);

// Returns the winner_warnings of `best`, and then any warning about its checkpoint.
Strings warnings_about(const BestTrial& best, const Dataset& data);

// Returns a sentence for the winner of each other scenario, and one if --set left trials out of the ranking.
Strings notes_about(const BestTrial& best, const Dataset& data);

// Returns a note that names the runner-up, if the winner has no interval by which to judge its lead.
std::optional<std::string> unmeasured_lead_note(const BestTrial& best, const Dataset& data);

// Returns the lines with which `clean` says whose checkpoints it keeps.
Strings describe_protected(const ProtectedTrials& kept);

}  // namespace onward
