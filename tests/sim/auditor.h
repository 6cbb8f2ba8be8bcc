#pragma once

#include <map>

#include "chance.h"
#include "scheduler/selection.h"
#include "worker/worker.h"

namespace onward::sim {

// Knows what really happened, and holds the run to the promises of docs/reliability.md.
class Auditor {
 public:
  // Returns the number by which the launch signs its outcome.
  uint64_t note_launch(const RunOrder& order, const std::string& worker);
  void note_outcome(uint64_t launch, const AttemptResult& result);
  // The worker's reports may be lost or unheard, through no fault of Onward's.
  void excuse(const std::string& worker) { excused_.insert(worker); }
  void excuse_all();
  // The coordinator stood still for so long that another may have taken over.
  void excuse_epoch(uint32_t epoch) { excused_epochs_.insert(epoch); }

  // Call it when a coordinator that owns the run has synced all of this.
  void note_durable(const State& state);
  void check_remembered(const State& state) const;
  // The `tickets` are those in the journal. Any other must be a zombie's.
  void check_end(const State& state, const Selection& selection, const std::set<Ticket>& tickets) const;

 private:
  struct Launch {
    TrialId trial;
    uint32_t attempt;
    Ticket ticket;
    std::string worker;
    std::optional<AttemptResult> outcome;
  };
  struct Durable {
    size_t ended = 0;  // attempts
    bool is_finished = false;
  };

  void check_attempt(const State& state, const Trial& trial, const Attempt& attempt) const;

  std::vector<Launch> launches_;
  std::set<std::string> excused_;
  std::set<uint32_t> excused_epochs_;
  std::map<TrialId, Durable> durable_;
};

}  // namespace onward::sim
