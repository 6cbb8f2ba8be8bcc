#include "coordinator/hooks.h"

#include <algorithm>
#include <csignal>

#include "os/clock.h"
#include "os/processes.h"
#include "os/spawn.h"
#include "os/terminal.h"

namespace onward {
namespace {

class Hook {
 public:
  // `env` is given as far as `constants` can fill it.
  Hook(const Recipe& recipe, const Fields& constants, const HookPlace& place)
      : lookup_([&constants](const std::string& name) { return *find_field(constants, name); }),
        directory_(place.directory),
        environment_(os::Environment::inherited()) {
    for (const auto& [name, text] : recipe.env) {
      const Template value = Template::parse(text.value_or(""));
      if (!std::ranges::all_of(value.placeholders,
                               [&](const Placeholder& p) { return find_field(constants, p.name); }))
        continue;
      text ? environment_.set(name, value.render(lookup_)) : environment_.unset(name);
    }
    environment_.set("PWD", place.directory);
    environment_.set("ONWARD_RUN", place.run_folder);
  }

  os::Environment& environment() { return environment_; }

  void start(const CommandText& text) {
    const Command command(text);
    constexpr int kErr = static_cast<int>(os::Stream::err);
    const os::Spawned spawned = os::spawn_or({command.argv(lookup_), &environment_, directory_, kErr, kErr},
                                             [&] { return command.fallback_argv(lookup_); });
    pid_ = spawned.pid;
    if (pid_ == 0) failure_ = spawned.refusal;
  }

  bool has_ended() {
    const auto exit = pid_ == 0 ? std::nullopt : os::reap(pid_);
    if (exit && exit->code != 0) failure_ = os::describe_exit(exit->code, exit->signal);
    if (exit) pid_ = 0;
    return pid_ == 0;
  }

  void signal(int signal) const {
    if (pid_ != 0) os::signal_group(pid_, signal);
  }
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  Template::Lookup lookup_;
  std::string directory_;
  os::Environment environment_;
  int pid_ = 0;
  std::optional<std::string> failure_;
};

}  // namespace

std::optional<std::string> run_setup(const Scenario& scenario, const HookPlace& place, Life& life) {
  const auto is_stopped = [&] { return life.scheduler().halt() == Halt::stop; };
  Hook hook(scenario.recipe, scenario.grid.constants, place);
  hook.start(scenario.setup);
  life.run_until([&] { return hook.has_ended() || is_stopped(); });
  if (!is_stopped()) return hook.failure();

  hook.signal(SIGTERM);
  const Instant kill_at = os::now() + scenario.recipe.grace;
  life.run_until([&] {
    if (os::now() >= kill_at || life.stop_cause() == StopCause::second_ctrl_c) hook.signal(SIGKILL);
    return hook.has_ended();
  });
  return std::nullopt;
}

std::optional<std::string> run_on_finish(const Spec& spec, const HookPlace& place, ExitCode code,
                                         os::SignalQueue& signals) {
  if (spec.on_finish.empty()) return std::nullopt;
  Hook hook(spec.scenarios.front().recipe, spec.constants, place);
  hook.environment().set("ONWARD_EXIT_CODE", std::to_string(static_cast<int>(code)));
  hook.start(spec.on_finish);
  for (os::Poller poller(std::array{signals.fd()}); !hook.has_ended();) {
    poller.wait_until(kNever);
    if (signals.take().value_or(SIGCHLD) != SIGCHLD) hook.signal(SIGKILL);
  }
  return hook.failure();
}

}  // namespace onward
