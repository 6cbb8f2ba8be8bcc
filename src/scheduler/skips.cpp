#include "scheduler/skips.h"

#include <algorithm>

#include "spec/identity.h"

namespace onward {
namespace {

// Whether a parameter may differ between two cells that are "otherwise equal". A computed one follows from
// the others; and where a size is itself computed, it stands for the numbers that it is made of.
bool goes_with_size(const Scenario& scenario, const Field& param) {
  const auto stands_for_it = [&](const Computed& computed) {
    return contains(scenario.monotonic, computed.name) && param.value.is(Value::Kind::number) &&
           contains(computed.formula.expression.names(), param.name);
  };
  return contains(scenario.monotonic, param.name) ||
         std::ranges::any_of(scenario.grid.computed, [&](const Computed& computed) {
           return computed.name == param.name || stands_for_it(computed);
         });
}

uint64_t likeness_of(const Scenario& scenario, const Fields& params, const ResourceRequest& needs) {
  uint64_t sum = 0;
  for (const Field& param : params) {
    sum += goes_with_size(scenario, param) ? 0 : param_hash(param.name, param.value);
  }
  return Hasher()
      .add(scenario.name)
      .add(sum)
      .add(needs.memory_bytes)
      .add(needs.gpu_shares.value_or(0))
      .add(needs.ranks)
      .digest();
}

Fields sizes_of(const Scenario& scenario, const Fields& params) {
  Fields sizes;
  for (const std::string& name : scenario.monotonic) {
    const Value* value = find_field(params, name);
    sizes.push_back({name, value ? *value : Value()});
  }
  return sizes;
}

bool is_larger(const Fields& sizes, const Fields& than) {
  bool larger = false;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].value.canonical() == than[i].value.canonical()) continue;
    larger = sizes[i].value.as_number() > than[i].value.as_number();
    if (!larger) break;
  }
  return larger;
}

}  // namespace

Skips::Skips(const std::vector<const Scenario*>& scenarios, const Capacity& capacity, const State& state)
    : scenarios_(scenarios), capacity_(capacity) {
  for (const Trial& trial : state.trials().unpacked()) {
    if (trial.status == Status::oom) on_oom(trial);
  }
}

const Scenario* Skips::scenario_named(std::string_view name) const {
  const auto found = std::ranges::find(scenarios_, name, &Scenario::name);
  return found == scenarios_.end() ? nullptr : *found;
}

bool Skips::on_oom(const Trial& trial) {
  const Scenario* scenario = scenario_named(trial.def.scenario);
  if (!scenario || scenario->monotonic.empty()) return false;
  const Fields params = unpack_params(trial.def.params);
  // What ran out of memory with another command, on other hardware or with other resources says nothing of
  // today.
  if (trial.def.id != trial_id(*scenario, params, trial.def.repeat)) {
    return false;
  }
  const std::vector<Gpu>& gpus = trial.latest()->allocation().gpus;
  if (!gpus.empty() &&
      std::ranges::none_of(gpus, [&](const Gpu& gpu) { return capacity_.is_largest(gpu); })) {
    return false;
  }
  ooms_[likeness_of(*scenario, params, trial.latest()->allocation().needs)].push_back(
      {trial.def.id, sizes_of(*scenario, params)});
  return true;
}

std::optional<Skip> Skips::judge_by_oom(const Scenario& scenario, const Fields& params) const {
  if (ooms_.empty()) return std::nullopt;
  const auto alike = ooms_.find(likeness_of(scenario, params, scenario.resources.needs_of(params)));
  if (alike == ooms_.end()) return std::nullopt;
  const Fields sizes = sizes_of(scenario, params);
  for (const OutOfMemory& oom : alike->second) {
    if (is_larger(sizes, oom.sizes)) {
      return Skip{fmt::format("oom.monotonic: {} ran out of memory (trial {})", describe_params(oom.sizes),
                              to_string(oom.trial)),
                  oom.trial};
    }
  }
  return std::nullopt;
}

std::optional<Skip> Skips::judge_by_oom(const TrialDef& trial) const {
  return judge_by_oom(*scenario_named(trial.scenario), unpack_params(trial.params));
}

std::optional<Skip> Skips::judge(const Cell& cell, uint32_t repeat) const {
  if (const Rule* rule = cell.skip_rule(repeat, capacity_.gpu_memory_bytes())) {
    return Skip{"skip_if: " + rule->text};
  }
  if (auto shortfall = capacity_.shortfall(cell.scenario->resources.needs_of(cell.params))) {
    return Skip{std::move(*shortfall)};
  }
  return judge_by_oom(*cell.scenario, cell.params);
}

}  // namespace onward
