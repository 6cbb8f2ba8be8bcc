#include "worker/reused_process.h"

#include "os/clock.h"

namespace onward {

Strings ReusedProcess::settings_of(const os::Launch& launch, uint64_t memory_bytes) {
  Strings settings = launch.argv;
  settings.insert(settings.end(), {launch.directory, std::to_string(memory_bytes)});
  for (const uint32_t cpu : launch.cpus) settings.push_back(std::to_string(cpu));
  for (const std::string& entry : launch.environment->entries()) {
    const bool is_per_trial =
        entry.starts_with("ONWARD_") && is_trial_variable(entry.substr(0, entry.find('=')));
    if (!is_per_trial) settings.push_back(entry);
  }
  return settings;
}

ReusedProcess::ReusedProcess(const os::Launch& launch, uint64_t memory_bytes, const std::string& cgroup_name)
    : settings_(settings_of(launch, memory_bytes)) {
  if (memory_bytes > 0) memory_.emplace(memory_bytes, cgroup_name);
  auto [ours, theirs] = os::socket_pair();
  socket_ = os::LineSocket(std::move(ours));
  its_end_ = std::move(theirs);
}

bool ReusedProcess::suits(const os::Launch& launch, uint64_t memory_bytes) const {
  return is_ready_ && !os::has_ended(pid_) && settings_ == settings_of(launch, memory_bytes);
}

std::vector<OutputCapture> ReusedProcess::captures(const std::string& stdout_file,
                                                   const std::string& stderr_file) const {
  std::vector<OutputCapture> both;
  both.emplace_back(stdout_file, stdout_);
  both.emplace_back(stderr_file, stderr_);
  return both;
}

os::Spawned ReusedProcess::start(os::Launch launch,
                                 const std::function<std::optional<Strings>()>& fallback_argv) {
  launch.stdin_fd = its_end_.get();
  os::Spawned spawned = os::spawn_or(std::move(launch), fallback_argv);
  pid_ = spawned.pid;
  meter_.emplace(pid_);
  return spawned;
}

os::Spawned ReusedProcess::send_trial(const LaunchContext& context, const std::vector<Variable>& variables) {
  std::string line;
  json::Writer out(line);
  out.begin_object().key("trial").string(to_string(context.trial)).key("params").raw(to_json(context.params));
  out.key("env").begin_object();
  for (const auto& [name, value] : variables) value ? out.key(name).string(*value) : out.key(name).null();
  out.end_object().end_object();
  is_ready_ = false;
  const Instant sent_at = os::now();
  socket_.send(line);
  return {.pid = pid_, .at = sent_at, .is_warm = true};
}

os::Spawned ReusedProcess::dismiss() {
  is_ready_ = false;
  socket_.finish_sending();
  return {.pid = pid_, .at = os::now()};
}

std::optional<int> ReusedProcess::take_exit_code() {
  auto line = socket_.try_receive();
  for (; line && line->starts_with('!'); line = socket_.try_receive()) {
    teardown_errors_.emplace_back(trim(std::string_view(*line).substr(1)));
  }
  if (!line) return std::nullopt;
  is_ready_ = true;
  return line->empty() ? 0 : static_cast<int>(parse_integer(trim(*line)).value_or(1));
}

os::Usage ReusedProcess::take_usage(os::Usage reaped) {
  if (!meter_) return reaped;
  if (is_ready_) {
    reaped.add(meter_->take());
    return reaped;
  }
  reaped.user = std::max(reaped.user - meter_->total().user, Duration());
  reaped.system = std::max(reaped.system - meter_->total().system, Duration());
  return reaped;
}

}  // namespace onward
