#include "worker/preload_executor.h"

#include "base/unicode.h"
#include "os/clock.h"
#include "store/python_package.h"

namespace onward {
namespace {

// Each warm process holds its libraries in memory.
constexpr size_t kMaxWarmProcesses = 4;

void note_cold_start(const std::string& reason, AttemptResult& result) {
  result.add_note("'preload' has no effect, because " + shortened(reason, 300));
}

}  // namespace

WarmPython* PreloadExecutor::process_for(const WarmPython::Key& key, const os::Launch& launch,
                                         Instant deadline, size_t room, AttemptResult& result) {
  for (const auto& [cold_key, reason] : cold_) {
    if (cold_key == key) return note_cold_start(reason, result), nullptr;
  }
  std::string variable;
  for (auto process = processes_.begin(); process != processes_.end();) {
    const WarmPython::Fit fit = process->key() == key ? process->check(launch, deadline) : WarmPython::Fit();
    if (fit.suits) {
      processes_.splice(processes_.begin(), processes_, process);
      return &processes_.front();
    }
    learns_ = learns_ && !fit.has_learnt_too_much;
    if (!fit.variable.empty()) variable = fit.variable;
    if (process->key() != key || !fit.variable.empty()) {
      ++process;
      continue;
    }
    std::ranges::replace(chosen_, &*process, nullptr);
    process = processes_.erase(process);
  }
  if (processes_.size() >= room) {
    processes_.pop_back();
    if (!variable.empty()) {
      result.add_note(fmt::format(
          "'preload' imported its modules again, because they may read {} and its value keeps changing",
          variable));
    }
  }
  WarmPython& process =
      processes_.emplace_front(key, launch, install_python_package(os::disk(), layout_), learns_, link_);
  const std::string reason = process.wait_until_ready(deadline);
  if (reason.empty()) return &process;
  processes_.pop_front();
  if (link_.worker().termination().reason != KillReason::none) return nullptr;
  cold_.emplace_back(key, reason);
  return note_cold_start(reason, result), nullptr;
}

void PreloadExecutor::prepare(const LaunchSpec& launch_spec, std::span<const os::Launch> launches,
                              AttemptResult& result) {
  chosen_.clear();
  if (launch_spec.preload.empty()) return;
  const auto command = PythonCommand::of(launches.front().argv);
  if (!command) {
    return note_cold_start("the command is not a plain 'python SCRIPT.py' or 'python -m MODULE'", result);
  }
  const std::optional<Duration> limit = launch_spec.timeout ? launch_spec.timeout : launch_spec.stall_timeout;
  const Instant deadline = limit ? os::now() + *limit : kNever;
  for (const os::Launch& launch : launches) {
    WarmPython* process = process_for({*command, launch_spec.preload, launch.directory, launch.cpus.size()},
                                      launch, deadline, std::max(kMaxWarmProcesses, launches.size()), result);
    chosen_.push_back(process);
  }
}

os::Spawned PreloadExecutor::start(os::Launch launch, const FallbackArgv& fallback_argv) {
  WarmPython* process = chosen_.empty() ? nullptr : chosen_.front();
  if (!chosen_.empty()) chosen_.pop_front();
  if (const int pid = process ? process->fork(launch) : 0) {
    return {.pid = pid, .at = os::now(), .is_warm = true};
  }
  return os::spawn_or(std::move(launch), fallback_argv);
}

std::set<int> PreloadExecutor::resident_pids() const {
  std::set<int> pids;
  for (const WarmPython& process : processes_) pids.insert(process.pid());
  return pids;
}

}  // namespace onward
