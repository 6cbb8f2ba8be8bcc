#include "run/run_hooks.h"

#include <algorithm>
#include <csignal>

#include "os/processes.h"
#include "os/terminal.h"
#include "spec/command_builder.h"
#include "worker/process_tree.h"

namespace onward {
namespace {

// The life of the process that stands between the coordinator and a hook. It ends the hook's whole tree when
// told to, or when the coordinator dies, so that two builds never run at once. What a hook that succeeds
// leaves running, such as a server, stays.
int keep(const RunHook& hook, const std::string& directory) {
  os::SignalQueue signals({kEndPolitely, kEndNow, SIGHUP});
  ProcessTree tree;
  os::Environment environment = os::Environment::inherited();
  environment.set("PWD", directory);
  environment.apply(hook.variables);
  // After Ctrl-C on `onward run | tee`, its first word would kill it.
  const int shared =
      os::is_broken(os::Stream::err) ? os::Launch::kNowhere : static_cast<int>(os::Stream::err);
  const os::Fd log = hook.log.empty() ? os::Fd() : os::open_to_append(hook.log);
  const int output = log ? log.get() : shared;
  const os::Spawned leader = os::spawn_or({hook.argv, &environment, directory, output, output,
                                           os::Launch::kNowhere, "", os::ChildKind::companion},
                                          [&] { return hook.fallback_argv; });
  if (leader.pid == 0) {
    os::write_all(output, leader.refusal + "\n");
    return leader.shell_code;
  }
  tree.follow(std::array{leader}, {.grace = hook.grace});
  TerminationRequest termination;
  finish_phase(tree, signals, termination);
  return tree.exit().first().code.value_or(128 + tree.exit().first().signal.value_or(0));
}

class HookProcess {
 public:
  HookProcess(const RunHook& hook, const std::string& directory) {
    const int pid = os::fork_and_run(kEndPolitely, [&] { return keep(hook, directory); });
    process_ = {pid, os::identify(pid).start_ticks};
  }

  bool has_ended() {
    if (!exit_) exit_ = os::reap(process_.pid);
    return exit_.has_value();
  }
  void signal(int signal) const { os::send_signal(process_, signal); }
  std::optional<std::string> failure() const {
    return !exit_ || exit_->code == 0 ? std::nullopt
                                      : std::optional(os::describe_exit(exit_->code, exit_->signal));
  }

 private:
  os::Process process_;
  std::optional<os::ChildExit> exit_;
};

}  // namespace

RunHook RunHook::of(const CommandText& text, const LaunchSpec& launch_spec, const Fields& constants) {
  const auto lookup = [&](const std::string& name) { return *find_field(constants, name); };
  const Command command(text);
  return {command.argv(lookup), command.fallback_argv(lookup), constant_variables(launch_spec.env, constants),
          launch_spec.grace};
}

std::optional<std::string> run_setup(const RunHook& hook, const std::string& directory,
                                     CoordinatorProcess& process) {
  HookProcess hook_process(hook, directory);
  process.run_until([&] {
    if (process.scheduler().halt() == HaltReason::stop) {
      hook_process.signal(process.stop_cause() == StopCause::second_ctrl_c ? kEndNow : kEndPolitely);
    }
    return hook_process.has_ended();
  });
  return process.scheduler().halt() == HaltReason::stop ? std::nullopt : hook_process.failure();
}

std::optional<std::string> run_on_finish(const RunHook& hook, const std::string& directory,
                                         os::SignalQueue& signals) {
  HookProcess hook_process(hook, directory);
  for (os::Poller poller(std::array{signals.fd()}); !hook_process.has_ended();) {
    poller.wait_until(kNever);
    if (signals.take().value_or(SIGCHLD) != SIGCHLD) hook_process.signal(kEndNow);
  }
  return hook_process.failure();
}

}  // namespace onward
