#include "run/spec_edits.h"

#include <algorithm>

#include "spec/identity.h"
#include "spec/repository.h"
#include "tuning/confirm.h"

namespace onward {
namespace {

void for_each_trial(const Scenario& scenario, Shard shard,
                    const std::function<void(const PlannedTrial&)>& visit) {
  Selection{{&scenario}, shard}.for_each(visit);
}

std::string formula_of(const Grid& grid, const std::string& name) {
  const auto computed = std::ranges::find(grid.computed, name, &Computed::name);
  return computed == grid.computed.end() ? "" : computed->formula.expression.text();
}

bool varies(const Grid& grid, const std::string& name) {
  return std::ranges::any_of(grid.dimensions, [&](const Dimension& d) { return contains(d.names, name); }) ||
         std::ranges::any_of(grid.include,
                             [&](const Fields& cell) { return find_field(cell, name) != nullptr; });
}

std::pair<CommandText, EnvTemplates> service_text(const Scenario& scenario) {
  const ServiceSpec service = scenario.launch_spec.service.value_or(ServiceSpec());
  return {service.command, service.env};
}

// Describes a change of `identity.git`, between the texts of two CodeVersions. Either may be empty.
std::string describe_code_change(const std::string& was, const std::string& now) {
  if (was.empty() || now.empty()) {
    return fmt::format("the commit is {} part of identity", was.empty() ? "now" : "no longer");
  }
  const CodeVersion before = CodeVersion::parse(was);
  const CodeVersion after = CodeVersion::parse(now);
  if (before.commit == after.commit) return "the uncommitted changes are different";
  return fmt::format("the commit changed from {} to {}", before.describe(), after.describe());
}

// A scenario before and after an edit.
struct Pair {
  const Scenario& was;
  const Scenario& now;

  Strings all_names() const {
    Strings names = was.grid.names;
    for (const std::string& name : now.grid.names) add_unique(names, name);
    return names;
  }

  // Whether a trial may be kept although this parameter differs.
  bool may_differ(const std::string& name) const {
    if (varies(was.grid, name) || varies(now.grid, name)) return false;
    const std::string before = formula_of(was.grid, name);
    const std::string after = formula_of(now.grid, name);
    return before == after || !contains(was.grid.names, name) || !contains(now.grid.names, name);
  }

  bool is_keepable() const {
    return was.launch_spec.seed == now.launch_spec.seed &&
           (was.hardware == now.hardware || was.hardware == kUnknownGpu || !was.has_hardware ||
            !now.has_hardware);
  }

  // Pairs the trials of the two by all but the given parameters.
  static uint64_t key_of(const PlannedTrial& trial, const Strings& ignored) {
    uint64_t sum = 0;
    for (const Field& param : trial.cell->params) {
      sum += contains(ignored, param.name) ? 0 : param_hash(param.name, param.value);
    }
    return Hasher().add(sum).add(trial.repeat).digest();
  }

  Strings names_that_may_differ() const {
    Strings names = all_names();
    std::erase_if(names, [&](const std::string& name) { return !may_differ(name); });
    return names;
  }

  void add_parameter_changes(Strings& changes) const {
    for (const std::string& name : all_names()) {
      const Value* before = find_field(was.grid.constants, name);
      const Value* after = find_field(now.grid.constants, name);
      if (!contains(was.grid.names, name)) {
        changes.push_back(fmt::format("the parameter '{}' is new", name));
      } else if (!contains(now.grid.names, name)) {
        changes.push_back(fmt::format("the parameter '{}' is gone", name));
      } else if (before && after && before->canonical() != after->canonical()) {
        changes.push_back(
            fmt::format("'{}' changed from {} to {}", name, before->to_json(), after->to_json()));
      } else if (formula_of(was.grid, name) != formula_of(now.grid, name)) {
        changes.push_back(fmt::format("'{}' is computed differently", name));
      }
    }
  }

  // The names of the parts read well in a sentence, as "the function" and "the captured 'x'" do.
  void add_function_changes(Strings& changes) const {
    for (const auto& [name, hash] : now.function_parts) {
      const auto old = was.function_parts.find(name);
      if (old != was.function_parts.end() && old->second != hash) changes.push_back(name + " changed");
    }
    if (changes.empty() && was.function_parts != now.function_parts) {
      changes.emplace_back("the function changed");
    }
  }

  Strings changes() const {
    Strings changes;
    const CommandText& before = was.launch_spec.command;
    const CommandText& after = now.launch_spec.command;
    if (!was.function_parts.empty() && !now.function_parts.empty()) {
      add_function_changes(changes);
    } else if (trim(before.script) != trim(after.script) || before.arguments != after.arguments) {
      changes.emplace_back("the command changed");
    }
    if (was.launch_spec.env != now.launch_spec.env) changes.emplace_back("'env' changed");
    if (service_text(was) != service_text(now)) changes.emplace_back("'service' changed");
    if (was.git != now.git) changes.push_back(describe_code_change(was.git, now.git));
    for (const auto& [name, hash] : now.revision_hashes) {
      const auto old = was.revision_hashes.find(name);
      if (old == was.revision_hashes.end() || old->second == hash) continue;
      changes.push_back(fmt::format("the revision '{}' has other code, or is built differently", name));
    }
    if (was.launch_spec.args != now.launch_spec.args) changes.emplace_back("'args' changed");
    if (was.config_hash != now.config_hash) changes.emplace_back("the file of 'config' changed");
    if (was.launch_spec.seed != now.launch_spec.seed) changes.emplace_back("'seed' changed");
    if (was.has_hardware != now.has_hardware) {
      changes.push_back(
          fmt::format("the hardware is {} part of identity", now.has_hardware ? "now" : "no longer"));
    } else if (was.hardware != now.hardware) {
      changes.push_back(fmt::format("the hardware changed from '{}' to '{}'", was.hardware, now.hardware));
    }
    for (const auto& [file, hash] : now.file_hashes) {
      const auto old = was.file_hashes.find(file);
      if (old != was.file_hashes.end() && old->second != hash) changes.push_back(file + " changed");
    }
    const auto same_file = [](const auto& a, const auto& b) { return a.first == b.first; };
    if (!std::ranges::equal(was.file_hashes, now.file_hashes, same_file)) {
      changes.emplace_back("the list of identity files changed");
    }
    add_parameter_changes(changes);
    return changes;
  }
};

bool is_half_done(const Trial& trial) { return !is_finished(trial.status) && !trial.checkpoints.empty(); }

// The finished, running or half-done trials of `was` that `now` does not have, each with its key.
std::unordered_map<TrialId, uint64_t> left_behind(const State& state, const Scenario& was,
                                                  const Scenario* now, Shard shard) {
  const Strings ignored = now ? Pair{was, *now}.names_that_may_differ() : Strings();
  std::unordered_map<TrialId, uint64_t> left;
  for_each_trial(was, shard, [&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    if (trial && (trial->is_done() || trial->status == Status::running || is_half_done(*trial))) {
      left[planned.id] = Pair::key_of(planned, ignored);
    }
  });
  if (now && !left.empty()) {
    for_each_trial(*now, shard, [&](const PlannedTrial& planned) { left.erase(planned.id); });
  }
  return left;
}

uint64_t count_unfinished(const State& state, const Scenario& scenario, Shard shard) {
  uint64_t count = 0;
  for_each_trial(scenario, shard, [&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    count += trial && trial->is_done() ? 0 : 1;
  });
  return count;
}

// Calls `visit` with each unfinished trial of `now` and the trial left behind that could stand for it.
template <class Visit>
void for_each_keepable(const State& state, const Pair& pair, Shard shard, Visit visit) {
  std::unordered_map<uint64_t, TrialId> by_key;
  for (const auto& [id, key] : left_behind(state, pair.was, &pair.now, shard)) by_key[key] = id;
  if (by_key.empty() || !pair.is_keepable()) return;
  const Strings ignored = pair.names_that_may_differ();
  for_each_trial(pair.now, shard, [&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    if (trial && (trial->is_done() || trial->is_assigned())) return;
    const auto old = by_key.extract(Pair::key_of(planned, ignored));
    // Progress under the new identity gives way only to a result.
    if (old && (!trial || !is_half_done(*trial) || state.find(old.mapped())->is_done())) {
      visit(planned, old.mapped());
    }
  });
}

struct Work {
  uint64_t trials = 0;
  Duration time{};

  void add(const Trial& trial) {
    ++trials;
    for (const Attempt& attempt : std::span(trial.attempts).subspan(trial.superseded)) {
      if (&attempt == trial.latest() || attempt.has_advanced()) {
        time += attempt.result.wall.value_or(Duration());
      }
    }
  }
  Duration share_of(uint64_t some) const {
    return some == 0 ? Duration() : time / static_cast<int64_t>(trials) * static_cast<int64_t>(some);
  }
};

}  // namespace

EditEffect effect_of_edit(const State& state, const Spec& spec) {
  EditEffect effect;
  if (state.starts().empty()) return effect;
  const SpecSource& last = state.specs()[state.starts().back().spec];
  if (last.means_the_same_as(spec.source)) return effect;
  const Shard shard = spec.source.shard;
  Spec earlier = load_spec(last);
  attach_points(earlier, state);
  for (const Scenario& was : earlier.scenarios) {
    const Scenario* now = spec.find_scenario(was.name);
    Strings changes = now ? Pair{was, *now}.changes() : Strings();
    if (!now && (was.name.empty() || spec.find_scenario(""))) {
      changes.emplace_back("a scenario's name is part of its trials' identity");
    }
    Work finished;
    Work half_done;
    for (const auto& [id, key] : left_behind(state, was, now, shard)) {
      const Trial& trial = *state.find(id);
      if (trial.is_done() || is_half_done(trial)) (trial.is_done() ? finished : half_done).add(trial);
    }
    // No more can run again than the new spec has to run: it may be smaller, or an old one come back.
    uint64_t room = changes.empty() ? 0 : finished.trials + half_done.trials;
    if (now && room > 0) {
      const uint64_t most_repeats = now->precision ? now->precision->max_repeats : now->repeat;
      room = std::min(room, count_unfinished(state, *now, shard) * most_repeats / now->repeat);
    }
    const uint64_t outdated = std::min(room, finished.trials);
    effect.removed += finished.trials - outdated;
    if (room == 0) continue;
    effect.outdated += outdated;
    effect.half_done += room - outdated;
    effect.outdated_work += finished.share_of(outdated) + half_done.share_of(room - outdated);
    for (const std::string& change : changes) add_unique(effect.reasons, change);
    if (now) {
      for_each_keepable(state, {was, *now}, shard, [&](const PlannedTrial&, TrialId) {
        effect.keepable = true;
        if (!now->function_parts.empty()) effect.is_of_function = true;
        if (now->grid.search && !now->grid.bisects()) effect.reruns_points = true;
      });
    }
  }
  return effect;
}

uint64_t keep_results(EventRecorder& recorder, const Spec& spec) {
  uint64_t kept = 0;
  // Newest first, and beyond the last: the edit may have been run, and stopped, before the flag was thought
  // of.
  const std::vector<SpecSource>& sources = recorder.state().specs();
  for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
    Spec earlier = load_spec(*source);
    attach_points(earlier, recorder.state());
    // The state has only the latest list of finalists, so any cell of an earlier spec may have been one.
    make_all_finalists(earlier, recorder.state());
    for (const Scenario& was : earlier.scenarios) {
      const Scenario* now = spec.find_scenario(was.name);
      if (!now) continue;
      for_each_keepable(recorder.state(), {was, *now}, spec.source.shard,
                        [&](const PlannedTrial& planned, TrialId old) {
                          recorder.record(Kept{define_trial(planned), old});
                          ++kept;
                        });
    }
  }
  return kept;
}

}  // namespace onward
