#pragma once

#include <unordered_set>

#include "model/event_recorder.h"
#include "model/state.h"
#include "spec/cells.h"
#include "tuning/samplers/tpe.h"

namespace onward {

// The same for trials that compete: those of one cell of a search's matrix, or with no search, of one
// scenario.
uint64_t study_of(const Scenario& scenario, const Fields& params);

// Makes the points that a run has drawn cells of its spec.
void attach_points(Spec& spec, const State& state);
// How many cells its searches have yet to draw.
uint64_t undrawn_cells(const Scenario& scenario, const State& state);

// The search for one cell of a matrix. Draws are journaled, so a resume repeats no decision.
class Study {
 public:
  static std::vector<Study> all_of(const Scenario& scenario, const State& state);

  const Scenario& scenario() const { return *scenario_; }
  // Draws what needs no results: every point, or TPE's first few. One that never ran is drawn anew if the
  // space has changed.
  void draw_ahead(EventRecorder& recorder);
  uint64_t undrawn(const State& state) const;
  // The parameters of one more cell, unless the space has no new point.
  std::optional<Fields> draw_next(EventRecorder& recorder);
  // For a repair: makes a point of a trial whose own has been lost. Any other is passed over.
  void reclaim(const Trial& trial, EventRecorder& recorder);
  uint64_t key() const { return key_; }
  std::optional<Fields> any_cell() const {
    return members_.empty() ? std::nullopt : std::optional(members_.front().given);
  }

 private:
  struct Member {
    Fields given;
    std::vector<TrialId> trials;
    Observation observation;
  };

  Study(const Scenario& scenario, Fields base);

  const Search& search() const { return *scenario_->grid.search; }
  Member member_of(Fields given) const;
  std::vector<const Observation*> observe(const State& state);
  void record(uint32_t index, const Fields& drawn, Fields given, EventRecorder& recorder);
  std::optional<Fields> draw(uint32_t index, EventRecorder& recorder);

  const Scenario* scenario_;
  Fields base_;
  uint64_t key_;
  std::vector<Member> members_;
  std::unordered_set<std::string> tried_;
};

}  // namespace onward
