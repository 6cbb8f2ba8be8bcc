#include "worker/remote_nodes.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "base/pattern.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "os/spawn.h"
#include "store/worker_watch.h"
#include "worker/exit_analysis.h"

namespace onward {
namespace {

constexpr Ticket kOnlyTicket = 1;
constexpr Duration kTimeoutAfterGrace = std::chrono::seconds(30);

// These ask for GPUs by the task, the socket or the whole job, which does not suit one task on each of fewer
// nodes.
constexpr std::array kUnevenGpuVariables{"SLURM_GPUS", "SLURM_GPUS_PER_TASK", "SLURM_GPUS_PER_SOCKET",
                                         "SLURM_NTASKS_PER_GPU"};

// srun would take what the job's tasks asked for as a request of its own, and that cancels --whole.
os::Environment srun_environment() {
  os::Environment environment = os::Environment::inherited();
  for (const char* name : kUnevenGpuVariables) environment.unset(name);
  for (const char* name :
       {"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_CPUS_PER_GPU",
        "SLURM_NTASKS_PER_TRES", "SLURM_GPU_BIND", "SLURM_TRES_BIND"}) {
    environment.unset(name);
  }
  return environment;
}

Strings srun_arguments(const ResourceRequest& needs, const RunLayout& layout, const AttemptFiles& files) {
  const SlurmAllocation job = SlurmAllocation::current().value_or(SlurmAllocation());
  // Scripts count their threads by this one, so the ranks get it back.
  const auto cpus = os::variable("SLURM_CPUS_PER_TASK");
  Strings argv{"srun", fmt::format("--nodes={}", needs.more_nodes),
               fmt::format("--ntasks={}", needs.more_nodes), "--ntasks-per-node=1", "--exclude=" + job.node,
               // The step gets all that the job has on those nodes, even while the last step is still being
               // cleaned up.
               "--whole", "--overlap", "--cpu-bind=none",
               "--export=ALL" + (cpus ? ",SLURM_CPUS_PER_TASK=" + *cpus : ""),
               // A follower reports how its ranks ended, so srun must not kill it when another task exits.
               "--kill-on-bad-exit=0", "--wait=0"};
  // A step that names no GPUs is given the job's own request.
  if (std::ranges::any_of(kUnevenGpuVariables,
                          [](const char* name) { return os::variable(name).has_value(); })) {
    const uint32_t gpus = needs.gpu_shares ? Shape::of(needs).gpus : job.gpus;
    argv.push_back(gpus > 0 ? fmt::format("--gres=gpu:{}", gpus) : "--gres=none");
  }
  argv.insert(argv.end(), {os::absolute_path(os::kOwnProgram), "follow", layout.root(), files.prefix()});
  return argv;
}

}  // namespace

RemoteNodes::RemoteNodes(const Task& task, const RunLayout& layout, AttemptFiles files,
                         const Checkpoint* resume_from, const Rendezvous& master)
    : files_(std::move(files)), grace_(task.builder->launch_spec().grace), began_(os::now()) {
  RunOrder share = task.order;
  share.ticket = kOnlyTicket;
  share.master = master;
  share.checkpoints.assign(resume_from, resume_from ? resume_from + 1 : resume_from);
  // The first node enforces these two limits for the whole trial.
  LaunchSpec launch_spec = task.builder->launch_spec();
  launch_spec.timeout = launch_spec.stall_timeout = std::nullopt;
  order(LaunchSpecOrder{share.launch_spec_id, task.directory, std::move(launch_spec)});
  order(share);
  for (uint32_t node = 1; node < share.allocation.needs.nodes(); ++node) {
    os::disk().overwrite(files_.reports_file(node), "");
    nodes_.push_back({{os::disk(), files_.reports_file(node)}});
  }
  const os::Environment environment = srun_environment();
  const os::Fd log = os::open_to_append(files_.srun_log());
  const os::Spawned srun = os::spawn({.argv = srun_arguments(share.allocation.needs, layout, files_),
                                      .environment = &environment,
                                      .stdout_fd = log.get(),
                                      .stderr_fd = log.get()});
  if (srun.pid == 0) os::write_all(log.get(), srun.refusal + "\n");
  srun_ = {srun.pid, os::identify(srun.pid).start_ticks};
}

void RemoteNodes::order(const Order& order) {
  std::string line;
  append_message(line, order);
  os::disk().open(files_.orders_file())->append(line);
}

// On SIGTERM, srun kills its step.
void RemoteNodes::end_step() const { os::send_signal(srun_, SIGTERM); }

void RemoteNodes::poll(Worker& worker, Instant now, bool must_end) {
  using std::chrono::milliseconds;
  if (now < next_poll_) return;
  next_poll_ = now + std::clamp<Duration>((now - began_) / 20, milliseconds(10), milliseconds(250));
  try {
    if (must_end && give_up_at_ == kNever) {
      order(CancelOrder{kOnlyTicket});
      give_up_at_ = now + grace_ + kTimeoutAfterGrace;
    }
    // srun is checked before the reports are read, because they are complete only if it had already ended.
    const bool is_over = !os::is_running(srun_) || now >= give_up_at_;
    for (Node& node : nodes_) {
      for (Report& report : node.ended ? std::vector<Report>() : node.reports.read_new()) {
        node.last_report_at = now;
        if (std::holds_alternative<LeavingReport>(report)) worker.interrupt({KillReason::shutdown});
        if (auto* ended = std::get_if<EndedReport>(&report)) node.ended = std::move(*ended);
      }
      if (!node.ended && (is_over || now - node.last_report_at.value_or(now) > kHeartbeatTimeout)) {
        // A follower that was ordered to end before it began has not failed.
        node.ended = give_up_at_ == kNever ? explain_lost_node() : EndedReport{.result = {.exit_code = 0}};
      }
    }
  } catch (const Error&) {
    // A disk error is no reason to end the trial, and the disk may be back by the next poll.
  }
  const auto has_failed = [](const Node& node) {
    if (!node.ended) return false;
    // Ranks that exit well at a shutdown have saved their part, and the others may still be saving theirs.
    const AttemptResult& result = node.ended->result;
    return classify(result) != Status::ok && (result.killed != KillReason::shutdown || result.exit_code != 0);
  };
  const auto runs = [](const Node& node) { return !node.ended; };
  status_ = std::ranges::any_of(nodes_, has_failed) ? Peers::failed
            : std::ranges::any_of(nodes_, runs)     ? Peers::running
                                                    : Peers::done;
}

EndedReport RemoteNodes::explain_lost_node() const {
  static const Pattern blamed_node(
      R"((?:Node failure on|failed on node|srun: error:) ([\w.-]+)(?:$|: task \d|: [A-Z]))");
  const std::string log = os::disk().read_all(files_.srun_log()).value_or("");
  const Diagnosis diagnosis = diagnose({{log}}, {}, true);
  std::string node;
  blamed_node.for_each_capture(log, [&](std::string_view name) { node = name; });
  return {.result = {.cause = diagnosis.cause == Cause::host_memory ? diagnosis.cause : Cause::scheduler,
                     .node = node,
                     .evidence = "another of its nodes was lost" +
                                 (diagnosis.line.empty() ? "" : ": " + diagnosis.line)},
          .blame_score = kMaxBlameScore + 1};
}

void RemoteNodes::finish(CoordinatorLink& link, uint32_t blame_score, AttemptResult& result) {
  while (!link.worker().termination().force &&
         std::ranges::any_of(nodes_, [](const Node& node) { return !node.ended; })) {
    link.wait_until(next_poll_);
    link.handle_input();
    poll(link.worker(), os::now(), true);
  }
  for (const Node& node : nodes_) {
    if (!node.ended) continue;
    const AttemptResult& theirs = node.ended->result;
    result.wall = std::max(result.wall, theirs.wall);
    result.user += theirs.user;
    result.system += theirs.system;
    result.max_rss_bytes = std::max(result.max_rss_bytes, theirs.max_rss_bytes);
    result.add_note(*theirs.note);
    if (node.ended->blame_score <= blame_score) continue;
    blame_score = node.ended->blame_score;
    const auto ending_of = [](auto& of) {
      return std::tie(of.exit_code, of.signal, of.killed, of.declared, of.cause, of.rank, of.node,
                      of.evidence, of.filled_gpus);
    };
    ending_of(result) = ending_of(theirs);
  }
  if (!std::ranges::all_of(nodes_, [](const Node& node) { return node.ended && node.ended->result.wall; })) {
    return;
  }
  os::disk().remove(files_.orders_file());
  for (uint32_t node = 1; node <= nodes_.size(); ++node) os::disk().remove(files_.reports_file(node));
}

}  // namespace onward
