#include "backend/slurm/batch_script.h"

#include "backend/pilots/program_copy.h"
#include "base/path.h"
#include "base/shell_quote.h"
#include "os/file_system.h"

namespace onward {
namespace {

// sbatch splits its directives as a shell would, but expands nothing.
std::string as_directive(const std::string& option) {
  if (is_plain_word(option)) return option;
  const size_t value = option.starts_with("--") ? option.find('=') + 1 : 2;
  return fmt::format("{}\"{}\"", option.substr(0, value),
                     replace_all(replace_all(option.substr(value), "\\", "\\\\"), "\"", "\\\""));
}

// A backslash anywhere turns the % patterns off, and then itself needs another.
std::string as_file_pattern(const std::string& path) {
  return contains(path, "\\") ? replace_all(path, "\\", "\\\\") : replace_all(path, "%", "%%");
}

}  // namespace

BatchScript::BatchScript(SlurmSettings settings, RunLayout layout, std::string directory)
    : settings_(std::move(settings)),
      layout_(std::move(layout)),
      directory_(std::move(directory)),
      program_(program_copy_path(layout_.slurm_dir())) {}

Strings BatchScript::options(const Shape& shape) const {
  Strings options{fmt::format("--nodes={}", shape.nodes), "--ntasks-per-node=1"};
  // The user's options win by coming later, but sbatch refuses these rivals in any order.
  if (shape.cpus > 0 && !settings_.has_option("--cpus-per-gpu")) {
    options.push_back(fmt::format("--cpus-per-task={}", shape.cpus));
  }
  // --exclusive gives all of a node's CPUs and GPUs, and only --mem=0 all its memory.
  if (shape.slots.whole_node) options.emplace_back("--exclusive");
  if ((shape.memory_mib > 0 || shape.slots.whole_node) &&
      !settings_.has_option("--mem-per-cpu --mem-per-gpu")) {
    options.push_back(shape.slots.whole_node ? "--mem=0" : fmt::format("--mem={}M", shape.memory_mib));
  }
  if (shape.gpus > 0) {
    options.push_back(fmt::format("--gres=gpu:{}{}{}", settings_.gpu_type,
                                  settings_.gpu_type.empty() ? "" : ":", shape.gpus));
  }
  if (!settings_.partition.empty()) options.push_back("--partition=" + settings_.partition);
  if (!settings_.account.empty()) options.push_back("--account=" + settings_.account);
  if (settings_.time) {
    options.push_back(
        fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(*settings_.time).count()));
  }
  if (!settings_.excluded_nodes.empty()) {
    options.push_back("--exclude=" + join(settings_.excluded_nodes, ","));
  }
  // A site may set SBATCH_EXPORT=NONE, under which a job would lose an activated environment.
  if (!settings_.has_option("--export --export-file")) options.emplace_back("--export=ALL");
  options.insert(options.end(), settings_.options.begin(), settings_.options.end());
  return options;
}

std::string BatchScript::text(const Shape& shape) const {
  std::string script = "#!/usr/bin/env bash\n";
  for (const std::string& option : options(shape)) script += "#SBATCH " + as_directive(option) + "\n";
  // A file that `setup` sources would otherwise see the argument.
  script += "readonly onward_worker=$1\nshift\n";
  // If another run was just moved away from this path, NFS still leads to it until these folders are opened.
  const std::string runs = parent_of(layout_.root());
  script += fmt::format("true 2>/dev/null <{} <{}\n", shell_quote(parent_of(runs)), shell_quote(runs));
  script += fmt::format("cd {} || exit\n", shell_quote(directory_));
  if (!settings_.setup.empty()) {
    script += fmt::format("eval {} || exit\n", single_quoted(trim(settings_.setup)));
  }
  return script + fmt::format("exec {} {} {} \"$onward_worker\" \"$SECONDS\" {} {} {}\n",
                              shell_quote(program_), shape.slots.is_shared() ? "slots" : "pilot",
                              shell_quote(layout_.root()),
                              seconds_rounded_up(settings_.time.value_or(Duration())),
                              seconds_rounded_up(settings_.idle), shape.gpus);
}

Strings BatchScript::install(const WorkerAdded& worker, const Strings& excluded_nodes) const {
  const Pilot pilot = worker.as_pilot();
  const std::string script = text(pilot.shape);
  const std::string path = fmt::format("{}/{}.sh", layout_.slurm_dir(), to_hex(hash_bytes(script)));
  os::disk().make_folders(layout_.slurm_dir());
  install_program_copy(program_);
  write_executable_once(path, [&] { return std::string(script); });
  os::disk().overwrite(layout_.job_log(worker.worker), "");

  // The directives are repeated here, where they win over the user's SBATCH_ variables.
  Strings argv = options(pilot.shape);
  argv.insert(argv.begin(), {"sbatch", "--parsable"});
  if (Strings excluded = excluded_nodes; !excluded.empty()) {
    excluded.insert(excluded.end(), settings_.excluded_nodes.begin(), settings_.excluded_nodes.end());
    argv.push_back("--exclude=" + join(excluded, ","));
  }
  argv.insert(argv.end(),
              {"--job-name=" + pilot.token, "--output=" + as_file_pattern(layout_.job_log(worker.worker)),
               "--open-mode=append", path, worker.worker});
  return argv;
}

}  // namespace onward
