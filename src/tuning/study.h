#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "model/event_recorder.h"
#include "model/state.h"
#include "spec/cells.h"

namespace onward {

// Returns a key that is equal for trials that compete with each other. With a search, those are the trials of
// one combination of the matrix. With none, they are all trials of the scenario.
uint64_t study_of(const Scenario& scenario, const Fields& params);

// Adds the points that the run has drawn to the spec's cells, and the repeats that it has added to some of
// them.
void attach_points(Scenario& scenario, const State& state);
void attach_points(Spec& spec, const State& state);
// Counts the cells that the scenario's search has yet to draw.
uint64_t undrawn_cells(const Scenario& scenario, const State& state);

// The search for one combination of a scenario's matrix. It asks the sampler for points and records each one,
// so that a resume repeats no decision. The scenario must outlive it, and one thread at a time may use it.
class Study {
 public:
  // The sampler's candidates for one point, and the random numbers that it has left.
  struct Proposal {
    std::vector<Point> candidates;
    Random random;
  };
  // Asks the sampler. Another thread may call it, but the study must not be used or moved meanwhile.
  using Proposer = std::function<Proposal(const std::stop_token&)>;

  // Returns a study for each combination of the matrix, with the points that `state` holds. It returns none
  // if the scenario has no search.
  static std::vector<Study> all_of(const Scenario& scenario, const State& state);

  const Scenario& scenario() const { return *scenario_; }
  uint64_t key() const { return key_; }
  uint64_t undrawn(const State& state) const;
  // Returns the parameters of its first point, if it has one.
  std::optional<Fields> any_cell() const {
    return members_.empty() ? std::nullopt : std::optional(members_.front().given);
  }

  // Returns the trials that it learns from although it did not draw them.
  std::vector<TrialId> outside_trials() const;

  // Draws all points that need no results. If the space has changed, it also draws anew those that never ran.
  void draw_ahead(EventRecorder& recorder);
  // Draws one more point and returns the parameters of its cell, unless the space has no new point.
  std::optional<Fields> draw_next(EventRecorder& recorder);
  // These two do the same in two steps, so that a slow sampler can work in the background.
  Proposer next_proposer(const State& state) { return proposer(members_.size(), state); }
  std::optional<Fields> draw_next(const Proposal& proposal, EventRecorder& recorder);
  bool is_slow() const { return search().sampler->is_slow(); }
  // Returns whether it bisects, and so cannot draw before its trials have finished.
  bool waits_for_results(const State& state) const;
  // Lets a bisection that has ended go on if its results may have changed, as after an edit or a --retry.
  void reconsider(EventRecorder& recorder);
  // Records the point of a trial whose own record of that was lost from a damaged journal. It ignores a trial
  // that is not this study's, or whose point it has.
  void reclaim(const Trial& trial, EventRecorder& recorder);

 private:
  // A point, with the trials of its repeats.
  struct Member {
    Fields given;
    std::vector<TrialId> trials;
    Observation observation;
  };

  Study(const Scenario& scenario, Fields base);

  const Search& search() const { return *scenario_->grid.search; }
  // Returns whether the point with this index depends on results.
  bool needs_results(size_t index) const;
  Member member_of(Fields given) const;
  Fields active_among(Fields values) const;
  // Returns the values that `params` has for the space, if they are a point of it.
  std::optional<Fields> point_in(const Fields& params) const;
  Fields with_base(const Fields& drawn) const;
  static void find_outsiders(const Scenario& scenario, const State& state, std::vector<Study>& studies);
  std::vector<const Observation*> observe(const State& state);
  void record(uint32_t index, const Fields& drawn, Fields given, EventRecorder& recorder);
  Proposer proposer(uint32_t index, const State& state);
  bool breaks_constraint(const Cell& cell) const;
  // Records the first new point, of the proposal's and then of random ones, that may have the `fixed` values.
  std::optional<Fields> draw_with(const Fields& fixed, uint32_t index, const Proposal& proposal,
                                  EventRecorder& recorder);
  // Records the next point of `start` that the study lacks, or else one of the proposal.
  std::optional<Fields> draw(uint32_t index, const Proposal& proposal, EventRecorder& recorder);

  const Scenario* scenario_;
  Fields base_;  // The combination of the matrix.
  uint64_t key_;
  std::vector<Member> members_;
  std::unordered_set<std::string> tried_;
  size_t starts_seen_ = 0;  // This many points of `start` have been drawn, or found to be there already.
  // The cells of `include`, and those that finished under earlier specs, that are points of the space.
  std::map<std::string, Member> outsiders_;
  // The keys of `outsiders_` that are from earlier specs, and were not drawn again.
  std::set<std::string> earlier_points_;
};

}  // namespace onward
