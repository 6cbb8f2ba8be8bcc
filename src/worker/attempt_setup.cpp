// The part of AttemptRunner that prepares the files and the environment of a launch.
#include "worker/attempt_setup.h"

#include <algorithm>

#include "slurm/allocation.h"
#include "spec/config_file.h"
#include "store/python_package.h"
#include "worker/pod.h"

namespace onward {

void AttemptRunner::Setup::make_files() const {
  if (task.builder->mentions("output_dir")) os::disk().make_folders(files.output_dir());
  if (task.builder->mentions("checkpoint_dir")) os::disk().make_folders(files.checkpoint_dir());
  if (task.builder->mentions("params_file")) {
    os::disk().overwrite(files.params_file(), params_file_text(context.params));
  }
  if (!launch_spec().config.name.empty()) {
    os::disk().overwrite(context.config_file, task.builder->config_text(context));
  }
}

AttemptRunner::Setup AttemptRunner::setup_for(const Task& task, const AttemptFiles& files,
                                              const Checkpoint* resume_from) {
  const RunOrder& order = task.order;
  // The last attempt may have failed because its port was taken.
  const uint16_t port = port_.free_port(order.attempt > 1);
  const LaunchSpec& launch_spec = task.builder->launch_spec();
  if (gets_python_package(launch_spec)) install_python();
  return {
      task,
      files,
      resume_from,
      {.trial = order.trial.id,
       .attempt = order.attempt,
       .repeat = order.trial.repeat,
       .params = unpack_params(order.trial.params),
       .port = port,
       .metrics_file = files.metrics_file(),
       .params_file = files.params_file(),
       .output_dir = files.output_dir(),
       .checkpoint_dir = files.checkpoint_dir(),
       .stop_file = files.stop_file(),
       .resume_from = resume_from ? layout_.path_of(*resume_from) : "",
       .start_step = resume_from ? resume_from->step : 0,
       .stop_step = order.budget.stop_step > 0 ? order.budget.stop_step : order.budget.steps,
       .total_steps = order.budget.steps,
       .config_file = launch_spec.config.name.empty() ? "" : files.config_file(launch_spec.config.is_json()),
       .notes_file = launch_spec.takes_notes() ? files.notes_file() : "",
       .service_port = service_ ? service_->settings().port : uint16_t{0}}};
}

std::vector<Variable> AttemptRunner::variables_of_rank(const Setup& setup, uint32_t rank,
                                                       const Rendezvous& master) const {
  const ResourceRequest& needs = setup.task.order.allocation.needs;
  if (needs.ranks == 0) {
    // With these, Lightning would take it that srun had started its processes, and would start none itself.
    const CommandText& command = setup.launch_spec().command;
    if (!inherited_.get("SLURM_JOB_ID") || contains(command.script + join(command.arguments, " "), "srun")) {
      return {};
    }
    std::vector<Variable> unset{{"SLURM_NTASKS"}, {"SLURM_NPROCS"}, {"SLURM_NTASKS_PER_NODE"}};
    std::erase_if(unset,
                  [&](const Variable& variable) { return setup.launch_spec().env.contains(variable.name); });
    return unset;
  }
  std::vector<Variable> variables = rank_variables(rank, needs, master);
  if (rank > 0) variables.push_back({"ONWARD_METRICS", setup.files.rank(rank).metrics_file()});
  if (inherited_.get("SLURM_JOB_ID")) {
    std::ranges::copy(slurm_rank_variables(rank, needs), std::back_inserter(variables));
  }
  // As torchrun does, this keeps the ranks from each starting a thread for every CPU.
  if (needs.ranks > 1) {
    std::ranges::copy(thread_limit(setup.task, needs.ranks_per_node()), std::back_inserter(variables));
  }
  return variables;
}

std::vector<Variable> AttemptRunner::thread_limit(const Task& task, uint32_t processes) const {
  const Allocation& allocation = task.order.allocation;
  const bool is_given =
      task.builder->launch_spec().env.contains("OMP_NUM_THREADS") || inherited_.get("OMP_NUM_THREADS");
  if (is_given || !allocation.cpus.empty()) return {};
  return {
      {"OMP_NUM_THREADS", std::to_string(std::max(1U, allocation.needs.cpu_shares / processes / kWhole))}};
}

// A script that imports onward finds it installed beside the coordinator, but not in a pod's image.
bool AttemptRunner::gets_python_package(const LaunchSpec& launch_spec) const {
  return launch_spec.needs_python() || inherited_.get(kPodVariable);
}

void AttemptRunner::install_python() {
  if (python_dir_.empty()) python_dir_ = install_python_package(os::disk(), layout_);
}

void AttemptRunner::add_python_package(os::Environment& environment) const {
  const std::string own(environment.get("PYTHONPATH").value_or(""));
  environment.set("PYTHONPATH", own.empty() ? python_dir_ : python_dir_ + ":" + own);
}

os::Environment AttemptRunner::shared_environment(const Task& task) const {
  os::Environment environment = inherited_;
  environment.set("PWD", task.directory);
  environment.apply(gpu_variables(task.order.allocation));
  // A pod's limit on CPU time hides none of its node's CPUs, so libraries would start a thread for each.
  if (task.order.allocation.needs.cpu_shares > 0 && inherited_.get(kPodVariable)) {
    environment.apply(thread_limit(task, 1));
  }
  return environment;
}

os::Environment AttemptRunner::environment_for(const Setup& setup,
                                               const std::vector<Variable>& rank_specific) const {
  const CommandBuilder& builder = *setup.task.builder;
  os::Environment environment = shared_environment(setup.task);
  environment.apply(builder.trial_variables(setup.context));
  environment.apply(builder.spec_variables(setup.context));
  environment.apply(rank_specific);
  if (gets_python_package(setup.launch_spec())) add_python_package(environment);
  return environment;
}

}  // namespace onward
