#include "scheduler/known_failures.h"

namespace onward {

void KnownFailures::on_end(const Trial& trial) {
  const Attempt* attempt = trial.latest();
  if (!attempt || attempt->result.failed_service.empty() || !is_bad_ending(trial.status)) return;
  const AttemptResult& result = attempt->result;
  by_service_.emplace(attempt->allocation().service,
                      AttemptResult{.declared = trial.status,
                                    .cause = is_out_of_memory(result.cause) ? result.cause : Cause::none,

                                    .evidence = *result.evidence,
                                    .failed_service = result.failed_service});
}

std::optional<AttemptResult> KnownFailures::result_for(const std::string& directory, uint64_t service) const {
  if (const auto build = by_directory_.find(directory); build != by_directory_.end()) return build->second;
  if (const auto start = by_service_.find(service); start != by_service_.end()) return start->second;
  return std::nullopt;
}

}  // namespace onward
