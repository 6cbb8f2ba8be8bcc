#include "tuning/study.h"

#include <algorithm>

#include "spec/identity.h"
#include "tuning/added_repeats.h"
#include "tuning/confirm.h"
#include "tuning/observation.h"

namespace onward {
namespace {

constexpr std::string_view kNoPoint = "{}";

std::vector<Fields> matrix_of(const Grid& grid) {
  std::vector<Fields> cells{{}};
  for (const Dimension& dimension : grid.dimensions) {
    std::vector<Fields> longer;
    for (const Fields& cell : cells) {
      for (size_t i = 0; i < dimension.values.size(); ++i) {
        if (i % dimension.names.size() == 0) longer.push_back(cell);
        longer.back().push_back({dimension.names[i % dimension.names.size()], dimension.values[i]});
      }
    }
    cells = std::move(longer);
  }
  return cells;
}

// Returns the study's points, without those beyond `trials` or the record that says that the space is used
// up.
std::span<const Suggested> points_of(const Scenario& scenario, const State& state, uint64_t study) {
  std::span<const Suggested> points = state.suggestions(study);
  if (!points.empty() && points.back().drawn == kNoPoint) points = points.first(points.size() - 1);
  return points.first(
      std::min<size_t>(points.size(), scenario.grid.search ? scenario.grid.search->trials : 0));
}

uint64_t undrawn_in(const Scenario& scenario, const Search& search, const State& state, uint64_t study) {
  const std::span<const Suggested> all = state.suggestions(study);
  const bool is_used_up =
      !all.empty() && all.back().drawn == kNoPoint && all.back().space == search.fingerprint;
  const uint64_t drawn = points_of(scenario, state, study).size();
  return is_used_up || drawn == search.trials
             ? 0
             : std::max<uint64_t>(search.expected_trials(), drawn + 1) - drawn;
}

Fields given_by(const Suggested& point, const Grid& grid, Fields base) {
  for (const Field& constant : unpack_params(point.constants)) {
    if (grid.domain_of(constant.name)) base.push_back(constant);
  }
  for (const Field& drawn : unpack_params(point.drawn)) {
    if (!drawn.name.empty()) set_field(base, drawn.name, drawn.value);
  }
  return base;
}

// Returns whether the search may use a point that it has drawn. A bisection drops those that the spec's
// present range or `exclude` rules out, whereas other searches keep all.
bool is_usable_point(const Scenario& scenario, const Fields& given) {
  if (!scenario.grid.search || !scenario.grid.bisects()) return true;
  const Cell cell = make_cell(scenario, given);
  const Domain& range = scenario.grid.search->space.front();
  return range.has(cell.lookup(range.name)) && !cell.is_excluded();
}

std::string canonical_of(const Fields& params) { return Value::map(params).canonical(); }

bool has_all(const Fields& params, const Fields& wanted) {
  return std::ranges::all_of(wanted, [&](const Field& field) {
    const Value* value = find_field(params, field.name);
    return value && value->canonical() == field.value.canonical();
  });
}

}  // namespace

uint64_t study_of(const Scenario& scenario, const Fields& params) {
  uint64_t sum = 0;
  for (const Dimension& dimension : scenario.grid.dimensions) {
    for (const std::string& name : dimension.names) {
      const Value* value = scenario.grid.search ? find_field(params, name) : nullptr;
      sum += value ? param_hash(name, *value) : 0;
    }
  }
  return Hasher().add(scenario.name).add(static_cast<uint64_t>(scenario.launch_spec.seed)).add(sum).digest();
}

void attach_points(Scenario& scenario, const State& state) {
  attach_finalists(scenario, state);
  attach_added_repeats(scenario, state);
  Grid& grid = scenario.grid;
  if (!grid.search) return;
  grid.include.resize(grid.listed_includes);
  for (const Fields& base : matrix_of(grid)) {
    for (const Suggested& point : points_of(scenario, state, study_of(scenario, base))) {
      if (point.drawn == kNoPoint) continue;
      Fields given = given_by(point, grid, base);
      if (is_usable_point(scenario, given)) grid.include.push_back(std::move(given));
    }
  }
}

void attach_points(Spec& spec, const State& state) {
  for (Scenario& scenario : spec.scenarios) attach_points(scenario, state);
}

uint64_t undrawn_cells(const Scenario& scenario, const State& state) {
  uint64_t count = 0;
  if (!scenario.grid.search) return count;
  for (const Fields& base : matrix_of(scenario.grid)) {
    count += undrawn_in(scenario, *scenario.grid.search, state, study_of(scenario, base));
  }
  return count;
}

Study::Study(const Scenario& scenario, Fields base)
    : scenario_(&scenario), base_(std::move(base)), key_(study_of(scenario, base_)) {}

std::vector<Study> Study::all_of(const Scenario& scenario, const State& state) {
  std::vector<Study> studies;
  if (!scenario.grid.search) return studies;
  for (const Fields& base : matrix_of(scenario.grid)) {
    Study& study = studies.emplace_back(Study(scenario, base));
    for (const Suggested& point : points_of(scenario, state, study.key_)) {
      study.members_.push_back(study.member_of(given_by(point, scenario.grid, base)));
      study.tried_.insert(canonical_of(study.members_.back().given));
    }
  }
  const Sampler& sampler = *scenario.grid.search->sampler;
  if (sampler.learns() && !sampler.bisects() && !scenario.pbt) find_outsiders(scenario, state, studies);
  return studies;
}

// A trial counts only if the present spec would give it the same id, so its command and constants are
// today's.
void Study::find_outsiders(const Scenario& scenario, const State& state, std::vector<Study>& studies) {
  std::unordered_map<uint64_t, Study*> by_key;
  std::unordered_set<TrialId> known;
  for (Study& study : studies) {
    by_key[study.key_] = &study;
    for (const Suggested& point : state.suggestions(study.key_)) {
      const Member member = study.member_of(given_by(point, scenario.grid, study.base_));
      known.insert(member.trials.begin(), member.trials.end());
    }
  }
  const auto add = [&](const Fields& params, uint32_t repeat, TrialId id, bool is_earlier) {
    const auto found = by_key.find(study_of(scenario, params));
    const auto point = found == by_key.end() ? std::nullopt : found->second->point_in(params);
    if (!point) return;
    Study& study = *found->second;
    const Cell cell = make_cell(scenario, study.with_base(*point));
    if (cell.trial(repeat) != id || !known.insert(id).second) return;
    const auto [entry, is_new] = study.outsiders_.try_emplace(
        canonical_of(study.with_base(*point)), Member{{}, {}, {point_of(study.search().space, cell.params)}});
    entry->second.trials.push_back(id);
    if (is_new && is_earlier && !study.tried_.contains(entry->first)) {
      study.earlier_points_.insert(entry->first);
    }
  };
  for (const Fields& listed : std::span(scenario.grid.include).first(scenario.grid.listed_includes)) {
    const Cell cell = make_cell(scenario, listed);
    for (uint32_t repeat = 0; repeat < scenario.repeat; ++repeat) {
      add(cell.params, repeat, cell.trial(repeat), false);
    }
  }
  for (const Trial& trial : state.trials()) {
    if (trial.def.scenario != scenario.name || !trial.is_done() || known.contains(trial.def.id)) continue;
    if (trial.tuning().params.empty() && trial.status != Status::cancelled &&
        !scenario.is_confirming(trial.def.repeat)) {
      add(unpack_params(trial.def.params), trial.def.repeat, trial.def.id, true);
    }
  }
}

std::vector<TrialId> Study::outside_trials() const {
  std::vector<TrialId> trials;
  for (const auto& [point, outsider] : outsiders_) {
    trials.insert(trials.end(), outsider.trials.begin(), outsider.trials.end());
  }
  return trials;
}

// All members of a population must exist from the start, so under PBT no point waits for results.
bool Study::needs_results(size_t index) const {
  return index + earlier_points_.size() >= search().sampler->startup_points() && !scenario_->pbt;
}

Study::Member Study::member_of(Fields given) const {
  const Cell cell = make_cell(*scenario_, given);
  Member member{std::move(given), {}, {point_of(search().space, cell.params)}};
  for (uint32_t repeat = 0; repeat < scenario_->repeat; ++repeat) member.trials.push_back(cell.trial(repeat));
  return member;
}

Fields Study::with_base(const Fields& drawn) const {
  Fields given = base_;
  given.insert(given.end(), drawn.begin(), drawn.end());
  return given;
}

Fields Study::active_among(Fields values) const {
  return without_inactive(search().space, std::move(values), [this](const std::string& name) {
    const Value* value =
        find_field(base_, name) ? find_field(base_, name) : find_field(scenario_->grid.constants, name);
    return value ? *value : text_or_null(scenario_->name);
  });
}

std::optional<Fields> Study::point_in(const Fields& params) const {
  Fields values;
  for (const Domain& domain : search().space) {
    const Value* value = find_field(params, domain.name);
    values.push_back({domain.name, value ? *value : Value()});
  }
  values = active_among(std::move(values));
  const bool fits = std::ranges::all_of(values, [&](const Field& value) {
    return find_field(params, value.name) && scenario_->grid.domain_of(value.name)->has(value.value);
  });
  return fits ? std::optional(values) : std::nullopt;
}

uint64_t Study::undrawn(const State& state) const { return undrawn_in(*scenario_, search(), state, key_); }

std::vector<const Observation*> Study::observe(const State& state) {
  std::vector<const Observation*> observations;
  const auto add = [&](Member& member) {
    observe_trials(*scenario_, member.trials, state, member.observation);
    observations.push_back(&member.observation);
  };
  for (Member& member : members_) {
    if (is_usable_point(*scenario_, member.given)) add(member);
  }
  for (auto& [point, outsider] : outsiders_) {
    if (!tried_.contains(point)) add(outsider);
  }
  return observations;
}

bool Study::waits_for_results(const State& state) const {
  const auto has_finished = [&](const Member& member) {
    return have_all_finished(member.trials, state) || !is_usable_point(*scenario_, member.given);
  };
  return search().sampler->bisects() && !std::all_of(members_.rbegin(), members_.rend(), has_finished);
}

void Study::reconsider(EventRecorder& recorder) {
  const State& state = recorder.state();
  if (!search().sampler->bisects() || undrawn(state) > 0 || members_.size() == search().trials) return;
  if (waits_for_results(state) || !next_proposer(state)({}).candidates.empty()) {
    // This says that no space is used up, since no space has the fingerprint 0.
    recorder.record(Suggested{key_, static_cast<uint32_t>(members_.size())});
  }
}

void Study::record(uint32_t index, const Fields& drawn, Fields given, EventRecorder& recorder) {
  // A point none of whose conditions hold gets a nameless parameter, which tells it from kNoPoint.
  recorder.record(Suggested{key_, index, search().fingerprint, pack_params(drawn.empty() ? Fields(1) : drawn),
                            pack_params(scenario_->grid.constants)});
  earlier_points_.erase(canonical_of(given));
  members_.resize(std::max<size_t>(members_.size(), index + 1));
  members_[index] = member_of(std::move(given));
}

void Study::reclaim(const Trial& trial, EventRecorder& recorder) {
  const Fields params = unpack_params(trial.def.params);
  Fields drawn;
  for (const Domain& domain : search().space) {
    const Value* value = find_field(params, domain.name);
    if (!value && !domain.when) return;
    if (value) drawn.push_back({domain.name, *value});
  }
  Fields given = with_base(drawn);
  const auto gives_it = [&](const Fields& cell) {
    return make_cell(*scenario_, cell).trial(trial.def.repeat) == trial.def.id;
  };
  const Grid& grid = scenario_->grid;
  if (!gives_it(given) ||
      std::ranges::any_of(std::span(grid.include).first(grid.listed_includes), gives_it) ||
      !tried_.insert(canonical_of(given)).second) {
    return;
  }
  record(members_.size(), drawn, std::move(given), recorder);
}

Study::Proposer Study::proposer(uint32_t index, const State& state) {
  const Space& space = search().space;
  SampleRequest request{space, index, key_};
  if (needs_results(index)) request.observations = observe(state);
  if (std::ranges::any_of(space, [](const Domain& domain) { return domain.when.has_value(); })) {
    request.without_inactive = [this, &space](Point point) {
      const Fields active = active_among(values_at(space, point));
      for (size_t d = 0; d < space.size(); ++d) point[d] = find_field(active, space[d].name) ? point[d] : NAN;
      return point;
    };
  }
  return [this, request = std::move(request)](const std::stop_token& stop) mutable {
    Random random(Hasher().add(key_).add(request.index).digest());
    request.stop = stop;
    std::vector<Point> candidates = search().sampler->propose(request, random);
    return Proposal{std::move(candidates), random};
  };
}

// Only a constraint that uses no metric can be checked before the trial.
bool Study::breaks_constraint(const Cell& cell) const {
  return std::ranges::any_of(scenario_->analysis.constraints, [&](const Constraint& constraint) {
    return constraint.metrics().empty() &&
           constraint.excess([&](const std::string& name) { return cell.lookup(name); }) > 0;
  });
}

std::optional<Fields> Study::draw_with(const Fields& fixed, uint32_t index, const Proposal& proposal,
                                       EventRecorder& recorder) {
  constexpr size_t kMaxTries = 20'000;
  const Space& space = search().space;
  const std::vector<Point>& candidates = proposal.candidates;
  Random random = proposal.random;
  const size_t most = search().sampler->bisects() && fixed.empty() ? candidates.size() : kMaxTries;
  for (size_t tries = 0; tries < most; ++tries) {
    Fields drawn =
        values_at(space, tries < candidates.size() ? candidates[tries] : random_point(space.size(), random));
    for (const auto& [name, value] : fixed) set_field(drawn, name, value);
    drawn = active_among(std::move(drawn));
    Fields given = with_base(drawn);
    if (!has_all(drawn, fixed) || tried_.contains(canonical_of(given))) continue;
    const Cell cell = make_cell(*scenario_, given);
    if (cell.is_excluded() || (fixed.empty() && needs_results(index) && breaks_constraint(cell))) continue;
    tried_.insert(canonical_of(given));
    record(index, drawn, given, recorder);
    return given;
  }
  return std::nullopt;
}

std::optional<Fields> Study::draw(uint32_t index, const Proposal& proposal, EventRecorder& recorder) {
  while (starts_seen_ < search().start.size()) {
    const Fields& start = search().start[starts_seen_++];
    const auto is_it = [&](const Member& member) {
      return has_all(member.given, start) && tried_.contains(canonical_of(member.given));
    };
    if (std::ranges::any_of(members_, is_it)) continue;
    if (auto given = draw_with(start, index, proposal, recorder)) return given;
  }
  std::optional<Fields> given = draw_with({}, index, proposal, recorder);
  if (!given && index == members_.size()) recorder.record(Suggested{key_, index, search().fingerprint});
  return given;
}

std::optional<Fields> Study::draw_next(const Proposal& proposal, EventRecorder& recorder) {
  return draw(members_.size(), proposal, recorder);
}

std::optional<Fields> Study::draw_next(EventRecorder& recorder) {
  return draw_next(next_proposer(recorder.state())({}), recorder);
}

void Study::draw_ahead(EventRecorder& recorder) {
  const State& state = recorder.state();
  const auto has_begun = [&](TrialId id) { return state.find(id) && !state.find(id)->attempts.empty(); };
  std::vector<uint32_t> stale;
  for (uint32_t index = 0; index < members_.size(); ++index) {
    if (state.suggestions(key_)[index].space == search().fingerprint ||
        std::ranges::any_of(members_[index].trials, has_begun)) {
      continue;
    }
    stale.push_back(index);
    tried_.erase(canonical_of(members_[index].given));
  }
  for (const uint32_t index : stale) draw(index, proposer(index, state)({}), recorder);
  while (undrawn(state) > 0 && !needs_results(members_.size())) draw_next(recorder);
}

}  // namespace onward
