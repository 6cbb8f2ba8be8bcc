#include "worker/remote_nodes.h"

#include <algorithm>

#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "store/worker_watch.h"
#include "worker/exit_analysis.h"

namespace onward {
namespace {

constexpr Ticket kOnlyTicket = 1;
constexpr Duration kTimeoutAfterGrace = std::chrono::seconds(30);

}  // namespace

RemoteNodes::RemoteNodes(FollowerLauncher& launcher, const Task& task, AttemptFiles files,
                         const Checkpoint* resume_from, const Rendezvous& master)
    : launcher_(launcher),
      files_(std::move(files)),
      grace_(task.builder->launch_spec().grace),
      began_(os::now()) {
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
  launcher_.start(share.allocation.needs, files_);
}

void RemoteNodes::order(const Order& order) { append_to_log(os::disk(), files_.orders_file(), order); }

void RemoteNodes::poll(Worker& worker, Instant now, bool must_end) {
  using std::chrono::milliseconds;
  if (now < next_poll_) return;
  next_poll_ = now + std::clamp<Duration>((now - began_) / 20, milliseconds(10), milliseconds(250));
  try {
    if (must_end && give_up_at_ == kNever) {
      order(CancelOrder{kOnlyTicket});
      give_up_at_ = now + grace_ + kTimeoutAfterGrace;
    }
    // This is checked before the reports are read, because only then are they known to be complete.
    const bool is_over = launcher_.has_ended() || now >= give_up_at_;
    for (Node& node : nodes_) {
      for (Report& report : node.ended ? std::vector<Report>() : node.reports.read_new()) {
        node.last_report_at = now;
        if (std::holds_alternative<LeavingReport>(report)) worker.interrupt({KillReason::shutdown});
        // A follower that was ordered to end before it began has not failed.
        if (std::holds_alternative<ReleasedReport>(report)) node.ended = {.result = {.exit_code = 0}};
        if (auto* ended = std::get_if<EndedReport>(&report)) node.ended = std::move(*ended);
      }
      if (!node.ended && (is_over || now - node.last_report_at.value_or(now) > kHeartbeatTimeout)) {
        // A rank of this node often fails because the other node was lost, and so before that is known.
        const bool is_lost = give_up_at_ == kNever || worker.has_lost_node();
        node.ended =
            is_lost ? EndedReport{.result = launcher_.explain_lost_node(), .blame_score = kMaxBlameScore + 1}
                    : EndedReport{.result = {.exit_code = 0}};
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
