#include "spec/identity.h"

#include <set>

namespace onward {

uint64_t param_hash(std::string_view name, const Value& value) {
  return Hasher().add(name).add(value.canonical()).digest();
}

uint64_t params_hash(const Fields& params) {
  uint64_t sum = 0;
  for (const Field& param : params) sum += param_hash(param.name, param.value);
  return sum;
}

uint64_t cell_hash(std::string_view scenario, uint64_t params_hash) {
  return Hasher().add(scenario).add(params_hash).digest();
}

uint64_t context_hash(const Scenario& scenario) {
  const LaunchSpec& launch_spec = scenario.launch_spec;
  Hasher hasher;
  // A function is the same work whichever Python calls it.
  const Strings function{launch_spec.function};
  const Strings& arguments = launch_spec.function.empty() ? launch_spec.command.arguments : function;
  hasher.add(static_cast<uint64_t>(launch_spec.seed))
      .add(trim(launch_spec.command.script))
      .add(arguments.size());
  for (const std::string& argument : arguments) hasher.add(argument);
  hasher.add(launch_spec.env.size());
  for (const auto& [name, value] : launch_spec.env) hasher.add(value ? name + "=" + *value : name);
  // These keys are hashed only if they are given, so that the ids of specs without them never change.
  if (launch_spec.args != ArgsRules()) {
    hasher.add(launch_spec.args.style);
    for (const std::string& name : std::set(launch_spec.args.omit.begin(), launch_spec.args.omit.end())) {
      hasher.add(name);
    }
  }
  if (!launch_spec.config.name.empty()) hasher.add(scenario.config_hash);
  if (!scenario.git.empty()) hasher.add(scenario.git);
  if (const std::optional<ServiceSpec>& service = launch_spec.service) {
    hasher.add(trim(service->command.script)).add(Value::list_of_text(service->command.arguments).to_json());
    for (const auto& [name, value] : service->env) hasher.add(value ? name + "=" + *value : name);
  }
  uint64_t files = 0;
  for (const auto& [pattern, hash] : scenario.file_hashes) files += Hasher().add(pattern).add(hash).digest();
  return hasher.add(files).add(scenario.hardware).digest();
}

uint64_t with_revision(uint64_t context, const Scenario& scenario, const Fields& params) {
  const Value* revision = scenario.revision_hashes.empty() ? nullptr : find_field(params, kRevisionName);
  if (!revision) return context;
  const auto found = scenario.revision_hashes.find(revision->spelling());
  return Hasher().add(context).add(found == scenario.revision_hashes.end() ? 0 : found->second).digest();
}

TrialId trial_id(uint64_t context_hash, uint64_t cell_hash, uint32_t repeat) {
  return TrialId{Hasher().add(context_hash).add(cell_hash).add(repeat).digest()};
}

TrialId trial_id(const Scenario& scenario, const Fields& params, uint32_t repeat) {
  return trial_id(with_revision(context_hash(scenario), scenario, params),
                  cell_hash(scenario.name, params_hash(params)), repeat);
}

}  // namespace onward
