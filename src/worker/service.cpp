#include "worker/service.h"

#include "base/number.h"
#include "base/pattern.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "diagnosis/logs/out_of_memory.h"
#include "diagnosis/outcome.h"
#include "os/async_subprocess.h"
#include "os/clock.h"
#include "os/port.h"
#include "worker/exit_analysis.h"
#include "worker/process_tree.h"

namespace onward {
namespace {

constexpr Duration kShortPause = std::chrono::milliseconds(5);
// The last run of `ready` before the deadline needs time too, since the user is shown its output.
constexpr Duration kMinWaitForAnswer = std::chrono::seconds(5);
// A stuck server may never answer one run of `ready`, and still answer a later one.
constexpr Duration kMaxWaitForAnswer = std::chrono::minutes(1);
// A client may notice that its server has died a moment before the server's process exits.
constexpr Duration kExitDelay = std::chrono::milliseconds(250);

}  // namespace

Service::~Service() {
  if (keeper_.pid != 0) os::abandon_helper(keeper_.pid);
}

bool Service::has_exited() {
  if (exit_) return true;
  if (const auto line = socket_.try_receive()) {
    exit_ = ServiceExit::parse(*line);
  } else if (!socket_.connected()) {
    exit_ = ServiceExit{.signal = SIGKILL};  // The service dies with its keeper.
  }
  return exit_.has_value();
}

bool Service::pause(Duration length) {
  link_.wait_until(os::now() + length);
  link_.handle_input();
  return link_.worker().termination().unless_only_to_save().reason == KillReason::none;
}

bool Service::answers(Instant deadline) {
  if (settings_.ready_argv.empty()) return os::accepts_connections(settings_.port);
  os::AsyncSubprocess ready(
      {.argv = settings_.ready_argv, .environment = &settings_.environment, .directory = settings_.directory},
      std::clamp(deadline - os::now(), kMinWaitForAnswer, kMaxWaitForAnswer));
  while (!ready.result()) {
    if ((keeper_.pid != 0 && has_exited()) || !pause(kShortPause)) return false;
  }
  const os::AsyncSubprocess::Result answer = *ready.result();
  cannot_ask_ = answer.code.value_or(0) == 126 || answer.code.value_or(0) == 127;
  if (std::string line = diagnose({{answer.err}}, {{answer.out}}, true).line; !line.empty()) {
    last_refusal_ = std::move(line);
  }
  return answer.code == 0;
}

Service::Readiness Service::wait_until_ready(Instant deadline) {
  const Instant began = os::now();
  while (true) {
    const bool is_ready = answers(deadline);
    if (has_exited()) return Readiness::exited;
    if (is_ready) return Readiness::ready;
    if (cannot_ask_) return Readiness::cannot_ask;
    if (os::now() >= deadline) return Readiness::timed_out;
    if (!pause(std::clamp<Duration>((os::now() - began) / 20, 2 * kShortPause, std::chrono::seconds(1)))) {
      return Readiness::interrupted;
    }
  }
}

std::string Service::log_from(uint64_t offset) const {
  constexpr uint64_t kEnd = 512 * kKiB;
  const uint64_t size = os::disk().size(settings_.log).value_or(0);
  return os::disk().read(settings_.log, std::max(offset, size - std::min(size, kEnd)), kEnd).value_or("");
}

AttemptResult Service::explain_exit(const ServiceExit& exit, uint64_t offset) const {
  AttemptResult ending{.exit_code = exit.code, .signal = exit.signal, .evidence = exit.reason};
  if (exit.is_out_of_memory) ending.cause = Cause::host_memory;
  if (!exit.reason.empty()) return ending;
  // A server that aborts or is killed by its own watchdog has often said why just before.
  const Diagnosis diagnosis = diagnose({{log_from(offset)}}, {}, false);
  const std::string how = os::describe_exit(exit.code, exit.signal);
  ending.cause = diagnosis.cause;
  ending.evidence = diagnosis.line.empty()           ? how
                    : diagnosis.cause != Cause::none ? diagnosis.line
                                                     : how + " after: " + diagnosis.line;
  return ending;
}

std::optional<uint16_t> Service::fixed_port() const {
  static const Pattern address(R"((?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1\]?)[:/ ](\d{1,5})\b)");
  std::optional<uint16_t> port;
  address.for_each_capture(join(settings_.ready_argv, " "), [&](std::string_view digits) {
    port = static_cast<uint16_t>(parse_integer(digits).value_or(0));
  });
  return port == settings_.port ? std::nullopt : port;
}

AttemptResult Service::interrupted(AttemptResult result) const {
  result.killed = link_.worker().termination().reason;
  result.evidence = explain_hook({}, result, "");
  return result;
}

std::optional<AttemptResult> Service::start() {
  AttemptResult result{.started_at = os::time_of_day()};
  const os::Fd log = os::open_to_append(settings_.log);
  // A fixed port must be free. Otherwise the trials would measure another server, for as long as this one
  // takes to load and to find its port taken.
  if (const std::optional<uint16_t> port = fixed_port()) {
    while (!(port_claim_ = os::claim_fixed_port(*port))) {
      if (!pause(20 * kShortPause)) return interrupted(result);
    }
    if (answers(os::now() + settings_.timeout)) {
      result.evidence =
          "service: another server answers 'ready' already. Use {{service_port}}, which is always free";
      return result;
    }
  }
  const Instant began = os::now();
  const Instant deadline = began + settings_.timeout;
  auto [ours, theirs] = os::socket_pair();
  const os::Spawned keeper = os::spawn(
      {.argv = keeper_arguments(settings_.argv, settings_.allocation.needs.memory_bytes, settings_.grace),
       .environment = &settings_.environment,
       .directory = settings_.directory,
       .stderr_fd = log.get(),
       .stdin_fd = theirs.get(),
       .program = os::kOwnProgram,
       .cpus = settings_.allocation.cpus,
       .is_helper = true});
  if (keeper.pid == 0) throw cannot_go_on("cannot start a service: {}.", keeper.refusal);
  keeper_ = {keeper.pid, os::identify(keeper.pid).start_ticks};
  socket_ = os::LineSocket(std::move(ours));
  theirs = os::Fd();

  const Readiness readiness = wait_until_ready(deadline);
  if (readiness == Readiness::ready) return std::nullopt;
  const std::optional<ServiceExit> exit = exit_;
  const Diagnosis before_ending = diagnose({{log_from(0)}}, {}, false);
  end();
  result.lasted = os::now() - began;
  if (readiness == Readiness::interrupted) return interrupted(result);
  if (exit) {
    const AttemptResult ending = explain_exit(*exit, 0);
    result.exit_code = ending.exit_code;
    result.signal = ending.signal;
    result.cause = ending.cause;
    result.evidence = exit->code == 0 && ending.cause == Cause::none
                          ? "service: it exited with 0 before it was ready. It must stay in the foreground"
                          : "service, while it started: " + *ending.evidence;
  } else if (readiness == Readiness::cannot_ask) {
    result.evidence = "service.ready: " + last_refusal_;
  } else if (is_out_of_memory(before_ending.cause)) {
    // One process of a server may run out of memory while the others wait for it.
    result.cause = before_ending.cause;
    result.evidence = "service, while it started: " + before_ending.line;
  } else {
    result.killed = KillReason::timeout;
    result.evidence = fmt::format("service: not ready after {}{}", format_span(settings_.timeout),
                                  settings_.ready_argv.empty()
                                      ? fmt::format(", since nothing listens on port {}", settings_.port)
                                  : last_refusal_.empty() ? ""
                                                          : "; 'ready' said: " + last_refusal_);
  }
  return result;
}

bool Service::judge(AttemptResult& result) {
  const bool is_time_limit = result.killed == KillReason::timeout || result.killed == KillReason::stall;
  if (result.killed != KillReason::none && !is_time_limit) {
    return result.killed == KillReason::cancel || result.killed == KillReason::pause;
  }
  const Readiness readiness =
      wait_until_ready(os::now() + std::max<Duration>(settings_.grace, std::chrono::seconds(1)));
  if (readiness == Readiness::interrupted) return false;
  for (const Instant until = os::now() + kExitDelay;
       !result.succeeded() && !has_exited() && os::now() < until;) {
    pause(kShortPause);
  }
  const auto blame = [&](const AttemptResult& ending) {
    result.killed = KillReason::none;
    result.declared = classify(ending);
    result.cause = ending.cause;
    result.evidence = "service: " + *ending.evidence;
  };
  if (const std::optional<ServiceExit> exit = exit_) {
    end();
    // A load generator may exit with 0 although every request has failed.
    AttemptResult ending = explain_exit(*exit, log_bytes_at_trial_);
    if (ending.cause == Cause::none) ending.evidence = "it died during the trial: " + *ending.evidence;
    blame(ending);
    return false;
  }
  const std::string log = log_from(log_bytes_at_trial_);
  const bool has_own_cause =
      result.declared || (result.cause != Cause::none && result.cause != Cause::network);
  const std::optional<std::string> out_of_memory = mention_of_oom(log);
  const std::optional<MemoryShortage> shortage = memory_shortage_in(out_of_memory.value_or(""));
  if (out_of_memory && shortage && !has_own_cause && (!result.succeeded() || readiness != Readiness::ready)) {
    blame({.cause = shortage->cause, .evidence = *out_of_memory});
  } else if (readiness != Readiness::ready && !has_own_cause) {
    const Diagnosis diagnosis = diagnose({{log}}, {}, false);
    blame({.evidence = "it stopped answering during the trial" +
                       (diagnosis.line.empty() ? "" : ", after: " + diagnosis.line)});
  } else if (out_of_memory) {
    result.add_note("the log of its service tells of out-of-memory: " + *out_of_memory);
  }
  // After a time limit it may still be working on the trial's requests.
  return readiness == Readiness::ready && !is_time_limit && classify(result) != Status::oom;
}

void Service::end() {
  if (keeper_.pid == 0) return;
  os::send_signal(keeper_, kEndPolitely);
  while (!os::reap(keeper_.pid)) {
    if (link_.worker().termination().force) os::send_signal(keeper_, kEndNow);
    pause(kShortPause);
  }
  keeper_ = {};
}

}  // namespace onward
