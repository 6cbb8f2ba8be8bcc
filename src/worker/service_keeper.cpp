#include "worker/service_keeper.h"

#include "base/number.h"
#include "hardware/cgroup.h"
#include "os/line_socket.h"
#include "os/terminal.h"
#include "worker/marker.h"
#include "worker/process_tree.h"

namespace onward {

ServiceExit ServiceExit::parse(std::string_view line) {
  const Fields fields = unpack_params(line);
  const auto number = [&](size_t index) {
    const auto value = fields.at(index).value.as_integer();
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
  };
  return {number(0), number(1), fields.at(2).value.spelling(), fields.at(3).value.is_true()};
}

std::string ServiceExit::line() const {
  return pack_params({{"code", integer_or_null(code)},
                      {"signal", integer_or_null(signal)},
                      {"reason", Value::text(reason)},
                      {"is_out_of_memory", Value::boolean(is_out_of_memory)}});
}

Strings keeper_arguments(const Strings& argv, uint64_t memory_bytes, Duration grace) {
  Strings arguments{"onward", std::string(kKeeperRole), std::to_string(memory_bytes),
                    std::to_string(grace.count())};
  arguments.insert(arguments.end(), argv.begin(), argv.end());
  return arguments;
}

int keep_service(std::span<const std::string> arguments) {
  os::SignalQueue signals({kEndPolitely, kEndNow, SIGHUP, SIGINT});
  os::die_with_parent(kEndPolitely);
  os::LineSocket worker(os::take_standard_input());
  const auto memory_bytes = static_cast<uint64_t>(parse_integer(arguments[0]).value_or(0));
  const Duration grace(parse_integer(arguments[1]).value_or(0));
  const os::Environment environment = os::Environment::inherited();
  std::optional<MemoryLimit> memory;
  if (memory_bytes > 0) {
    memory.emplace(memory_bytes, std::string(environment.get(kMarkerVariable).value_or("")));
  }
  const std::optional<Cgroup> cgroup = own_cgroup("memory");
  const uint64_t earlier_kills = cgroup ? oom_kills_in(*cgroup) : 0;

  ProcessTree tree;
  const int log = static_cast<int>(os::Stream::err);
  const os::Spawned leader = os::spawn({.argv = {arguments.begin() + 2, arguments.end()},
                                        .environment = &environment,
                                        .stdout_fd = log,
                                        .stderr_fd = log,
                                        .cgroup_entrance = memory ? memory->cgroup_procs_fd() : -1});
  if (leader.pid == 0) {
    worker.send(ServiceExit{.code = leader.shell_code, .reason = leader.refusal}.line());
    return 0;
  }
  tree.follow(std::array{leader}, {.grace = grace, .memory = memory ? &*memory : nullptr});
  TerminationRequest termination;
  finish_phase(tree, signals, termination);

  ServiceExit exit{tree.exit().first().code, tree.exit().first().signal};
  const bool was_killed =
      AttemptResult{.exit_code = exit.code, .signal = exit.signal}.fatal_signal() == SIGKILL;
  if (memory && tree.exit().killed == KillReason::memory) {
    exit.reason = memory->describe_breach();
  } else if (was_killed && cgroup && oom_kills_in(*cgroup) > earlier_kills) {
    exit.reason = "the kernel killed it, because the host or its cgroup ran out of memory";
  }
  exit.is_out_of_memory = !exit.reason.empty();
  worker.send(exit.line());
  tree.end_leftovers(grace);
  finish_phase(tree, signals, termination);
  return 0;
}

}  // namespace onward
