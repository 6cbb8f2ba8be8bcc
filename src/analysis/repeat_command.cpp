#include "analysis/repeat_command.h"

#include "base/shell_quote.h"
#include "spec/spec.h"

namespace onward {

namespace {

// Returns a command that starts rank 0 in the foreground and the other ranks in the background.
std::string as_multi_rank_command(const std::string& command, uint32_t ranks, const std::string& scratch,
                                  uint16_t port) {
  Strings launches;
  for (uint32_t rank = ranks; rank-- > 0;) {
    Strings words{"env"};
    for (const auto& [name, value] : rank_variables(rank, {.ranks = ranks}, {.port = port})) {
      words.push_back(name + "=" + value.value_or(""));
    }
    if (rank > 0) words.push_back(fmt::format("ONWARD_METRICS={}/rank{}.metrics.jsonl", scratch, rank));
    launches.push_back(shell_join(words) + " " + command);
  }
  return "{ " + join(launches, " & ") + " && wait; }";
}

}  // namespace

std::string repeat_command(const RunFolder& run, const Row& row) {
  LoadedSpecs specs;
  return repeat_command(run, row, specs);
}

std::string repeat_command(const RunFolder& run, const Row& row, LoadedSpecs& specs) {
  const State& state = run.state();
  const Trial* trial = state.find(row.trial);
  const Attempt* attempt = trial && trial->launches() > 0 ? &trial->attempts[trial->launches() - 1] : nullptr;
  const size_t start_index = attempt                 ? attempt->start
                             : trial && !row.in_spec ? trial->decided_at_start
                                                     : state.starts().size() - 1;
  const Start& start = state.starts()[start_index];
  if (!specs.contains(start.spec)) specs.emplace(start.spec, load_spec(state.specs()[start.spec]));
  const Scenario* scenario = specs.at(start.spec).find_scenario(row.scenario);
  if (!scenario) return "";

  const CommandBuilder builder(scenario->launch_spec);
  const std::string scratch = run.layout().by_hand_dir(row.trial);
  constexpr uint16_t kUsualPort = 29500;
  const LaunchContext context{row.trial,
                              1,
                              row.repeat,
                              attempt ? unpack_params(trial->params_of(*attempt)) : row.params,
                              kUsualPort,
                              scratch + "/metrics.jsonl",
                              scratch + "/params.json",
                              scratch + "/output",
                              scratch + "/checkpoints",
                              scratch + "/stop",
                              "",
                              0,
                              scenario->steps,
                              scenario->steps};
  Strings folders{"mkdir", "-p", scratch};
  if (builder.mentions("output_dir")) folders.push_back(context.output_dir);
  if (builder.mentions("checkpoint_dir")) folders.push_back(context.checkpoint_dir);
  Strings steps{shell_join({"cd", start.record.directory}), shell_join(folders)};
  if (builder.mentions("params_file")) {
    steps.push_back(shell_join({"printf", "%s", to_json(context.params)}) + " > " +
                    shell_quote(context.params_file));
  }

  Strings assignments{"export"};
  const std::vector<Variable> of_gpus =
      attempt ? gpu_variables(attempt->allocation()) : std::vector<Variable>();
  for (const auto& variables : {builder.trial_variables(context), of_gpus, builder.spec_variables(context)}) {
    for (const auto& [name, value] : variables) {
      if (value) assignments.push_back(name + "=" + *value);
      if (!value && !is_trial_variable(name)) steps.push_back(shell_join({"unset", name}));
    }
  }
  steps.push_back(shell_join(assignments));
  const auto line_of = [&](const Command& command) {
    return shell_join(command.argv(builder.lookup(context)));
  };
  if (!builder.after().empty()) steps.push_back(shell_join({"trap", line_of(builder.after()), "EXIT"}));
  if (!builder.before().empty()) steps.push_back(line_of(builder.before()));
  const uint32_t ranks =
      attempt ? attempt->allocation().needs.ranks : scenario->resources.needs_of(row.params).ranks;
  steps.push_back(ranks == 0
                      ? line_of(builder.command())
                      : as_multi_rank_command(line_of(builder.command()), ranks, scratch, kUsualPort + 1));
  return "(" + join(steps, " && ") + ")";
}

}  // namespace onward
