#include "worker/attempt.h"

#include <csignal>

#include "os/clock.h"
#include "os/processes.h"
#include "worker/evidence.h"
#include "worker/marker.h"
#include "worker/supervise.h"

namespace onward {
namespace {

std::string telling_line_of(const std::string& path) {
  constexpr uint64_t kTail = 16 * kKiB;
  const uint64_t size = os::disk().size(path).value_or(0);
  return telling_line(os::disk().read(path, size - std::min(size, kTail), kTail).value_or(""));
}

std::string explain(const LeaderExit& exit, const Recipe& recipe, const std::string& last_words) {
  switch (exit.killed) {
    case KillReason::timeout:
      return "still running at the timeout of " + format_span(recipe.timeout.value_or(Duration()));
    case KillReason::stop:
      return "the run was stopped";
    case KillReason::cancel:
      return "cancelled while it ran";
    case KillReason::shutdown:
      return "its worker was told to shut down";
    case KillReason::none:
      break;
  }
  std::string how = os::describe_exit(exit.code, exit.signal);
  if (last_words.empty()) return how;
  return exit.signal ? fmt::format("{} after: {}", how, last_words) : last_words;
}

}  // namespace

struct AttemptRunner::Setting {
  const Task& task;
  const AttemptFiles& files;
  LaunchContext context;
  os::Environment environment;

  const Recipe& recipe() const { return task.invoker->recipe(); }
};

AttemptRunner::AttemptRunner(RunLayout layout, std::string worker_name, Contact& contact)
    : layout_(std::move(layout)),
      worker_name_(std::move(worker_name)),
      contact_(contact),
      inherited_(os::Environment::inherited()) {
  // Those of an outer run, when this one is itself a trial.
  for (const std::string& entry : Strings(inherited_.entries())) {
    const std::string name = entry.substr(0, entry.find('='));
    if (is_trial_variable(name)) inherited_.unset(name);
  }
  if (!inherited_.get("PYTHONUNBUFFERED")) inherited_.set("PYTHONUNBUFFERED", "1");
  inherited_.set(kMarkerVariable, marker_of(os::this_process()));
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
    const Facts warmup = launch(task, files.warmup(number));
    if (!warmup.evidence.empty()) warmup_note = fmt::format("warm-up {} failed: {}", number, warmup.evidence);
  }
  if (order.warmup > 0) {
    contact_.worker().warmed();
    contact_.ring();
  }
  Facts facts = launch(task, files);
  if (facts.note.empty() && facts.evidence.empty()) facts.note = warmup_note;
  return facts;
}

AttemptRunner::Setting AttemptRunner::prepare(const Task& task, const AttemptFiles& files) {
  const RunOrder& order = task.order;
  Setting setting{task,
                  files,
                  {order.trial.id, order.attempt, order.trial.repeat, unpack_params(order.trial.params),
                   port_.free_port(), files.metrics_file(), files.params_file(), files.output_dir(),
                   files.checkpoint_dir()},
                  inherited_};
  const Invoker& invoker = *task.invoker;
  if (invoker.mentions("output_dir")) os::disk().make_folders(files.output_dir());
  if (invoker.mentions("checkpoint_dir")) os::disk().make_folders(files.checkpoint_dir());
  if (invoker.mentions("params_file"))
    os::disk().overwrite(files.params_file(), to_json(setting.context.params) + "\n");

  setting.environment.set("PWD", task.directory);
  for (const auto& variables :
       {invoker.trial_variables(setting.context), invoker.spec_variables(setting.context)}) {
    for (const auto& [name, value] : variables)
      value ? setting.environment.set(name, *value) : setting.environment.unset(name);
  }
  return setting;
}

Facts AttemptRunner::launch(const Task& task, const AttemptFiles& files) {
  const Setting setting = prepare(task, files);
  const Invoker& invoker = *task.invoker;
  std::array captures{Capture(files.stdout_file()), Capture(files.stderr_file())};
  Facts facts{.started_at = os::time_of_day()};
  const auto explain_step = [&](const Step& step, const std::string& log) {
    return step.refusal.empty() ? explain(step.exit, setting.recipe(), telling_line_of(log)) : step.refusal;
  };

  const bool begins = urged() == KillReason::none;
  Step step = begins ? run_hook(setting, invoker.before(), captures, true) : Step{{.killed = urged()}};
  const bool runs_command = step.succeeded();
  if (!runs_command) facts.evidence = (begins ? "before: " : "") + explain_step(step, files.hooks_file());
  // What `before` leaves running lasts until `after` has run, and is no part of the measurements.
  const bool shares_tree = !invoker.after().empty() || (!invoker.before().empty() && os::has_children());
  os::Usage usage;
  if (runs_command) {
    tree_.take_usage();
    step = run_step(setting, invoker.command(), {captures[0].trial_fd(), captures[1].trial_fd()}, captures,
                    true);
    usage = tree_.take_usage();
  }
  if (begins && !contact_.worker().urge().force) {
    const Step after = run_hook(setting, invoker.after(), captures, false);
    if (!after.succeeded()) facts.note = "after: " + explain_step(after, files.hooks_file());
  }
  if (os::has_children()) {
    tree_.sweep(setting.recipe().grace);
    supervise(tree_, captures, contact_, false);
    if (!shares_tree) usage.add(tree_.take_usage());
  }

  for (Capture& capture : captures) {
    capture.copy();
    if (!capture.failure().empty()) throw cannot_go_on("{}", capture.failure());
  }
  if (runs_command && step.refusal.empty()) facts.wall = step.exit.wall;
  if (runs_command && !step.succeeded())
    facts.evidence = explain_step(step, captures[captures[1].bytes() > 0 ? 1 : 0].path());
  facts.user = usage.user;
  facts.system = usage.system;
  facts.max_rss_bytes = usage.max_rss_bytes;
  facts.exit_code = step.exit.code;
  facts.signal = step.exit.signal;
  facts.killed = step.exit.killed;
  facts.stdout_bytes = captures[0].bytes();
  facts.stderr_bytes = captures[1].bytes();
  facts.metrics_bytes = os::disk().size(files.metrics_file()).value_or(0);
  // Where a sync costs nothing beside the work that it saves from a power cut.
  if (facts.metrics_bytes > 0 && facts.wall > std::chrono::seconds(1)) os::disk().sync(files.metrics_file());
  return facts;
}

AttemptRunner::Step AttemptRunner::run_hook(const Setting& setting, const Command& hook,
                                            std::span<Capture> captures, bool heed_urge) {
  if (hook.empty()) return {{.code = 0}};
  const os::Fd log = os::open_to_append(setting.files.hooks_file());
  return run_step(setting, hook, {log.get(), log.get()}, captures, heed_urge);
}

AttemptRunner::Step AttemptRunner::run_step(const Setting& setting, const Command& command,
                                            std::array<int, 2> output, std::span<Capture> captures,
                                            bool heed_urge) {
  const Template::Lookup lookup = setting.task.invoker->lookup(setting.context);
  const Limits limits{setting.recipe().timeout, setting.recipe().grace};
  os::Launch launch{{}, &setting.environment, setting.task.directory, output[0], output[1]};
  try {
    launch.argv = command.argv(lookup);
  } catch (const Error& error) {
    return {{}, error.what()};
  }
  const os::Spawned spawned = os::spawn_or(std::move(launch), [&] { return command.fallback_argv(lookup); });
  if (spawned.pid == 0) return {{.code = spawned.shell_code}, spawned.refusal};
  tree_.follow(spawned, limits);
  supervise(tree_, captures, contact_, heed_urge);
  Step step{tree_.exit()};
  wait_for_own_signal(step);
  return step;
}

// When a whole machine or job is shut down, the trial may be signalled a moment before we are. That is an
// interruption, not the trial's failure, so such a death is not reported at once.
void AttemptRunner::wait_for_own_signal(Step& step) {
  constexpr Duration kMoment = std::chrono::milliseconds(250);
  if (step.exit.killed != KillReason::none) return;
  const int signal = step.exit.signal.value_or(step.exit.code.value_or(0) - 128);
  const Instant until = os::now() + (signal == SIGKILL || signal == SIGTERM ? kMoment : Duration());
  for (contact_.attend(); urged() != KillReason::shutdown && os::now() < until; contact_.attend())
    contact_.wait_until(until);
  if (urged() == KillReason::shutdown) step.exit.killed = KillReason::shutdown;
}

void AttemptRunner::abandon() {
  tree_.sweep(Duration());
  for (os::Poller poller(std::array{tree_.fd()}); !tree_.advance({KillReason::stop, true});)
    poller.wait_until(tree_.due());
}

}  // namespace onward
