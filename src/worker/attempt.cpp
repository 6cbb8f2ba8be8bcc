#include "worker/attempt.h"

#include <csignal>

#include "core/outcome.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/processes.h"
#include "os/volume.h"
#include "worker/hook_log.h"
#include "worker/inquest.h"
#include "worker/marker.h"
#include "worker/slurm_job.h"

namespace onward {
namespace {

// Each rank's own share, where there are enough to go round.
std::vector<uint32_t> cpus_of(const Grant& grant, uint32_t rank) {
  const size_t each = grant.cpus.size() / grant.needs.ranks_per_node();
  if (each * grant.needs.ranks_per_node() != grant.cpus.size()) return grant.cpus;
  const auto share = std::span(grant.cpus).subspan(rank * each, each);
  return {share.begin(), share.end()};
}

}  // namespace

struct AttemptRunner::Setting {
  const Task& task;
  const AttemptFiles& files;
  const Checkpoint* given;
  LaunchContext context;
  uint32_t node = 0;  // which of the trial's this is

  const Recipe& recipe() const { return task.invoker->recipe(); }

  void make_files() const {
    if (task.invoker->mentions("output_dir")) os::disk().make_folders(files.output_dir());
    if (task.invoker->mentions("checkpoint_dir")) os::disk().make_folders(files.checkpoint_dir());
    if (task.invoker->mentions("params_file")) {
      os::disk().overwrite(files.params_file(), to_json(context.params) + "\n");
    }
  }
};

AttemptRunner::AttemptRunner(RunLayout layout, std::string worker_name, Contact& contact)
    : layout_(std::move(layout)),
      worker_name_(std::move(worker_name)),
      marker_(marker_of(os::this_process())),
      contact_(contact),
      inherited_(os::Environment::inherited()),
      own_cgroup_(os::own_cgroup("memory")) {
  // Those of an outer run, when this one is itself a trial.
  for (const std::string& entry : Strings(inherited_.entries())) {
    const std::string name = entry.substr(0, entry.find('='));
    if (is_trial_variable(name)) inherited_.unset(name);
  }
  if (!inherited_.get("PYTHONUNBUFFERED")) inherited_.set("PYTHONUNBUFFERED", "1");
  inherited_.set(kMarkerVariable, marker_);
}

Facts AttemptRunner::run(const Task& task) {
  const RunOrder& order = task.order;
  if (const size_t shard = static_cast<uint64_t>(order.trial.id) >> 56; !shards_made_[shard]) {
    os::disk().make_folders(layout_.shard_dir(order.trial.id));
    shards_made_[shard] = true;
  }
  const AttemptFiles files = layout_.attempt(order.trial.id, order.attempt, worker_name_);
  std::string warmup_note;
  for (uint32_t number = 1; number <= order.warmup && warmup_note.empty(); ++number) {
    const Facts warmup = launch(task, files.warmup(number), true);
    if (!warmup.succeeded()) warmup_note = fmt::format("warm-up {} failed: {}", number, warmup.evidence);
  }
  if (order.warmup > 0) {
    contact_.worker().warmed();
    contact_.ring();
  }
  Facts facts = launch(task, files, false);
  if (facts.succeeded()) facts.add_note(warmup_note);
  // Every trial that is left would fail too, through no fault of its own.
  if (!facts.succeeded() && !os::disk().is_folder(task.directory)) {
    throw cannot_go_on("{}, where trials start, was moved or deleted.", task.directory);
  }
  return facts;
}

EndedReport AttemptRunner::run_share(const Task& task, const AttemptFiles& files, uint32_t node) {
  const std::vector<Checkpoint>& given = task.order.checkpoints;
  Setting setting = setting_for(task, files, given.empty() ? nullptr : &given.back());
  setting.node = node;
  Facts before_it;
  gpu_sampler_.look_for_other_users(task.order.grant, "at the start", before_it);
  EndedReport ended = run_command(setting, false);
  ended.facts.add_note(*before_it.note);
  check_other_gpu_users(setting, before_it, ended.facts);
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
           order.stint.stop_step > 0 ? order.stint.stop_step : order.stint.steps, order.stint.steps}};
}

std::vector<Variable> AttemptRunner::variables_of_rank(const Setting& setting, uint32_t rank,
                                                       const Rendezvous& master) const {
  const Needs& needs = setting.task.order.grant.needs;
  if (needs.ranks == 0) return {};
  std::vector<Variable> variables = rank_variables(rank, needs, master);
  if (rank > 0) variables.push_back({"ONWARD_METRICS", setting.files.rank(rank).metrics_file()});
  if (inherited_.get("SLURM_JOB_ID")) {
    std::ranges::copy(slurm_rank_variables(rank, needs), std::back_inserter(variables));
  }
  // As under torchrun, so that ranks do not each start a thread for every CPU.
  const bool is_given = setting.recipe().env.contains("OMP_NUM_THREADS") || inherited_.get("OMP_NUM_THREADS");
  if (needs.ranks > 1 && setting.task.order.grant.cpus.empty() && !is_given) {
    const uint32_t threads = std::max(1U, needs.cpu_shares / needs.ranks_per_node() / kWhole);
    variables.push_back({"OMP_NUM_THREADS", std::to_string(threads)});
  }
  return variables;
}

os::Environment AttemptRunner::environment_for(const Setting& setting,
                                               const std::vector<Variable>& of_rank) const {
  const Invoker& invoker = *setting.task.invoker;
  os::Environment environment = inherited_;
  environment.set("PWD", setting.task.directory);
  environment.apply(invoker.trial_variables(setting.context));
  environment.apply(gpu_variables(setting.task.order.grant));
  environment.apply(invoker.spec_variables(setting.context));
  environment.apply(of_rank);
  return environment;
}

Facts AttemptRunner::launch(const Task& task, const AttemptFiles& files, bool is_warmup) {
  const Timestamp started_at = os::time_of_day();
  if (urged() != KillReason::none) {
    Facts never_begun{.started_at = started_at, .killed = urged()};
    never_begun.evidence = explain_hook(task.invoker->recipe(), never_begun, "");
    return never_begun;
  }
  Facts before_it;
  const Setting setting = setting_for(
      task, files, is_warmup ? nullptr : contact_.worker().choose_checkpoint(task.order, before_it));
  setting.make_files();
  gpu_sampler_.look_for_other_users(task.order.grant, "at the start", before_it);
  Facts facts = run_before_and_command(setting, is_warmup);
  facts.started_at = started_at;
  facts.add_note(*before_it.note);
  if (!contact_.worker().urge().force) {
    const Facts after = run_hook(setting, task.invoker->after(), {.heeds_urge = false});
    if (!after.succeeded()) facts.add_note("after: " + after.evidence);
  }
  // What the hooks started has lasted until now.
  tree_.spare(gpu_sampler_.pid() == 0 ? std::set<int>() : std::set{gpu_sampler_.pid()});
  sweep(setting, {});
  if (facts.wall && !(task.invoker->before().empty() && task.invoker->after().empty())) {
    facts.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  }
  check_other_gpu_users(setting, before_it, facts);
  return facts;
}

Facts AttemptRunner::run_before_and_command(const Setting& setting, bool is_warmup) {
  const Command& before = setting.task.invoker->before();
  if (before.empty()) return run_command(setting, is_warmup).facts;
  const std::string log = setting.files.hooks_file();
  if (const Facts hook = run_hook(setting, before, {}); !hook.succeeded()) {
    Facts facts = explain_failed_before(hook, log);
    check_disk(facts);
    return facts;
  }
  const uint64_t log_bytes = os::disk().size(log).value_or(0);
  Facts facts = run_command(setting, is_warmup).facts;
  const bool has_server = !os::descendants_of(os::own_pid(), {gpu_sampler_.pid()}).empty();
  blame_server({log, log_bytes, has_server}, facts);
  return facts;
}

// Another process may have filled a GPU before the attempt began, or while it ran.
void AttemptRunner::check_other_gpu_users(const Setting& setting, const Facts& at_start, Facts& facts) {
  if (classify(facts) != Status::oom || facts.cause == Cause::host_memory ||
      setting.recipe().accepts_oom_on_filled_gpu) {
    return;
  }
  for (const std::string& uuid : *at_start.filled_gpus) add_unique(facts.filled_gpus.edit(), uuid);
  gpu_sampler_.look_for_other_users(setting.task.order.grant, "at the end", facts);
}

EndedReport AttemptRunner::run_command(const Setting& setting, bool is_warmup) {
  const Recipe& recipe = setting.recipe();
  const Grant& grant = setting.task.order.grant;
  const uint32_t ranks = grant.needs.ranks_per_node();
  const uint32_t first_rank = setting.node * ranks;
  const AttemptFiles own_files = setting.files.rank(first_rank);
  const bool leads = setting.node == 0;
  Facts facts;
  std::vector<Capture> captures;  // each rank's stdout, and then its stderr
  for (uint32_t rank = first_rank; rank < first_rank + ranks; ++rank) {
    captures.emplace_back(setting.files.rank(rank).stdout_file());
    captures.emplace_back(setting.files.rank(rank).stderr_file());
  }
  std::optional<MemoryLimit> memory;
  if (grant.needs.memory_bytes > 0) memory.emplace(grant.needs.memory_bytes, marker_);
  const uint64_t oom_kills = own_cgroup_ ? os::oom_kills_in(*own_cgroup_) : 0;
  gpu_sampler_.begin(grant, own_files.gpu_telemetry_file(), recipe.telemetry_interval, facts);

  Rendezvous master = setting.task.order.master;
  if (leads && grant.needs.ranks > 0) master.port = master_port_.free_port(true);
  std::optional<Followers> followers;
  if (leads && grant.needs.nodes() > 1) {
    master.address = os::host_name();
    followers.emplace(setting.task, layout_, setting.files, setting.given, master);
  }
  std::deque<os::Environment> environments;
  std::vector<os::Launch> launches;
  for (uint32_t i = 0; i < ranks; ++i) {
    environments.push_back(environment_for(setting, variables_of_rank(setting, first_rank + i, master)));
    launches.push_back({.environment = &environments.back(),
                        .stdout_fd = captures[2 * size_t{i}].trial_fd(),
                        .stderr_fd = captures[2 * size_t{i} + 1].trial_fd(),
                        .cpus = cpus_of(grant, i),
                        .cgroup_entrance = memory ? memory->cgroup_entrance() : -1});
  }

  tree_.spare_all_present();
  tree_.take_usage();
  Monitor monitor(recipe, own_files, captures, grant.needs.world_size(), tree_.spared());
  std::optional<Tracker> tracker;
  if (leads && !is_warmup) {
    tracker.emplace(
        setting.task, setting.files, setting.given, contact_.worker(),
        Tracker::Surroundings{os::now, [this] { contact_.attend(); },
                              [spared = tree_.spared()] { return os::descendant_catches(SIGTERM, spared); }});
  }
  run_step(setting, setting.task.invoker->command(), launches,
           {recipe.timeout, recipe.grace, memory ? &*memory : nullptr},
           {captures, &monitor, tracker ? &*tracker : nullptr, followers ? &*followers : nullptr}, facts);
  const std::vector<RankExit> exits = tree_.exit().ranks;
  sweep(setting, captures);
  gpu_sampler_.end(facts);
  if (!facts.wall) return {.facts = std::move(facts), .suspicion = kMostSuspicion};

  measure(captures, own_files, facts);
  if (tracker) tracker->finish(facts);
  // Then it is for the first node to say why.
  if (!leads && facts.killed == KillReason::cancel) facts.killed = KillReason::none;
  const bool kernel_killed = !facts.succeeded() && own_cgroup_ && os::oom_kills_in(*own_cgroup_) > oom_kills;
  const uint32_t suspicion =
      hold_inquest({recipe, setting.files, captures, exits, memory ? memory->describe_breach() : "",
                    kernel_killed, first_rank, grant.needs.world_size()},
                   facts, [this] { contact_.attend(); });
  if (memory && facts.succeeded()) facts.add_note(memory->describe_unseen_peak(facts.max_rss_bytes));
  if (followers) followers->finish(contact_, suspicion, facts);
  check_disk(facts);
  return {.facts = std::move(facts), .suspicion = suspicion};
}

void AttemptRunner::measure(std::span<Capture> captures, const AttemptFiles& files, Facts& facts) {
  for (Capture& capture : captures) {
    capture.copy();
    if (!capture.failure().empty()) throw cannot_go_on("{}", capture.failure());
  }
  const os::Usage usage = tree_.take_usage();
  facts.user = usage.user;
  facts.system = usage.system;
  facts.max_rss_bytes = usage.max_rss_bytes;
  facts.stdout_bytes = captures[0].bytes();
  facts.stderr_bytes = captures[1].bytes();
  facts.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  // Where a sync costs nothing beside the work that it saves from a power cut.
  if (facts.metrics_bytes > 0 && facts.wall > std::chrono::seconds(1)) os::disk().sync(files.metrics_file());
}

// A full disk would fail every trial that is left, through no fault of theirs.
void AttemptRunner::check_disk(const Facts& facts) const {
  if (facts.cause == Cause::disk_full && os::describe_volume(layout_.root()).is_full()) {
    throw cannot_go_on("the disk of {} is full: {}", layout_.root(), facts.evidence);
  }
}

Facts AttemptRunner::run_hook(const Setting& setting, const Command& hook, const Watch& watch) {
  if (hook.empty()) return {.exit_code = 0};
  const Recipe& recipe = setting.recipe();
  // After a stop, `after` still runs, but cannot hold the stop up for long.
  const auto timeout = urged() == KillReason::none
                           ? recipe.timeout
                           : std::max<Duration>(recipe.grace, std::chrono::seconds(1));
  const os::Fd log = os::open_to_append(setting.files.hooks_file());
  Facts facts;
  tree_.spare_all_present();
  const os::Environment environment = environment_for(setting, {});
  std::array launch{os::Launch{.environment = &environment, .stdout_fd = log.get(), .stderr_fd = log.get()}};
  run_step(setting, hook, launch, {timeout, recipe.grace}, watch, facts);
  if (facts.wall && !facts.succeeded()) {
    facts.evidence = explain_hook({.timeout = timeout}, facts, setting.files.hooks_file());
  }
  return facts;
}

// It leaves `wall` absent if the process could not be started.
void AttemptRunner::run_step(const Setting& setting, const Command& command, std::span<os::Launch> launches,
                             const Limits& limits, const Watch& watch, Facts& facts) {
  const Template::Lookup lookup = setting.task.invoker->lookup(setting.context);
  Strings argv;
  try {
    argv = command.argv(lookup);
  } catch (const Error& error) {
    facts.evidence = error.what();
    return;
  }
  std::vector<os::Spawned> leaders;
  for (os::Launch& launch : launches) {
    launch.argv = argv;
    launch.directory = setting.task.directory;
    const os::Spawned& spawned =
        leaders.emplace_back(os::spawn_or(std::move(launch), [&] { return command.fallback_argv(lookup); }));
    if (spawned.pid != 0) continue;
    facts.exit_code = spawned.shell_code;
    facts.evidence = spawned.refusal;
    return;
  }
  tree_.follow(leaders, limits);
  supervise(tree_, contact_, watch);
  facts.wall = tree_.exit().wall;
  facts.exit_code = tree_.exit().first().code;
  facts.signal = tree_.exit().first().signal;
  facts.killed = tree_.exit().killed;
  wait_for_own_signal(setting.task.order, facts);
}

void AttemptRunner::sweep(const Setting& setting, std::span<Capture> captures) {
  if (tree_.is_empty()) return;
  tree_.sweep(setting.recipe().grace);
  supervise(tree_, contact_, {.captures = captures, .heeds_urge = false});
}

// When a whole machine or job is shut down, the trial may be signalled a moment before we are. That is an
// interruption, not the trial's failure, so such a death is not reported at once.
void AttemptRunner::wait_for_own_signal(const RunOrder& order, Facts& facts) {
  // Shorter where a retry is waiting, and a mistake would cost only that.
  const std::chrono::milliseconds moment(order.has_retry && facts.fatal_signal() == SIGKILL ? 50 : 250);
  if (facts.killed != KillReason::none) return;
  const int signal = facts.fatal_signal();
  contact_.attend();
  const bool is_likely = signal == SIGKILL || signal == SIGTERM || signal == SIGUSR1 || signal == SIGUSR2 ||
                         contact_.was_forewarned(os::now());
  const Instant until = os::now() + (is_likely ? Duration(moment) : Duration());
  for (; urged() != KillReason::shutdown && os::now() < until; contact_.attend()) contact_.wait_until(until);
  if (urged() == KillReason::shutdown) facts.killed = KillReason::shutdown;
}

void AttemptRunner::abandon() {
  tree_.spare({});
  tree_.sweep(Duration());
  for (os::Poller poller(std::array{tree_.fd()}); !tree_.advance({KillReason::stop, true});) {
    poller.wait_until(tree_.due());
  }
}

}  // namespace onward
