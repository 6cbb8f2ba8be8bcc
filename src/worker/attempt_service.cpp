// The part of AttemptRunner that starts and ends the service.
#include "base/path.h"
#include "worker/attempt_setup.h"

namespace onward {

Service::Settings AttemptRunner::service_settings(const Task& task) {
  const CommandBuilder& builder = task.builder->service();
  const LaunchSpec& launch_spec = task.builder->launch_spec();
  const LaunchContext context{.params = unpack_params(task.order.trial.params),
                              .service_port = service_port_.free_port(true)};
  os::Environment environment = shared_environment(task);
  environment.apply(builder.spec_variables(context));
  environment.set("ONWARD_SERVICE_PORT", std::to_string(context.service_port));
  if (!launch_spec.snapshot.empty()) {
    environment.apply(
        {{"ONWARD_SNAPSHOT", launch_spec.snapshot}, {"ONWARD_SNAPSHOT_OF", launch_spec.snapshot_of}});
    install_python();
    add_python_package(environment);
  }
  ++service_starts_;
  const std::string log = join_path(layout_.root(), service_log());
  os::disk().make_folders(parent_of(log));
  return {.argv = builder.command().argv(builder.lookup(context)),
          .ready_argv = builder.before().empty() ? Strings() : builder.before().argv(builder.lookup(context)),
          .environment = std::move(environment),
          .directory = task.directory,
          .log = log,
          .port = context.service_port,
          .allocation = task.order.allocation,
          .timeout = launch_spec.service.value_or(ServiceSpec()).timeout,
          .grace = launch_spec.grace};
}

void AttemptRunner::link_service_log(const std::string& log, const AttemptFiles& files) {
  os::disk().remove(files.service_log());
  // The link is relative, so that the run folder can be moved.
  os::make_link("../../" + log, files.service_log());
}

std::optional<AttemptResult> AttemptRunner::ensure_service(const Task& task, const AttemptFiles& files) {
  const Allocation& allocation = task.order.allocation;
  if (service_ && (service_->settings().allocation.service != allocation.service || service_->has_exited())) {
    end_service();
  }
  if (allocation.service == 0) return std::nullopt;
  if (service_) {
    link_service_log(service_log(), files);
    return std::nullopt;
  }
  // It may hold memory that the service needs.
  end_reused_process();
  try {
    service_.emplace(service_settings(task), link_);
  } catch (const Error& error) {
    if (error.code() == ExitCode::cannot_go_on) throw;
    return AttemptResult{.started_at = os::time_of_day(),
                         .evidence = fmt::format("service: {}", error.what())};
  }
  link_service_log(service_log(), files);
  before_service_ = {};
  gpu_sampler_.look_for_other_users(allocation, "at the start", before_service_);
  std::optional<AttemptResult> failure = service_->start();
  if (!failure) return std::nullopt;
  failure->failed_service = service_log();
  end_service();
  wait_for_own_signal(task.order, *failure);
  failure->add_note(*before_service_.note);
  check_other_gpu_users(task, before_service_, *failure);
  check_disk(*failure);
  return failure;
}

void AttemptRunner::judge_service(const RunOrder& order, AttemptResult& result) {
  if (!service_ || service_->judge(result)) return;
  if (service_->has_exited()) {
    // A machine that shuts down may signal the service a moment before the worker.
    AttemptResult ending{.signal = SIGTERM};
    wait_for_own_signal(order, ending);
    if (ending.killed == KillReason::shutdown && result.killed == KillReason::none) {
      result.killed = ending.killed;
    }
  }
  end_service();
}

void AttemptRunner::end_service() {
  if (!service_) return;
  service_->end();
  service_.reset();
}

}  // namespace onward
