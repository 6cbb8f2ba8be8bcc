#include "analysis/repeat_command.h"

#include "base/shell_quote.h"
#include "spec/config_file.h"
#include "spec/spec.h"
#include "store/python_package.h"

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

// Returns a command that starts the service in the background, puts its pid in $service, and waits until it
// is ready.
std::string service_command(const CommandBuilder& service, const LaunchContext& context) {
  Strings unset{"env"};
  Strings words;
  for (const auto& [name, value] : service.spec_variables(context)) {
    if (value) words.push_back(name + "=" + *value);
    if (!value) unset.insert(unset.end(), {"-u", name});
  }
  words.insert(words.begin(), unset.begin(), unset.end());
  std::ranges::copy(service.command().argv(service.lookup(context)), std::back_inserter(words));
  const Strings ready =
      service.before().empty()
          ? Strings{"bash", "-c", fmt::format("</dev/tcp/localhost/{}", context.service_port)}
          : service.before().argv(service.lookup(context));
  return fmt::format(
      "{{ {} & service=$!; until {} >/dev/null 2>&1; do kill -0 $service && sleep 0.2 || exit; done; }}",
      shell_join(words), shell_join(ready));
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

  const Checkout* checkout = start.record.checkout_for(row.params);
  LaunchSpec launch_spec = start.record.with_folders(scenario->launch_spec, checkout);
  if (start.record.snapshot > 0) launch_spec.snapshot = run.layout().snapshot_dir(start.record.snapshot);
  launch_spec.snapshot_of = start.record.snapshot_of;
  const CommandBuilder builder(launch_spec);
  const std::string scratch = run.layout().by_hand_dir(row.trial);
  constexpr uint16_t kUsualPort = 29500;
  const LaunchContext context{
      .trial = row.trial,
      .repeat = row.repeat,
      .params = attempt ? unpack_params(trial->params_of(*attempt)) : row.params,
      .port = kUsualPort,
      .metrics_file = scratch + "/metrics.jsonl",
      .params_file = scratch + "/params.json",
      .output_dir = scratch + "/output",
      .checkpoint_dir = scratch + "/checkpoints",
      .stop_file = scratch + "/stop",
      .stop_step = scenario->steps,
      .total_steps = scenario->steps,
      .config_file = scratch + (launch_spec.config.is_json() ? "/config.json" : "/config.yaml"),
      .notes_file = scratch + "/notes.log",
      .service_port = kUsualPort + 2};
  Strings folders{"mkdir", "-p", scratch};
  if (builder.mentions("output_dir")) folders.push_back(context.output_dir);
  if (builder.mentions("checkpoint_dir")) folders.push_back(context.checkpoint_dir);
  Strings steps{shell_join({"cd", checkout ? checkout->directory : start.record.directory}),
                shell_join(folders)};
  const auto write_file = [&](const std::string& path, const std::string& text) {
    // With %b the text needs no line break of its own, so the whole command stays on one line.
    steps.push_back(shell_join({"printf", "%b", replace_all(replace_all(text, "\\", "\\\\"), "\n", "\\n")}) +
                    " > " + shell_quote(path));
  };
  if (builder.mentions("params_file")) write_file(context.params_file, params_file_text(context.params));
  if (!launch_spec.config.name.empty()) write_file(context.config_file, builder.config_text(context));

  Strings assignments{"export"};
  const std::vector<Variable> of_gpus =
      attempt ? gpu_variables(attempt->allocation()) : std::vector<Variable>();
  for (const auto& variables : {builder.trial_variables(context), of_gpus, builder.spec_variables(context)}) {
    for (const auto& [name, value] : variables) {
      // With no worker to hand it trials, a script of `reuse` runs the one that the variables describe.
      if (name == "ONWARD_REUSE") continue;
      if (value) assignments.push_back(name + "=" + *value);
      if (!value && !is_trial_variable(name)) steps.push_back(shell_join({"unset", name}));
    }
  }
  steps.push_back(shell_join(assignments));
  if (launch_spec.needs_python()) {
    steps.push_back("export PYTHONPATH=" + shell_quote(installed_python_package(run.files(), run.layout())) +
                    R"("${PYTHONPATH:+:$PYTHONPATH}")");
  }
  const auto line_of = [&](const Command& command) {
    return shell_join(command.argv(builder.lookup(context)));
  };
  Strings at_exit;
  if (!builder.after().empty()) at_exit.push_back(line_of(builder.after()));
  if (launch_spec.service) at_exit.emplace_back("kill $service");
  if (!at_exit.empty()) steps.push_back(shell_join({"trap", join(at_exit, "; "), "EXIT"}));
  if (launch_spec.service) steps.push_back(service_command(builder.service(), context));
  if (!builder.before().empty()) steps.push_back(line_of(builder.before()));
  const uint32_t ranks =
      attempt ? attempt->allocation().needs.ranks : scenario->resources.needs_of(row.params).ranks;
  steps.push_back(ranks == 0
                      ? line_of(builder.command())
                      : as_multi_rank_command(line_of(builder.command()), ranks, scratch, kUsualPort + 1));
  return "(" + join(steps, " && ") + ")";
}

}  // namespace onward
