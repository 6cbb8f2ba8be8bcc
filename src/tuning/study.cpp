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
  for (const Field& drawn : unpack_params(point.drawn)) {
    if (!drawn.name.empty()) set_field(base, drawn.name, drawn.value);
  }
  return base;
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
      study.tried_.insert(canonical_of(study.members_.back().given));
    }
  }
  if (scenario.grid.search->sampler->learns() && !scenario.pbt) find_outsiders(scenario, state, studies);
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
    study.earlier_results_ += is_new && is_earlier ? 1 : 0;
  };
  for (const Fields& listed : std::span(scenario.grid.include).first(scenario.grid.listed_includes)) {
    const Cell cell = make_cell(scenario, listed);
    for (uint32_t repeat = 0; repeat < scenario.repeat; ++repeat)
      add(cell.params, repeat, cell.trial(repeat), false);
  }
  for (const Trial& trial : state.trials()) {
    if (trial.def.scenario != scenario.name || !trial.is_done() || known.contains(trial.def.id)) continue;
    if (trial.tuning().params.empty() && trial.status != Status::cancelled) {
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
  return index + earlier_results_ >= search().sampler->startup_points() && !scenario_->pbt;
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

// A point counts by the mean of its repeats. One that ASHA stopped is worse than any that got further.
void Study::observe(Member& member, const State& state) const {
  const Objective objective = scenario_->analysis.objective.value_or(Objective());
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
  seen.cost /= static_cast<double>(member.trials.size());
  seen.tier /= static_cast<double>(member.trials.size());
}

std::vector<const Observation*> Study::observe(const State& state) {
  std::vector<const Observation*> observations;
  for (Member& member : members_) {
    observe(member, state);
    observations.push_back(&member.observation);
  }
  for (auto& [point, outsider] : outsiders_) {
    if (tried_.contains(point)) continue;
    observe(outsider, state);
    observations.push_back(&outsider.observation);
  }
  return observations;
}

void Study::record(uint32_t index, const Fields& drawn, Fields given, EventRecorder& recorder) {
  // A point none of whose conditions hold gets a nameless parameter, which tells it from kNoPoint.
  recorder.record(Suggested{key_, index, search().fingerprint, pack_params(drawn.empty() ? Fields(1) : drawn),
                            pack_params(scenario_->grid.constants)});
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

std::optional<Fields> Study::draw_with(const Fields& fixed, uint32_t index, EventRecorder& recorder) {
  constexpr int kMaxTries = 20'000;
  const Space& space = search().space;
  Random random(Hasher().add(key_).add(index).digest());
  SampleRequest request{space, index, key_};
  if (needs_results(index)) request.observations = observe(recorder.state());
  const std::vector<Point> candidates = search().sampler->propose(request, random);

  for (size_t tries = 0; tries < kMaxTries; ++tries) {
    Fields drawn =
        values_at(space, tries < candidates.size() ? candidates[tries] : random_point(space.size(), random));
    for (const auto& [name, value] : fixed) set_field(drawn, name, value);
    drawn = active_among(std::move(drawn));
    Fields given = with_base(drawn);
    if (!has_all(drawn, fixed) || !tried_.insert(canonical_of(given)).second ||
        make_cell(*scenario_, given).is_excluded()) {
      continue;
    }
    record(index, drawn, given, recorder);
    return given;
  }
  return std::nullopt;
}

std::optional<Fields> Study::draw_start(uint32_t index, EventRecorder& recorder) {
  while (starts_seen_ < search().start.size()) {
    const Fields& start = search().start[starts_seen_++];
    const auto is_it = [&](const Member& member) {
      return has_all(member.given, start) && tried_.contains(canonical_of(member.given));
    };
    if (std::ranges::any_of(members_, is_it)) continue;
    if (auto given = draw_with(start, index, recorder)) return given;
  }
  return std::nullopt;
}

std::optional<Fields> Study::draw(uint32_t index, EventRecorder& recorder) {
  std::optional<Fields> given = draw_start(index, recorder);
  if (!given) given = draw_with({}, index, recorder);
  if (!given && index == members_.size()) recorder.record(Suggested{key_, index, search().fingerprint});
  return given;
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
    tried_.erase(canonical_of(members_[index].given));
  }
  for (const uint32_t index : stale) draw(index, recorder);
  while (undrawn(state) > 0 && !needs_results(members_.size())) draw_next(recorder);
}

}  // namespace onward
