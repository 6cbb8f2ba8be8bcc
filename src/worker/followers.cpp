#include "worker/followers.h"

#include <algorithm>
#include <csignal>

#include "base/pattern.h"
#include "core/diagnosis.h"
#include "core/outcome.h"
#include "os/clock.h"
#include "os/spawn.h"
#include "store/worker_watch.h"
#include "worker/inquest.h"

namespace onward {
namespace {

constexpr Ticket kOnlyTicket = 1;
constexpr Duration kPatienceAfterGrace = std::chrono::seconds(30);

Strings srun_arguments(const Needs& needs, const RunLayout& layout, const AttemptFiles& files) {
  Strings argv{"srun", fmt::format("--nodes={}", needs.more_nodes),
               fmt::format("--ntasks={}", needs.more_nodes), "--ntasks-per-node=1",
               "--exclude=" + os::variable("SLURMD_NODENAME").value_or(""),
               // All that the job has on those nodes, at once, whatever the last step has left to tidy.
               "--whole", "--overlap", "--cpu-bind=none", "--export=ALL",
               // A follower reports its ranks' ends itself, so srun must neither hurry nor end it.
               "--kill-on-bad-exit=0", "--wait=0"};
  argv.insert(argv.end(), {os::absolute_path(os::kOwnProgram), "follow", layout.root(), files.prefix()});
  return argv;
}

}  // namespace

Followers::Followers(const Task& task, const RunLayout& layout, AttemptFiles files, const Checkpoint* given,
                     const Rendezvous& master)
    : files_(std::move(files)), grace_(task.invoker->recipe().grace), began_(os::now()) {
  RunOrder share = task.order;
  share.ticket = kOnlyTicket;
  share.master = master;
  share.checkpoints.assign(given, given ? given + 1 : given);
  // The first node keeps these for the whole trial.
  Recipe recipe = task.invoker->recipe();
  recipe.timeout = recipe.stall_timeout = std::nullopt;
  order(RecipeOrder{share.recipe_id, task.directory, std::move(recipe)});
  order(share);
  for (uint32_t node = 1; node < share.grant.needs.nodes(); ++node) {
    os::disk().overwrite(files_.reports_file(node), "");
    nodes_.push_back({{os::disk(), files_.reports_file(node)}});
  }
  const os::Environment environment = os::Environment::inherited();
  const os::Fd log = os::open_to_append(files_.srun_log());
  const os::Spawned srun = os::spawn({.argv = srun_arguments(share.grant.needs, layout, files_),
                                      .environment = &environment,
                                      .stdout_fd = log.get(),
                                      .stderr_fd = log.get()});
  if (srun.pid == 0) os::write_all(log.get(), srun.refusal + "\n");
  srun_ = {srun.pid, os::identify(srun.pid).start_ticks};
}

void Followers::order(const Order& order) {
  std::string line;
  append_message(line, order);
  os::disk().open(files_.orders_file())->append(line);
}

// srun answers this by killing its step.
void Followers::end_step() const { os::send_signal(srun_, SIGTERM); }

void Followers::look(Instant now, bool must_end) {
  using std::chrono::milliseconds;
  if (now < next_look_) return;
  next_look_ = now + std::clamp<Duration>((now - began_) / 20, milliseconds(10), milliseconds(250));
  try {
    if (must_end && give_up_at_ == kNever) {
      order(CancelOrder{kOnlyTicket});
      give_up_at_ = now + grace_ + kPatienceAfterGrace;
    }
    // Before their logs, which are whole if it is.
    const bool is_over = !os::is_running(srun_) || now >= give_up_at_;
    for (Node& node : nodes_) {
      for (Report& report : node.ended ? std::vector<Report>() : node.reports.read_new()) {
        node.last_heard = now;
        if (auto* ended = std::get_if<EndedReport>(&report)) node.ended = std::move(*ended);
      }
      if (!node.ended && (is_over || now - node.last_heard.value_or(now) > kSilenceOfTheDead)) {
        // One that was told to end before it began has done nothing wrong.
        node.ended = give_up_at_ == kNever ? explain_silence() : EndedReport{.facts = {.exit_code = 0}};
      }
    }
  } catch (const Error&) {
    // A disk that fails us is no reason to end the trial, and may be back by the next look.
  }
  const auto has_failed = [](const Node& node) {
    return node.ended && classify(node.ended->facts) != Status::ok;
  };
  const auto runs = [](const Node& node) { return !node.ended; };
  standing_ = std::ranges::any_of(nodes_, has_failed) ? Peers::failed
              : std::ranges::any_of(nodes_, runs)     ? Peers::running
                                                      : Peers::done;
}

EndedReport Followers::explain_silence() const {
  static const Pattern blamed_node(
      R"((?:Node failure on|failed on node|srun: error:) ([\w.-]+)(?:$|: task \d|: [A-Z]))");
  const std::string log = os::disk().read_all(files_.srun_log()).value_or("");
  const Diagnosis diagnosis = diagnose({{log}}, {}, true);
  std::string node;
  blamed_node.for_each_capture(log, [&](std::string_view name) { node = name; });
  return {.facts = {.cause = diagnosis.cause == Cause::host_memory ? diagnosis.cause : Cause::scheduler,
                    .node = node,
                    .evidence = "another of its nodes was lost" +
                                (diagnosis.line.empty() ? "" : ": " + diagnosis.line)},
          .suspicion = kMostSuspicion + 1};
}

void Followers::finish(Contact& contact, uint32_t suspicion, Facts& facts) {
  while (!contact.worker().urge().force &&
         std::ranges::any_of(nodes_, [](const Node& node) { return !node.ended; })) {
    contact.wait_until(next_look_);
    contact.attend();
    look(os::now(), true);
  }
  for (const Node& node : nodes_) {
    if (!node.ended) continue;
    const Facts& theirs = node.ended->facts;
    facts.wall = std::max(facts.wall, theirs.wall);
    facts.user += theirs.user;
    facts.system += theirs.system;
    facts.max_rss_bytes = std::max(facts.max_rss_bytes, theirs.max_rss_bytes);
    facts.add_note(*theirs.note);
    if (node.ended->suspicion <= suspicion) continue;
    suspicion = node.ended->suspicion;
    const auto ending_of = [](auto& of) {
      return std::tie(of.exit_code, of.signal, of.killed, of.declared, of.cause, of.rank, of.node,
                      of.evidence, of.filled_gpus);
    };
    ending_of(facts) = ending_of(theirs);
  }
  if (!std::ranges::all_of(nodes_, [](const Node& node) { return node.ended && node.ended->facts.wall; })) {
    return;
  }
  os::disk().remove(files_.orders_file());
  for (uint32_t node = 1; node <= nodes_.size(); ++node) os::disk().remove(files_.reports_file(node));
}

}  // namespace onward
