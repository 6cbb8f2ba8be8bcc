#include "worker/attempt.h"

#include <csignal>

#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/processes.h"
#include "os/volume.h"
#include "slurm/allocation.h"
#include "worker/exit_analysis.h"
#include "worker/hook_log.h"
#include "worker/marker.h"
#include "worker/spawn_executor.h"

namespace onward {
namespace {

// Each rank's own share, where there are enough to go round.
std::vector<uint32_t> cpus_of(const Allocation& allocation, uint32_t rank) {
  const size_t each = allocation.cpus.size() / allocation.needs.ranks_per_node();
  if (each * allocation.needs.ranks_per_node() != allocation.cpus.size()) return allocation.cpus;
  const auto share = std::span(allocation.cpus).subspan(rank * each, each);
  return {share.begin(), share.end()};
}

}  // namespace

struct AttemptRunner::Setting {
  const Task& task;
  const AttemptFiles& files;
  const Checkpoint* given;
  LaunchContext context;
  uint32_t node = 0;  // which of the trial's this is

  const LaunchSpec& launch_spec() const { return task.builder->launch_spec(); }

  void make_files() const {
    if (task.builder->mentions("output_dir")) os::disk().make_folders(files.output_dir());
    if (task.builder->mentions("checkpoint_dir")) os::disk().make_folders(files.checkpoint_dir());
    if (task.builder->mentions("params_file")) {
      os::disk().overwrite(files.params_file(), to_json(context.params) + "\n");
    }
  }
};

AttemptRunner::AttemptRunner(RunLayout layout, std::string worker_name, CoordinatorLink& link,
                             Executor& executor)
    : layout_(std::move(layout)),
      worker_name_(std::move(worker_name)),
      marker_(marker_of(os::this_process())),
      link_(link),
      executor_(executor),
      inherited_(os::Environment::inherited()),
      own_cgroup_(own_cgroup("memory")) {
  // Those of an outer run, when this one is itself a trial.
  for (const std::string& entry : Strings(inherited_.entries())) {
    const std::string name = entry.substr(0, entry.find('='));
    if (is_trial_variable(name)) inherited_.unset(name);
  }
  if (!inherited_.get("PYTHONUNBUFFERED")) inherited_.set("PYTHONUNBUFFERED", "1");
  inherited_.set(kMarkerVariable, marker_);
}

AttemptResult AttemptRunner::run(const Task& task) {
  const RunOrder& order = task.order;
  if (const size_t shard = static_cast<uint64_t>(order.trial.id) >> 56; !shards_made_[shard]) {
    os::disk().make_folders(layout_.shard_dir(order.trial.id));
    shards_made_[shard] = true;
  }
  const AttemptFiles files = layout_.attempt(order.trial.id, order.attempt, worker_name_);
  std::string warmup_note;
  for (uint32_t number = 1; number <= order.warmup && warmup_note.empty(); ++number) {
    const AttemptResult warmup = launch(task, files.warmup(number), true);
    if (!warmup.succeeded()) warmup_note = fmt::format("warm-up {} failed: {}", number, warmup.evidence);
  }
  if (order.warmup > 0) {
    link_.worker().warmed();
    link_.notify();
  }
  AttemptResult result = launch(task, files, false);
  if (result.succeeded()) result.add_note(warmup_note);
  // Every trial that is left would fail too, through no fault of its own.
  if (!result.succeeded() && !os::disk().is_folder(task.directory)) {
    throw cannot_go_on("{}, where trials start, was moved or deleted.", task.directory);
  }
  return result;
}

EndedReport AttemptRunner::run_share(const Task& task, const AttemptFiles& files, uint32_t node) {
  const std::vector<Checkpoint>& given = task.order.checkpoints;
  Setting setting = setting_for(task, files, given.empty() ? nullptr : &given.back());
  setting.node = node;
  AttemptResult before_it;
  gpu_sampler_.look_for_other_users(task.order.allocation, "at the start", before_it);
  EndedReport ended = run_command(setting, false);
  ended.result.add_note(*before_it.note);
  check_other_gpu_users(setting, before_it, ended.result);
  return ended;
}

AttemptRunner::Setting AttemptRunner::setting_for(const Task& task, const AttemptFiles& files,
                                                  const Checkpoint* given) {
  const RunOrder& order = task.order;
  // The last attempt may have failed because its port was taken.
  const uint16_t port = port_.free_port(order.attempt > 1);
  return {task,
          files,
          given,
          {order.trial.id, order.attempt, order.trial.repeat, unpack_params(order.trial.params), port,
           files.metrics_file(), files.params_file(), files.output_dir(), files.checkpoint_dir(),
           files.stop_file(), given ? layout_.path_of(*given) : "", given ? given->step : 0,
           order.budget.stop_step > 0 ? order.budget.stop_step : order.budget.steps, order.budget.steps}};
}

std::vector<Variable> AttemptRunner::variables_of_rank(const Setting& setting, uint32_t rank,
                                                       const Rendezvous& master) const {
  const ResourceRequest& needs = setting.task.order.allocation.needs;
  if (needs.ranks == 0) return {};
  std::vector<Variable> variables = rank_variables(rank, needs, master);
  if (rank > 0) variables.push_back({"ONWARD_METRICS", setting.files.rank(rank).metrics_file()});
  if (inherited_.get("SLURM_JOB_ID")) {
    std::ranges::copy(slurm_rank_variables(rank, needs), std::back_inserter(variables));
  }
  // As under torchrun, so that ranks do not each start a thread for every CPU.
  const bool is_given =
      setting.launch_spec().env.contains("OMP_NUM_THREADS") || inherited_.get("OMP_NUM_THREADS");
  if (needs.ranks > 1 && setting.task.order.allocation.cpus.empty() && !is_given) {
    const uint32_t threads = std::max(1U, needs.cpu_shares / needs.ranks_per_node() / kWhole);
    variables.push_back({"OMP_NUM_THREADS", std::to_string(threads)});
  }
  return variables;
}

os::Environment AttemptRunner::environment_for(const Setting& setting,
                                               const std::vector<Variable>& of_rank) const {
  const CommandBuilder& builder = *setting.task.builder;
  os::Environment environment = inherited_;
  environment.set("PWD", setting.task.directory);
  environment.apply(builder.trial_variables(setting.context));
  environment.apply(gpu_variables(setting.task.order.allocation));
  environment.apply(builder.spec_variables(setting.context));
  environment.apply(of_rank);
  return environment;
}

AttemptResult AttemptRunner::launch(const Task& task, const AttemptFiles& files, bool is_warmup) {
  const Timestamp started_at = os::time_of_day();
  if (termination_reason() != KillReason::none) {
    AttemptResult never_begun{.started_at = started_at, .killed = termination_reason()};
    never_begun.evidence = explain_hook(task.builder->launch_spec(), never_begun, "");
    return never_begun;
  }
  AttemptResult before_it;
  const Setting setting =
      setting_for(task, files, is_warmup ? nullptr : link_.worker().choose_checkpoint(task.order, before_it));
  setting.make_files();
  gpu_sampler_.look_for_other_users(task.order.allocation, "at the start", before_it);
  AttemptResult result = run_before_and_command(setting, is_warmup);
  result.started_at = started_at;
  result.add_note(*before_it.note);
  if (!link_.worker().termination().force) {
    const AttemptResult after = run_hook(setting, task.builder->after(), {.obeys_termination = false});
    if (!after.succeeded()) result.add_note("after: " + after.evidence);
  }
  // What the hooks started has lasted until now.
  tree_.spare(gpu_sampler_.pid() == 0 ? std::set<int>() : std::set{gpu_sampler_.pid()});
  sweep(setting, {});
  if (result.wall && !(task.builder->before().empty() && task.builder->after().empty())) {
    result.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  }
  check_other_gpu_users(setting, before_it, result);
  return result;
}

AttemptResult AttemptRunner::run_before_and_command(const Setting& setting, bool is_warmup) {
  const Command& before = setting.task.builder->before();
  if (before.empty()) return run_command(setting, is_warmup).result;
  const std::string log = setting.files.hooks_file();
  if (const AttemptResult hook = run_hook(setting, before, {}); !hook.succeeded()) {
    AttemptResult result = explain_failed_before(hook, log);
    check_disk(result);
    return result;
  }
  const uint64_t log_bytes = os::disk().size(log).value_or(0);
  AttemptResult result = run_command(setting, is_warmup).result;
  const bool has_server = !os::descendants_of(os::own_pid(), {gpu_sampler_.pid()}).empty();
  blame_server({log, log_bytes, has_server}, result);
  return result;
}

// Another process may have filled a GPU before the attempt began, or while it ran.
void AttemptRunner::check_other_gpu_users(const Setting& setting, const AttemptResult& at_start,
                                          AttemptResult& result) {
  if (classify(result) != Status::oom || result.cause == Cause::host_memory ||
      setting.launch_spec().accepts_oom_on_filled_gpu) {
    return;
  }
  for (const std::string& uuid : *at_start.filled_gpus) add_unique(result.filled_gpus.edit(), uuid);
  gpu_sampler_.look_for_other_users(setting.task.order.allocation, "at the end", result);
}

EndedReport AttemptRunner::run_command(const Setting& setting, bool is_warmup) {
  const LaunchSpec& launch_spec = setting.launch_spec();
  const Allocation& allocation = setting.task.order.allocation;
  const uint32_t ranks = allocation.needs.ranks_per_node();
  const uint32_t first_rank = setting.node * ranks;
  const AttemptFiles own_files = setting.files.rank(first_rank);
  const bool leads = setting.node == 0;
  AttemptResult result;
  std::vector<OutputCapture> captures;  // each rank's stdout, and then its stderr
  for (uint32_t rank = first_rank; rank < first_rank + ranks; ++rank) {
    captures.emplace_back(setting.files.rank(rank).stdout_file());
    captures.emplace_back(setting.files.rank(rank).stderr_file());
  }
  std::optional<MemoryLimit> memory;
  if (allocation.needs.memory_bytes > 0) memory.emplace(allocation.needs.memory_bytes, marker_);
  const uint64_t oom_kills = own_cgroup_ ? oom_kills_in(*own_cgroup_) : 0;
  gpu_sampler_.begin(allocation, own_files.gpu_telemetry_file(), launch_spec.telemetry_interval, result);

  Rendezvous master = setting.task.order.master;
  if (leads && allocation.needs.ranks > 0) master.port = master_port_.free_port(true);
  std::optional<RemoteNodes> remote_nodes;
  if (leads && allocation.needs.nodes() > 1) {
    master.address = os::host_name();
    remote_nodes.emplace(setting.task, layout_, setting.files, setting.given, master);
  }
  std::deque<os::Environment> environments;
  std::vector<os::Launch> launches;
  for (uint32_t i = 0; i < ranks; ++i) {
    environments.push_back(environment_for(setting, variables_of_rank(setting, first_rank + i, master)));
    launches.push_back({.environment = &environments.back(),
                        .stdout_fd = captures[2 * size_t{i}].trial_fd(),
                        .stderr_fd = captures[2 * size_t{i} + 1].trial_fd(),
                        .cpus = cpus_of(allocation, i),
                        .cgroup_entrance = memory ? memory->cgroup_entrance() : -1});
  }

  tree_.spare_all_present();
  tree_.take_usage();
  ProcessMonitor monitor(launch_spec, own_files, captures, allocation.needs.world_size(), tree_.spared());
  std::optional<TrainingTracker> tracker;
  if (leads && !is_warmup) {
    tracker.emplace(setting.task, setting.files, setting.given, link_.worker(),
                    TrainingTracker::Surroundings{
                        os::now, [this] { link_.handle_input(); },
                        [spared = tree_.spared()] { return os::descendant_catches(SIGTERM, spared); }});
  }
  run_step(executor_, setting, setting.task.builder->command(), launches,
           {launch_spec.timeout, launch_spec.grace, memory ? &*memory : nullptr},
           {captures, &monitor, tracker ? &*tracker : nullptr, remote_nodes ? &*remote_nodes : nullptr},
           result);
  const std::vector<RankExit> exits = tree_.exit().ranks;
  sweep(setting, captures);
  gpu_sampler_.end(result);
  if (!result.wall) return {.result = std::move(result), .blame_score = kMaxBlameScore};

  measure(captures, own_files, result);
  if (tracker) tracker->finish(result);
  // Then it is for the first node to say why.
  if (!leads && result.killed == KillReason::cancel) result.killed = KillReason::none;
  const bool kernel_killed = !result.succeeded() && own_cgroup_ && oom_kills_in(*own_cgroup_) > oom_kills;
  const uint32_t blame_score =
      analyze_exit({launch_spec, setting.files, captures, exits, memory ? memory->describe_breach() : "",
                    kernel_killed, first_rank, allocation.needs.world_size()},
                   result, [this] { link_.handle_input(); });
  if (memory && result.succeeded()) result.add_note(memory->describe_unseen_peak(result.max_rss_bytes));
  if (remote_nodes) remote_nodes->finish(link_, blame_score, result);
  check_disk(result);
  return {.result = std::move(result), .blame_score = blame_score};
}

void AttemptRunner::measure(std::span<OutputCapture> captures, const AttemptFiles& files,
                            AttemptResult& result) {
  for (OutputCapture& capture : captures) {
    capture.copy();
    if (!capture.failure().empty()) throw cannot_go_on("{}", capture.failure());
  }
  const os::Usage usage = tree_.take_usage();
  result.user = usage.user;
  result.system = usage.system;
  result.max_rss_bytes = usage.max_rss_bytes;
  result.stdout_bytes = captures[0].bytes();
  result.stderr_bytes = captures[1].bytes();
  result.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  // Where a sync costs nothing beside the work that it saves from a power cut.
  if (result.metrics_bytes > 0 && result.wall > std::chrono::seconds(1))
    os::disk().sync(files.metrics_file());
}

// A full disk would fail every trial that is left, through no fault of theirs.
void AttemptRunner::check_disk(const AttemptResult& result) const {
  if (result.cause == Cause::disk_full && os::describe_volume(layout_.root()).is_full()) {
    throw cannot_go_on("the disk of {} is full: {}", layout_.root(), result.evidence);
  }
}

AttemptResult AttemptRunner::run_hook(const Setting& setting, const Command& hook, const Observers& watch) {
  if (hook.empty()) return {.exit_code = 0};
  const LaunchSpec& launch_spec = setting.launch_spec();
  // After a stop, `after` still runs, but cannot hold the stop up for long.
  const auto timeout = termination_reason() == KillReason::none
                           ? launch_spec.timeout
                           : std::max<Duration>(launch_spec.grace, std::chrono::seconds(1));
  const os::Fd log = os::open_to_append(setting.files.hooks_file());
  AttemptResult result;
  tree_.spare_all_present();
  const os::Environment environment = environment_for(setting, {});
  std::array launch{os::Launch{.environment = &environment, .stdout_fd = log.get(), .stderr_fd = log.get()}};
  SpawnExecutor executor;  // a hook is always a new program, however the command's processes are started
  run_step(executor, setting, hook, launch, {timeout, launch_spec.grace}, watch, result);
  if (result.wall && !result.succeeded()) {
    result.evidence = explain_hook({.timeout = timeout}, result, setting.files.hooks_file());
  }
  return result;
}

// It leaves `wall` absent if the process could not be started.
void AttemptRunner::run_step(Executor& executor, const Setting& setting, const Command& command,
                             std::span<os::Launch> launches, const Limits& limits, const Observers& watch,
                             AttemptResult& result) {
  const Template::Lookup lookup = setting.task.builder->lookup(setting.context);
  Strings argv;
  try {
    argv = command.argv(lookup);
  } catch (const Error& error) {
    result.evidence = error.what();
    return;
  }
  std::vector<os::Spawned> leaders;
  for (os::Launch& launch : launches) {
    launch.argv = argv;
    launch.directory = setting.task.directory;
    const os::Spawned& spawned = leaders.emplace_back(
        executor.start(std::move(launch), [&] { return command.fallback_argv(lookup); }));
    if (spawned.pid != 0) continue;
    result.exit_code = spawned.shell_code;
    result.evidence = spawned.refusal;
    return;
  }
  tree_.follow(leaders, limits);
  supervise(tree_, link_, watch);
  result.wall = tree_.exit().wall;
  result.exit_code = tree_.exit().first().code;
  result.signal = tree_.exit().first().signal;
  result.killed = tree_.exit().killed;
  wait_for_own_signal(setting.task.order, result);
}

void AttemptRunner::sweep(const Setting& setting, std::span<OutputCapture> captures) {
  if (tree_.is_empty()) return;
  tree_.sweep(setting.launch_spec().grace);
  supervise(tree_, link_, {.captures = captures, .obeys_termination = false});
}

// When a whole machine or job is shut down, the trial may be signalled a moment before we are. That is an
// interruption, not the trial's failure, so such a death is not reported at once.
void AttemptRunner::wait_for_own_signal(const RunOrder& order, AttemptResult& result) {
  // Shorter where a retry is waiting, and a mistake would cost only that.
  const std::chrono::milliseconds moment(order.has_retry && result.fatal_signal() == SIGKILL ? 50 : 250);
  if (result.killed != KillReason::none) return;
  const int signal = result.fatal_signal();
  link_.handle_input();
  const bool is_likely = signal == SIGKILL || signal == SIGTERM || signal == SIGUSR1 || signal == SIGUSR2 ||
                         link_.was_forewarned(os::now());
  const Instant until = os::now() + (is_likely ? Duration(moment) : Duration());
  for (; termination_reason() != KillReason::shutdown && os::now() < until; link_.handle_input())
    link_.wait_until(until);
  if (termination_reason() == KillReason::shutdown) result.killed = KillReason::shutdown;
}

void AttemptRunner::abandon() {
  tree_.spare({});
  tree_.sweep(Duration());
  for (os::Poller poller(std::array{tree_.fd()}); !tree_.advance({KillReason::stop, true});) {
    poller.wait_until(tree_.due());
  }
}

}  // namespace onward
