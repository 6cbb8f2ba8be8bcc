#include "tuning/study.h"

#include <algorithm>

#include "spec/identity.h"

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
  return is_used_up ? 0 : search.trials - points_of(scenario, state, study).size();
}

Fields given_by(const Suggested& point, const Grid& grid, Fields base) {
  for (const Field& constant : unpack_params(point.constants)) {
    if (grid.domain_of(constant.name)) base.push_back(constant);
  }
  for (const Field& drawn : unpack_params(point.drawn)) set_field(base, drawn.name, drawn.value);
  return base;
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

void attach_points(Spec& spec, const State& state) {
  for (Scenario& scenario : spec.scenarios) {
    Grid& grid = scenario.grid;
    if (!grid.search) continue;
    grid.include.resize(grid.listed_includes);
    for (const Fields& base : matrix_of(grid)) {
      for (const Suggested& point : points_of(scenario, state, study_of(scenario, base))) {
        if (point.drawn != kNoPoint) grid.include.push_back(given_by(point, grid, base));
      }
    }
  }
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
      study.tried_.insert(Value::map(study.members_.back().given).canonical());
    }
  }
  return studies;
}

// All members of a population must exist from the start, so under PBT no point waits for results.
bool Study::needs_results(size_t index) const {
  return index >= search().sampler->startup_points() && !scenario_->pbt;
}

Study::Member Study::member_of(Fields given) const {
  const Cell cell = make_cell(*scenario_, given);
  Member member{std::move(given), {}, {point_of(search().space, cell.params)}};
  for (uint32_t repeat = 0; repeat < scenario_->repeat; ++repeat) member.trials.push_back(cell.trial(repeat));
  return member;
}

uint64_t Study::undrawn(const State& state) const { return undrawn_in(*scenario_, search(), state, key_); }

// A point counts by the mean of its repeats. One that ASHA stopped is worse than any that got further.
std::vector<const Observation*> Study::observe(const State& state) {
  const Objective objective = scenario_->analysis.objective.value_or(Objective());
  std::vector<const Observation*> observations;
  for (Member& member : members_) {
    Observation& seen = member.observation;
    seen = {std::move(seen.point), true};
    for (const TrialId id : member.trials) {
      const Trial* trial = state.find(id);
      const Scored* score = trial && trial->tuning().score ? &*trial->tuning().score : nullptr;
      if (!score || !score->value || (trial->status != Status::ok && trial->status != Status::stopped)) {
        seen.has_result = false;
        seen.has_failed = trial && is_finished(trial->status) && trial->status != Status::cancelled;
        break;
      }
      seen.cost += objective.cost_of(*score->value);
      const std::vector<StepScore>& marks = *trial->latest()->marks;
      if (trial->status == Status::stopped) {
        seen.tier += 1 / (marks.empty() ? 1 : 1 + static_cast<double>(marks.back().step));
      }
    }
    observations.push_back(&seen);
  }
  return observations;
}

void Study::record(uint32_t index, const Fields& drawn, Fields given, EventRecorder& recorder) {
  recorder.record(Suggested{key_, index, search().fingerprint, pack_params(drawn),
                            pack_params(scenario_->grid.constants)});
  members_.resize(std::max<size_t>(members_.size(), index + 1));
  members_[index] = member_of(std::move(given));
}

void Study::reclaim(const Trial& trial, EventRecorder& recorder) {
  const Fields params = unpack_params(trial.def.params);
  Fields drawn;
  for (const Domain& domain : search().space) {
    if (const Value* value = find_field(params, domain.name)) drawn.push_back({domain.name, *value});
  }
  Fields given = base_;
  given.insert(given.end(), drawn.begin(), drawn.end());
  const auto gives_it = [&](const Fields& cell) {
    return make_cell(*scenario_, cell).trial(trial.def.repeat) == trial.def.id;
  };
  const Grid& grid = scenario_->grid;
  if (drawn.size() < search().space.size() || !gives_it(given) ||
      std::ranges::any_of(std::span(grid.include).first(grid.listed_includes), gives_it) ||
      !tried_.insert(Value::map(given).canonical()).second) {
    return;
  }
  record(members_.size(), drawn, std::move(given), recorder);
}

std::optional<Fields> Study::draw(uint32_t index, EventRecorder& recorder) {
  constexpr int kMaxTries = 20'000;
  const Space& space = search().space;
  Random random(Hasher().add(key_).add(index).digest());
  SampleRequest request{space, index, key_};
  if (needs_results(index)) request.observations = observe(recorder.state());
  const std::vector<Point> candidates = search().sampler->propose(request, random);

  for (size_t tries = 0; tries < kMaxTries; ++tries) {
    const Fields drawn =
        values_at(space, tries < candidates.size() ? candidates[tries] : random_point(space.size(), random));
    Fields given = base_;
    given.insert(given.end(), drawn.begin(), drawn.end());
    if (!tried_.insert(Value::map(given).canonical()).second || make_cell(*scenario_, given).is_excluded()) {
      continue;
    }
    record(index, drawn, given, recorder);
    return given;
  }
  if (index == members_.size()) recorder.record(Suggested{key_, index, search().fingerprint});
  return std::nullopt;
}

std::optional<Fields> Study::draw_next(EventRecorder& recorder) { return draw(members_.size(), recorder); }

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
    tried_.erase(Value::map(members_[index].given).canonical());
  }
  for (const uint32_t index : stale) draw(index, recorder);
  while (undrawn(state) > 0 && !needs_results(members_.size())) draw_next(recorder);
}

}  // namespace onward
