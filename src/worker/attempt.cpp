#include "worker/attempt.h"

#include <csignal>

#include "diagnosis/outcome.h"
#include "os/async_subprocess.h"
#include "os/clock.h"
#include "os/processes.h"
#include "os/volume.h"
#include "worker/attempt_setup.h"
#include "worker/exit_analysis.h"
#include "worker/hook_log.h"
#include "worker/marker.h"
#include "worker/python_notes.h"
#include "worker/spawn_executor.h"

namespace onward {
namespace {

// Returns the CPUs of one rank. If they do not divide evenly among the ranks, every rank gets them all.
std::vector<uint32_t> cpus_of(const Allocation& allocation, uint32_t rank) {
  const size_t each = allocation.cpus.size() / allocation.needs.ranks_per_node();
  if (each * allocation.needs.ranks_per_node() != allocation.cpus.size()) return allocation.cpus;
  const auto share = std::span(allocation.cpus).subspan(rank * each, each);
  return {share.begin(), share.end()};
}

}  // namespace

AttemptRunner::AttemptRunner(RunLayout layout, std::string worker_name, CoordinatorLink& link,
                             Executor& executor, FollowerLauncher* followers)
    : layout_(std::move(layout)),
      worker_name_(std::move(worker_name)),
      marker_(marker_of(os::this_process())),
      link_(link),
      executor_(executor),
      followers_(followers),
      inherited_(os::Environment::inherited()),
      own_cgroup_(own_cgroup("memory")) {
  // If this run is itself a trial, its trials must not inherit the variables of the outer run.
  for (const std::string& entry : Strings(inherited_.entries())) {
    const std::string name = entry.substr(0, entry.find('='));
    if (is_trial_variable(name)) inherited_.unset(name);
  }
  if (!inherited_.get("PYTHONUNBUFFERED")) inherited_.set("PYTHONUNBUFFERED", "1");
  inherited_.set(kMarkerVariable, marker_);
}

AttemptResult AttemptRunner::run(const Task& task) {
  const RunOrder& order = task.order;
  if (const size_t shard_index = static_cast<uint64_t>(order.trial.id) >> 56; !shards_made_[shard_index]) {
    os::disk().make_folders(layout_.shard_dir(order.trial.id));
    shards_made_[shard_index] = true;
  }
  const AttemptFiles files = layout_.attempt(order.trial.id, order.attempt, worker_name_);
  AttemptResult result = run_launches(task, files);
  result.keeps_service = service_.has_value();
  // Without its working folder every remaining trial would fail too, so the run stops and they stay pending.
  if (!result.succeeded() && !os::disk().is_folder(task.directory)) {
    throw cannot_go_on("{}, where trials start, was moved or deleted.", task.directory);
  }
  return result;
}

AttemptResult AttemptRunner::run_launches(const Task& task, const AttemptFiles& files) {
  const RunOrder& order = task.order;
  if (order.known_failure) {
    end_service();
    AttemptResult result = *order.known_failure;
    if (!result.failed_service.empty()) link_service_log(*result.failed_service, files);
    result.started_at = os::time_of_day();
    return result;
  }
  if (auto failure = ensure_service(task, files)) return *failure;
  const std::optional<ServiceSpec>& service = task.builder->launch_spec().service;
  const bool is_new_to_service = service && service_ && service_->add_warmed_cell(order.trial.params);
  const uint32_t warmups = is_new_to_service ? service->warmup : order.warmup;
  std::string warmup_note;
  for (uint32_t number = 1; number <= warmups && warmup_note.empty(); ++number) {
    const AttemptResult warmup = launch(task, files.warmup(number), true);
    if (!warmup.succeeded()) warmup_note = fmt::format("warm-up {} failed: {}", number, *warmup.evidence);
  }
  if (order.warmup > 0) {
    link_.worker().report_warmed();
    link_.notify();
  }
  // A warm-up may have ended the service.
  if (auto failure = warmups > 0 ? ensure_service(task, files) : std::nullopt) return *failure;
  AttemptResult result = launch(task, files, false);
  if (result.succeeded()) result.add_note(warmup_note);
  return result;
}

EndedReport AttemptRunner::run_on_follower(const Task& task, const AttemptFiles& files, uint32_t node) {
  const std::vector<Checkpoint>& checkpoints = task.order.checkpoints;
  Setup setup = setup_for(task, files, checkpoints.empty() ? nullptr : &checkpoints.back());
  setup.node = node;
  AttemptResult preflight;
  gpu_sampler_.look_for_other_users(task.order.allocation, "at the start", preflight);
  EndedReport ended = run_command(setup, false);
  ended.result.add_note(*preflight.note);
  check_other_gpu_users(task, preflight, ended.result);
  return ended;
}

AttemptResult AttemptRunner::launch(const Task& task, const AttemptFiles& files, bool is_warmup) {
  const Timestamp started_at = os::time_of_day();
  if (termination_reason() != KillReason::none) {
    AttemptResult never_started{.started_at = started_at, .killed = termination_reason()};
    never_started.evidence = explain_hook(task.builder->launch_spec(), never_started, "");
    return never_started;
  }
  AttemptResult preflight;
  const Setup setup =
      setup_for(task, files, is_warmup ? nullptr : link_.worker().choose_checkpoint(task.order, preflight));
  try {
    setup.make_files();
  } catch (const Error& error) {
    // Only this trial's parameters may have failed to fit into the config file.
    if (error.code() == ExitCode::cannot_go_on) throw;
    return {.started_at = started_at, .evidence = error.what()};
  }
  if (service_) {
    // The service itself is using the GPUs by now.
    preflight.add_note(*before_service_.note);
    preflight.filled_gpus = before_service_.filled_gpus;
    service_->begin_trial();
  } else {
    gpu_sampler_.look_for_other_users(task.order.allocation, "at the start", preflight);
  }
  AttemptResult result = run_before_and_command(setup, is_warmup);
  judge_service(task.order, result);
  result.started_at = started_at;
  result.add_note(*preflight.note);
  if (!is_warmup) add_python_notes(setup.launch_spec(), files, result);
  run_after_hook(setup, result);
  // Processes that the hooks started, such as a server, have been left running until now.
  tree_.exclude(resident_pids());
  end_leftovers(setup.launch_spec().grace, {});
  if (result.wall && !(task.builder->before().empty() && task.builder->after().empty())) {
    result.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  }
  check_other_gpu_users(task, preflight, result);
  return result;
}

std::set<int> AttemptRunner::resident_pids() const {
  std::set<int> pids = executor_.resident_pids();
  if (reused_ && reused_->is_ready()) pids.insert(reused_->pid());
  if (service_) pids.insert(service_->pid());
  if (gpu_sampler_.pid() != 0) pids.insert(gpu_sampler_.pid());
  return pids;
}

void AttemptRunner::run_after_hook(const Setup& setup, AttemptResult& result) {
  const Command& hook = setup.task.builder->after();
  if (hook.empty() || link_.worker().termination().force) return;
  const Status status =
      result.killed == KillReason::cancel ? link_.worker().cancelled_status() : classify(result);
  // Another process reads the run, because a worker must stay small. See os::spawn.
  const auto best = result.could_save
                        ? os::output_of({"onward", "best-checkpoint", layout_.root(),
                                         to_string(setup.context.trial), std::string(name_of(status))},
                                        "", std::chrono::seconds(30), os::kOwnProgram)
                        : std::nullopt;
  const AttemptResult after = run_hook(setup, hook, {.obeys_termination = false},
                                       {{"ONWARD_STATUS", std::string(name_of(status))},
                                        {"ONWARD_BEST_CHECKPOINT", best == "" ? std::nullopt : best}});
  if (!after.succeeded()) result.add_note("after: " + *after.evidence);
}

AttemptResult AttemptRunner::run_before_and_command(const Setup& setup, bool is_warmup) {
  const Command& before = setup.task.builder->before();
  if (before.empty()) return run_command(setup, is_warmup).result;
  const std::string log = setup.files.hooks_file();
  if (const AttemptResult hook = run_hook(setup, before, {}); !hook.succeeded()) {
    AttemptResult result = explain_failed_before(hook, log);
    check_disk(result);
    return result;
  }
  const uint64_t log_bytes = os::disk().size(log).value_or(0);
  AttemptResult result = run_command(setup, is_warmup).result;
  const bool has_server = !os::descendants_of(os::own_pid(), resident_pids()).empty();
  blame_server({log, log_bytes, has_server}, result);
  return result;
}

// Another process may have filled a GPU before the attempt began, or while it ran.
void AttemptRunner::check_other_gpu_users(const Task& task, const AttemptResult& at_start,
                                          AttemptResult& result) {
  if (classify(result) != Status::oom || result.cause == Cause::host_memory ||
      task.builder->launch_spec().accepts_oom_on_filled_gpu) {
    return;
  }
  for (const std::string& uuid : *at_start.filled_gpus) add_unique(result.filled_gpus.edit(), uuid);
  gpu_sampler_.look_for_other_users(task.order.allocation, "at the end", result);
}

EndedReport AttemptRunner::run_command(const Setup& setup, bool is_warmup) {
  const LaunchSpec& launch_spec = setup.launch_spec();
  const Allocation& allocation = setup.task.order.allocation;
  const uint32_t ranks = allocation.needs.ranks_per_node();
  const uint32_t first_rank = setup.node * ranks;
  const AttemptFiles own_files = setup.files.rank(first_rank);
  const bool is_first_node = setup.node == 0;
  AttemptResult result;

  Rendezvous master = setup.task.order.master;
  if (is_first_node && allocation.needs.ranks > 0) master.port = master_port_.free_port(true);
  std::optional<RemoteNodes> remote_nodes;
  if (is_first_node && allocation.needs.nodes() > 1) {
    master.address = followers_->own_address();
    remote_nodes.emplace(*followers_, setup.task, setup.files, setup.resume_from, master);
  }
  std::deque<os::Environment> environments;
  std::vector<os::Launch> launches;
  for (uint32_t i = 0; i < ranks; ++i) {
    environments.push_back(environment_for(setup, variables_of_rank(setup, first_rank + i, master)));
    launches.push_back({.environment = &environments.back(), .cpus = cpus_of(allocation, i)});
  }
  if (!fill_launches(setup, setup.task.builder->command(), launches, result)) {
    return {.result = std::move(result), .blame_score = kMaxBlameScore};
  }
  choose_reused_process(setup, launches.front());
  std::optional<MemoryLimit> own_memory;
  if (!reused_ && memory_limit_of(allocation) > 0) own_memory.emplace(memory_limit_of(allocation), marker_);
  MemoryLimit* memory = reused_ ? reused_->memory() : own_memory ? &*own_memory : nullptr;
  std::vector<OutputCapture> captures;  // each rank's stdout, and then its stderr
  if (reused_) captures = reused_->captures(own_files.stdout_file(), own_files.stderr_file());
  for (uint32_t i = 0; i < ranks; ++i) {
    if (!reused_) captures.emplace_back(setup.files.rank(first_rank + i).stdout_file());
    if (!reused_) captures.emplace_back(setup.files.rank(first_rank + i).stderr_file());
    launches[i].stdout_fd = captures[2 * size_t{i}].trial_fd();
    launches[i].stderr_fd = captures[2 * size_t{i} + 1].trial_fd();
    launches[i].cgroup_entrance = memory ? memory->cgroup_procs_fd() : -1;
  }
  executor_.prepare(launch_spec, launches, result);
  const Limits limits{launch_spec.timeout, launch_spec.grace, memory, reused_ ? &*reused_ : nullptr};
  const uint64_t oom_kills = own_cgroup_ ? oom_kills_in(*own_cgroup_) : 0;
  const bool can_run = !reused_ || reused_->is_ready() ||
                       start_reused_process(setup, launches.front(), limits, captures, result);

  gpu_sampler_.begin(allocation, own_files.gpu_telemetry_file(), launch_spec.telemetry_interval, result);
  if (can_run) tree_.exclude_all_present();
  if (reused_) tree_.include(reused_->pid());
  tree_.take_usage();
  tree_.take_stuck();
  result.add_note(gpu_caveat(allocation, launch_spec.env));
  ProcessMonitor monitor(launch_spec, own_files, captures, allocation.needs.world_size(), tree_.excluded());
  std::optional<TrainingTracker> tracker;
  if (is_first_node && !is_warmup && can_run) {
    tracker.emplace(setup.task, setup.files, setup.resume_from, link_.worker(),
                    TrainingTracker::Runtime{
                        os::now, [this] { link_.handle_input(); },
                        [excluded = tree_.excluded()] { return os::descendant_catches(SIGTERM, excluded); }});
  }
  const Observers observers{captures, &monitor, tracker ? &*tracker : nullptr,
                            remote_nodes ? &*remote_nodes : nullptr};
  if (!reused_) {
    run_processes(executor_, setup, setup.task.builder->command(), launches, limits, observers, result);
  } else if (can_run) {
    follow(std::array{reused_->send_trial(setup.context, setup.task.builder->trial_variables(setup.context))},
           setup, limits, observers, result);
    if (reused_->is_ready()) tree_.exclude_too(reused_->pid());
    report_teardown_errors();
  }
  if (!result.started_warm) result.import_time = monitor.import_time();
  const std::vector<RankExit> exits = tree_.exit().ranks;
  end_leftovers(setup.launch_spec().grace, captures);
  const std::string by_driver = gpu_sampler_.end(result);
  const std::string by_stuck = report_stuck(tree_.take_stuck(), allocation, result);
  if (!result.wall) return {.result = std::move(result), .blame_score = kMaxBlameScore};

  measure(captures, own_files, result);
  if (tracker) tracker->finish(result);
  // The first node cancels its followers for many reasons, and only it knows which applies.
  if (!is_first_node && result.killed == KillReason::cancel) result.killed = KillReason::none;
  const bool kernel_killed = !result.succeeded() && own_cgroup_ && oom_kills_in(*own_cgroup_) > oom_kills;
  const uint32_t blame_score = analyze_exit(
      {launch_spec, setup.files, captures, exits, memory ? memory->describe_breach() : "", kernel_killed,
       first_rank, allocation.needs.world_size(), by_stuck.empty() ? by_driver : by_stuck},
      result, [this] { link_.handle_input(); });
  if (memory && result.succeeded()) result.add_note(memory->describe_unseen_peak(result.max_rss_bytes));
  if (reused_ && result.succeeded() && (!can_run || reused_->has_unread_trial())) {
    result.declared = Status::failed;
    result.evidence =
        "it exited without taking a trial. With 'reuse', the script must loop over onward.trials()";
  }
  if (reused_ && !is_warmup) reuse_history_.add(setup.task.order, launch_spec, result);
  if (reused_ && (!reused_->is_ready() || !leaves_process_sound(result))) end_reused_process();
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
  const os::Usage usage = reused_ ? reused_->take_usage(tree_.take_usage()) : tree_.take_usage();
  result.user = usage.user;
  result.system = usage.system;
  result.max_rss_bytes = usage.max_rss_bytes;
  result.stdout_bytes = captures[0].bytes();
  result.stderr_bytes = captures[1].bytes();
  result.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  // After a long attempt, a sync costs little beside the work that it protects from a power cut.
  if (result.metrics_bytes > 0 && result.wall > std::chrono::seconds(1)) {
    os::disk().sync(files.metrics_file());
  }
}

// A full disk would fail every remaining trial, so the run stops and they stay pending.
void AttemptRunner::check_disk(const AttemptResult& result) const {
  if (result.cause == Cause::disk_full && os::describe_volume(layout_.root()).is_full()) {
    throw cannot_go_on("the disk of {} is full: {}", layout_.root(), *result.evidence);
  }
}

AttemptResult AttemptRunner::run_hook(const Setup& setup, const Command& hook, const Observers& observers,
                                      const std::vector<Variable>& variables) {
  if (hook.empty()) return {.exit_code = 0};
  const LaunchSpec& launch_spec = setup.launch_spec();
  // After a stop, `after` still runs, but cannot hold the stop up for long.
  const auto timeout = termination_reason() == KillReason::none
                           ? launch_spec.timeout
                           : std::max<Duration>(launch_spec.grace, std::chrono::seconds(1));
  const os::Fd log = os::open_to_append(setup.files.hooks_file());
  AttemptResult result;
  tree_.exclude_all_present();
  const os::Environment environment = environment_for(setup, variables);
  std::array launch{os::Launch{.environment = &environment, .stdout_fd = log.get(), .stderr_fd = log.get()}};
  if (!fill_launches(setup, hook, launch, result)) return result;
  SpawnExecutor executor;  // a hook is always a new program, however the command's processes are started
  run_processes(executor, setup, hook, launch, {timeout, launch_spec.grace}, observers, result);
  if (result.wall && !result.succeeded()) {
    result.evidence = explain_hook({.timeout = timeout}, result, setup.files.hooks_file());
  }
  return result;
}

bool AttemptRunner::fill_launches(const Setup& setup, const Command& command, std::span<os::Launch> launches,
                                  AttemptResult& result) {
  try {
    const Strings argv = command.argv(setup.task.builder->lookup(setup.context));
    for (os::Launch& launch : launches) {
      launch.argv = argv;
      launch.directory = setup.task.directory;
    }
    return true;
  } catch (const Error& error) {
    result.evidence = error.what();
    return false;
  }
}

void AttemptRunner::run_processes(Executor& executor, const Setup& setup, const Command& command,
                                  std::span<os::Launch> launches, const Limits& limits,
                                  const Observers& observers, AttemptResult& result) {
  const Template::Lookup lookup = setup.task.builder->lookup(setup.context);
  std::vector<os::Spawned> leaders;
  for (os::Launch& launch : launches) {
    if (leaders.emplace_back(executor.start(std::move(launch), [&] { return command.fallback_argv(lookup); }))
            .pid == 0) {
      break;
    }
  }
  follow(leaders, setup, limits, observers, result);
}

void AttemptRunner::follow(std::span<const os::Spawned> leaders, const Setup& setup, const Limits& limits,
                           const Observers& observers, AttemptResult& result) {
  if (leaders.back().pid == 0) {
    result.exit_code = leaders.back().shell_code;
    result.evidence = leaders.back().refusal;
    return;
  }
  result.started_warm = std::ranges::all_of(leaders, &os::Spawned::is_warm);
  tree_.follow(leaders, limits);
  Observers with_service = observers;
  if (service_ && observers.obeys_termination) with_service.service = &*service_;
  supervise(tree_, link_, with_service);
  result.wall = tree_.exit().wall;
  result.exit_code = tree_.exit().first().code;
  result.signal = tree_.exit().first().signal;
  result.killed = tree_.exit().killed;
  if (observers.obeys_termination) wait_for_own_signal(setup.task.order, result);
}

void AttemptRunner::end_leftovers(Duration grace, std::span<OutputCapture> captures) {
  if (tree_.is_empty()) return;
  tree_.end_leftovers(grace);
  supervise(tree_, link_, {.captures = captures, .obeys_termination = false});
}

// When a whole machine or job shuts down, the trial may get its signal a moment before the worker does. That
// is an interruption and not the trial's failure, so such a death is not reported at once.
void AttemptRunner::wait_for_own_signal(const RunOrder& order, AttemptResult& result) {
  // The wait is shorter if the trial has a retry left, because a wrong verdict then costs only that retry.
  const std::chrono::milliseconds wait_time(order.has_retry && result.fatal_signal() == SIGKILL ? 50 : 250);
  if (result.killed != KillReason::none) return;
  const int signal = result.fatal_signal();
  link_.handle_input();
  const bool may_be_shutdown = signal == SIGKILL || signal == SIGTERM || signal == SIGUSR1 ||
                               signal == SIGUSR2 || link_.expects_shutdown(os::now());
  const Instant until = os::now() + (may_be_shutdown ? Duration(wait_time) : Duration());
  for (; termination_reason() != KillReason::shutdown && os::now() < until; link_.handle_input()) {
    link_.wait_until(until);
  }
  if (termination_reason() == KillReason::shutdown) result.killed = KillReason::shutdown;
}

void AttemptRunner::abandon() {
  service_.reset();
  tree_.exclude({});
  tree_.end_leftovers(Duration());
  for (os::Poller poller(tree_.fds()); !tree_.advance({KillReason::stop, true});) {
    poller.wait_until(tree_.due());
  }
}

}  // namespace onward
