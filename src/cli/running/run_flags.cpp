#include "cli/running/run_flags.h"

#include "base/path.h"
#include "base/suggest.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/running/code_source.h"
#include "cli/running/one_line_spec.h"
#include "os/clock.h"
#include "run/backend_registry.h"
#include "spec/function.h"

namespace onward {
namespace {

Shard parse_shard(const std::string& text) {
  constexpr int64_t kMaxShards = 100'000;
  const auto parts = split(text, '/');
  const int64_t index = parse_integer(parts.front()).value_or(-1);
  const int64_t count = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 0 || index >= count || count > kMaxShards) {
    throw bad_input("--shard takes I/N with I from 0 to N - 1, as in 0/4, not '{}'.", text);
  }
  return {static_cast<uint32_t>(index), static_cast<uint32_t>(count)};
}

std::vector<Status> parse_retried(const Strings& given) {
  const Strings allowed{"failed", "timeout", "stalled", "diverged", "oom", "cancelled", "stopped", "skipped"};
  std::vector<Status> statuses;
  for (const std::string& name : list_flag(given)) {
    if (name == "ok") {
      throw bad_input(
          "--retry is for trials that ended badly. To run others again: --redo \"status = 'ok'\".");
    }
    const auto status = contains(allowed, name) ? status_named(name) : std::nullopt;
    if (!status) throw bad_input("--retry does not take '{}'. {}", name, suggest(name, allowed, "It takes"));
    statuses.push_back(*status);
  }
  return statuses;
}

// Returns the spec, and sets the paths of `inputs`.
SpecSource read_source(const RunFlags& flags, RunInputs& inputs) {
  if (flags.recorded) {
    SpecSource source = flags.recorded->source;
    source.overrides.insert(source.overrides.end(), flags.overrides.begin(), flags.overrides.end());
    inputs.directory = flags.recorded->directory;
    inputs.run_folder = os::absolute_path(flags.dir.value_or(""));
    return source;
  }
  if (flags.spec.has_value() == !flags.command.empty() || (flags.spec && !flags.axes.empty())) {
    throw bad_input(
        "give either a spec, or a command after '--', as in: onward run -p size=1,2,4 -- ./bench "
        "{{{{size}}}}{}",
        flags.spec && !flags.axes.empty() ? "\nTo change an axis of a spec, use --set." : "");
  }
  if (flags.spec && os::disk().is_folder(*flags.spec)) {
    throw bad_input("{} is a folder. To start or resume a run, name its spec.", *flags.spec);
  }
  SpecSource source = !flags.spec         ? one_line_spec(flags.axes, flags.command)
                      : flags.spec == "-" ? read_spec_from_stdin()
                                          : read_spec_file(*flags.spec);
  if (flags.function) source.function = read_function_header(*flags.function);
  source.overrides = flags.overrides;
  if (flags.backend) source.overrides.push_back("backend=" + *flags.backend);
  if (flags.shard) source.shard = parse_shard(*flags.shard);

  inputs.directory = folder_of_spec(flags.spec.value_or("."));
  const std::string name = flags.spec ? stem_of(source.name) : one_line_run_name(flags.command);
  inputs.run_folder =
      os::absolute_path(flags.dir.value_or(default_run_folder(inputs.directory, name, source.shard)));
  return source;
}

}  // namespace

std::vector<Option> RunFlags::options() {
  return {
      {"SPEC", "",
       "A spec in YAML or JSON, or - for standard input; or leave it out and give the command after --",
       &spec},
      {"-p,--param", "NAME=A,B", "An axis, for a command given after --", &axes},
      {"--function", "FILE", "A function that Python's onward.run has saved, in place of a command",
       &function},
      {"--dir", "DIR", "The run folder (default: runs/<spec's stem> beside the spec)", &dir},
      {"-j,--parallel", "N", "Run N trials at a time", &parallel},
      {"--where", "EXPR", "Only the trials for which EXPR holds", &where},
      {"--scenario", "NAME", "Only these scenarios, optional ones too", &scenarios},
      {"--limit", "N", "At most N unfinished trials this time", &limit},
      {"--shard", "I/N", "Only shard I (from 0) of N, in a folder of its own", &shard},
      {"--set", "KEY=VALUE", "Override a key (timeout=1h, matrix.batch=[8,16]) or a parameter", &overrides},
      {"--retry", "STATUSES", "Run again what ended so: failed,oom,timeout,cancelled", &retry,
       "failed oom timeout stalled diverged cancelled"},
      {"--redo", "EXPR", "Run these trials again from scratch, keeping the old attempts", &redo},
      {"--keep-results", "", "Keep results although the command, env, files or a constant changed",
       &keep_results},
      {"--update-snapshot", "", "With snapshot: true, copy the code again, as it is now", &updates_snapshot},
      {"--backend", "NAME", "Where trials run: " + join(backend_names(), ", "), &backend,
       join(backend_names(), " ")}};
}

RunInputs read_run_inputs(const RunFlags& flags, bool is_quiet) {
  RunInputs inputs{.request = {.scenarios = list_flag(flags.scenarios),
                               .where = flags.where,
                               .redo = flags.redo,
                               .retry = parse_retried(flags.retry),
                               .keep_results = flags.keep_results},
                   .configure_backend = configure_backend};
  SpecSource source = read_source(flags, inputs);
  load_spec_and_code(std::move(source), flags, inputs);
  if (flags.limit) inputs.request.limit = number_flag("--limit", *flags.limit, 1, kMaxTrials);
  if (flags.parallel) inputs.spec.parallel = number_flag("-j", *flags.parallel, 1, kMaxParallel);
  check_usable_as_run(os::disk(), inputs.run_folder);
  if (!is_quiet) {
    inputs.print_note = print_note;
    inputs.print_warning = print_warning;
  }
  return inputs;
}

void apply_plan(RunPlan& plan, RunFolder& run) {
  run.collect(probe_locally, os::now());
  plan.apply_to(run, os::time_of_day());
}

SpecSource spec_source_for(const RunLayout& layout, const std::string& spec) {
  const Shard shard = shard_in_name(layout.root()).value_or(Shard());
  RunPlan plan(read_run_inputs({.spec = spec,
                                .dir = layout.root(),
                                .shard = fmt::format("{}/{}", shard.index, shard.count),
                                .is_isolated = true},
                               true));
  plan.spec.set_hardware(plan.backend->inventory.machine.accelerator_model);
  return plan.spec.source;
}

}  // namespace onward
