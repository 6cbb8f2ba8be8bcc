#include "backend/kubernetes/namespace_jobs.h"

#include <algorithm>
#include <utility>

namespace onward::kubernetes {
namespace {

constexpr Duration kSoonestListing = std::chrono::milliseconds(250);
constexpr Duration kLatestListing = std::chrono::seconds(10);
// An API server that wakes may answer a query before it gets to a creation that timed out.
constexpr Duration kMissingJobTimeout = std::chrono::seconds(3);
constexpr Duration kBetweenDeletions = std::chrono::seconds(2);
// A lost node never confirms that its pods have ended, so they would be listed for ever.
constexpr Duration kForceDeletionAfter = std::chrono::seconds(10);
constexpr int kMaxCauseQueries = 2;
constexpr Duration kCleanUpTimeout = std::chrono::seconds(30);

}  // namespace

void remove_leftovers(os::FileSystem& files, const std::string& folder) {
  try {
    files.walk(folder, [&](const std::string& path, const os::FileInfo&) { files.remove(path); });
  } catch (const Error&) {
    // NFS keeps a file that is still open somewhere. The next coordinator tries again.
  }
}

bool NamespaceJobs::has_reported(const Job& job) const {
  const WorkerAdded& worker = worker_of(job).added;
  // A read shows another host's writes, where the file's size may be an old one.
  return !worker.is_queued() ||
         !run_.files().read(run_.layout().reports(worker.worker), 0, 1).value_or("").empty();
}

void NamespaceJobs::list_soon(Instant now) {
  if (!listing_failure_.empty()) return;
  between_listings_ = kSoonestListing;
  next_listing_ = std::min(next_listing_, now + kSoonestListing);
}

void NamespaceJobs::poll(Instant now) {
  if (const Answer* answer = on_answer_ ? kubectl_->answer() : nullptr) {
    std::exchange(on_answer_, nullptr)(*answer, now);
  }
  for (auto& [name, job] : jobs_) {
    const WorkerState& worker = worker_of(job);
    has_started_any_ = has_started_any_ || (job.is_own && !worker.added.is_queued());
    if (!worker.leaving && !worker.gone) continue;
    if (!job.unwanted_since) list_soon(now);
    // The time for which its last trial runs on is no part of the clean-up.
    if (!job.unwanted_since || !worker.open.empty()) job.unwanted_since = now;
  }
  if (on_answer_) return;
  forget_finished();
  if (jobs_.empty()) return;
  // Nothing is created until a listing has worked, because a Job that cannot be seen could not be followed.
  const bool can_act = has_answered_ && listing_failure_.empty();
  if (can_act && (start_asking_for_cause() || start_deletion(now) || start_creation(now))) return;
  if (now >= next_listing_) {
    start_listing();
  } else if (can_act) {
    start_reading_events(now);
  }
}

void NamespaceJobs::forget_finished() {
  for (auto& [name, job] : jobs_) {
    if (!job.may_exist && (job.unwanted_since || job.ending)) job.is_gone = true;
  }
  std::erase_if(jobs_, [&](const auto& entry) {
    const Job& job = entry.second;
    if (!job.is_gone || !worker_of(job).gone) return false;
    remove_leftovers(run_.files(), run_.layout().pods_dir(worker_of(job).added.worker));
    return true;
  });
}

bool NamespaceJobs::start_deletion(Instant now) {
  Strings names;
  Strings stuck_pods;
  for (auto& [name, job] : jobs_) {
    if (job.is_gone || !job.unwanted_since || !worker_of(job).open.empty() || !job.listed) continue;
    // A deletion that fails is tried again only after a pause.
    if (job.listed->exists && (!job.deleted_at || now >= next_deletion_)) names.push_back(name);
    if (job.listed->exists || now < next_deletion_ ||
        now - job.deleted_at.value_or(*job.unwanted_since) < kForceDeletionAfter + limits_.teardown_time) {
      continue;
    }
    for (const ListedPod& pod : job.listed->pods) stuck_pods.push_back(pod.name);
  }
  if (names.empty() && stuck_pods.empty()) return false;
  for (const std::string& name : names) {
    Job& job = jobs_.at(name);
    if (!job.deleted_at && worker_of(job).added.is_queued() && !job.ending) {
      print_(fmt::format("Deleting Job {}, which has not started.", name));
    }
    job.deleted_at = job.deleted_at.value_or(now);
  }
  names.empty() ? kubectl_->force_delete_pods(stuck_pods) : kubectl_->delete_jobs(names);
  on_answer_ = [this](const Answer& answer, Instant at) {
    next_deletion_ = at + kBetweenDeletions;
    list_soon(at);
    is_refused_ = answer.code != 0 && !is_outage(answer);
    const std::string failure = is_refused_ ? describe_failure(answer) : "";
    if (std::exchange(deletion_failure_, failure).empty() && is_refused_) {
      print_("warning: Onward cannot delete its Jobs or pods: " + failure);
    }
  };
  return true;
}

void NamespaceJobs::start_listing() {
  std::set<std::string> folders;
  for (auto& [name, job] : jobs_) {
    folders.insert(worker_of(job).added.as_pilot().folder);
    job.had_reported = job.had_reported || (job.may_exist && has_reported(job));
  }
  kubectl_->list(folders);
  on_answer_ = [this](const Answer& answer, Instant at) { on_listing(answer, at); };
}

void NamespaceJobs::on_listing(const Answer& answer, Instant now) {
  between_listings_ = std::clamp(between_listings_ * 3 / 2, kSoonestListing, kLatestListing);
  next_listing_ = now + between_listings_;
  auto listing = answer.code == 0 ? parse_jobs(answer.out) : std::nullopt;
  if (!listing) return on_failed_listing(answer, now);
  if (!std::exchange(listing_failure_, "").empty()) list_soon(now);
  has_answered_ = true;
  failing_since_.reset();
  is_refused_ = !deletion_failure_.empty();
  for (auto& [name, job] : jobs_) {
    if (job.may_exist && !job.is_gone) follow(name, job, (*listing)[name], now);
  }
  // A wait is judged against the other Jobs, so all must have been updated.
  for (auto& [name, job] : jobs_) review_wait(name, job, now);
}

// A failure says nothing about the Jobs, and running pilots need no API server.
void NamespaceJobs::on_failed_listing(const Answer& answer, Instant now) {
  const std::string words = is_not_installed(answer)
                                ? describe_failure(answer) + ". Install it, or add --backend local."
                                : describe_failure(answer);
  is_refused_ = answer.code != 0 && !is_outage(answer);
  // Credentials that have worked may be renewed, and a cluster that has answered will be back.
  if (has_answered_ && !is_refused_) failing_since_.reset();
  const Instant since = *(failing_since_ = failing_since_.value_or(now));
  const bool has_running = std::ranges::any_of(jobs_, [&](const auto& entry) {
    return !worker_of(entry.second).added.is_queued() && !worker_of(entry.second).gone &&
           !entry.second.unwanted_since;
  });
  const bool gives_up =
      !has_running && ((is_refused_ && !has_answered_) || now - since >= limits_.start_timeout);
  if (std::exchange(listing_failure_, words).empty() && !gives_up) {
    print_("warning: Kubernetes does not answer. Running trials carry on, and Onward keeps asking: " + words);
  }
  if (!gives_up) return;
  for (auto& [name, job] : jobs_) {
    if (!worker_of(job).added.is_queued() || job.ending) continue;
    job.ending = {job.is_own ? JobEndReason::refused : JobEndReason::withdrawn, "",
                  "Onward cannot use Kubernetes: " + words};
  }
}

void NamespaceJobs::follow(const std::string& name, Job& job, const JobWithPods& listed, Instant now) {
  const bool is_listed = listed.exists || !listed.pods.empty();
  job.listed = listed;
  job.was_created = job.was_created || is_listed || job.had_reported;
  if (!job.was_created) {
    // One that this coordinator still wants is created again, which its name makes safe.
    if (job.is_own && is_starting(job)) return;
    job.missing_since = job.missing_since.value_or(now);
    // A late creation may have arrived since the listing began.
    job.is_gone = now - *job.missing_since >= kMissingJobTimeout && !has_reported(job);
    return;
  }
  job.is_gone = !is_listed;
  if (job.ending) return;
  if (!job.had_reported) {
    // A pilot that has reported since the listing began is judged by the next one.
    const std::optional<WorkerEnding> failure = explain_failed_start(name, listed);
    if (failure && has_reported(job)) {
      job.is_gone = false;
      list_soon(now);
    } else if (failure) {
      give_up_start(job, *failure);
    }
    return;
  }
  const std::optional<WorkerEnding> cause = explain_ending(name, listed, nodes_of(job));
  // A pilot that leaves in the middle of an attempt may have had a signal that only an event explains yet.
  job.asks_for_cause = !cause && !job.last_order && worker_of(job).leaving && !worker_of(job).open.empty() &&
                       job.cause_queries < kMaxCauseQueries;
  if (!cause) return;
  // A pod that is gone can no longer say why, so an earlier account is better.
  const bool knows_less = job.last_order && listed.pods.size() < nodes_of(job) && cause->node.empty();
  const WorkerEnding best = knows_less ? job.last_order->cause : *cause;
  if (has_live_pod(listed, 0)) {
    pass_ending_on(job, listed, best);
  } else {
    job.ending = best;
  }
}

bool NamespaceJobs::start_asking_for_cause() {
  const auto asking =
      std::ranges::find_if(jobs_, [](const auto& entry) { return entry.second.asks_for_cause; });
  if (asking == jobs_.end()) return false;
  asking->second.asks_for_cause = false;
  ++asking->second.cause_queries;
  JobWithPods listed = asking->second.listed.value_or(JobWithPods());
  if (listed.pods.empty()) return false;
  kubectl_->list_events(listed.pods.front().name);
  on_answer_ = [this, name = asking->first, listed](const Answer& answer, Instant /*at*/) mutable {
    Job& job = jobs_.at(name);
    listed.pods.front().disruption = parse_last_event("", answer.out).disruption;
    if (const auto cause = explain_ending(name, listed, nodes_of(job))) pass_ending_on(job, listed, *cause);
  };
  return true;
}

void NamespaceJobs::pass_ending_on(Job& job, const JobWithPods& listed, const WorkerEnding& cause) {
  const WorkerState& worker = worker_of(job);
  if (worker.gone || (worker.leaving && worker.open.empty())) return;
  LeaveOrder order{.preempted = true, .cause = cause};
  for (uint32_t index = 1; index < nodes_of(job); ++index) {
    order.has_lost_node |= !has_live_pod(listed, index);
  }
  // A drain may allow less time than the manifest asks for, and so may a node that is short of something.
  order.hurry = std::ranges::any_of(listed.pods, [&](const ListedPod& pod) {
    return pod.deletion_grace_s ? std::chrono::seconds(*pod.deletion_grace_s) < limits_.grace_period
                                : is_one_of(pod.disruption.name, "TerminationByKubelet Evicted Terminated");
  });
  const auto facts = [](const LeaveOrder& of) {
    return std::tie(of.hurry, of.has_lost_node, of.cause.explanation);
  };
  if (job.last_order && facts(*job.last_order) == facts(order)) return;
  if (!job.last_order) print_(fmt::format("Job {} is ending: {}.", name_of(job.worker), cause.explanation));
  append_to_log(run_.files(), run_.layout().orders(worker.added.worker), Order(order));
  job.last_order = order;
}

WorkerHealth NamespaceJobs::probe(const WorkerState& worker) const {
  const std::string name = worker.added.as_pilot().token;
  const Job& job = jobs_.at(name);
  if (job.ending || job.is_gone) return {Liveness::dead, job.ending.value_or(WorkerEnding())};
  // A pilot that is waiting or leaving has no heartbeat. One that is leaving counts against `max_pods` until
  // it has left, unless it cannot be seen or made to.
  const bool is_leaving = worker.leaving && worker.open.empty();
  if (is_leaving ? !is_refused_ : worker.added.is_queued()) return {Liveness::alive};
  // Kubernetes keeps new pods off a lost node by itself, so the node is not blamed.
  return {
      Liveness::unknown,
      {JobEndReason::ended_by_kubernetes, "",
       fmt::format("the pod of Job {} fell silent, as when its node {} is lost", name, worker.added.node)}};
}

bool NamespaceJobs::is_cleaning_up(Instant now) const {
  return std::ranges::any_of(jobs_, [&](const auto& entry) {
    const Job& job = entry.second;
    const bool is_hopeless = is_refused_ && (job.deleted_at || !listing_failure_.empty());
    return !job.is_gone && !is_hopeless &&
           now - job.unwanted_since.value_or(now) < kCleanUpTimeout + limits_.teardown_time;
  });
}

Strings NamespaceJobs::names_not_gone() const {
  Strings names;
  for (const auto& [name, job] : jobs_) {
    if (job.may_exist && !job.is_gone) names.push_back(name);
  }
  return names;
}

std::optional<std::string> NamespaceJobs::delete_all() {
  const Strings names = names_not_gone();
  if (names.empty()) return std::nullopt;
  // A creation that is under way must not arrive after the deletion.
  if (std::exchange(on_answer_, nullptr)) kubectl_->wait();
  kubectl_->delete_jobs(names);
  if (kubectl_->wait().code == 0) return std::nullopt;
  return fmt::format("delete these Kubernetes Jobs yourself: {}\n{}", join(names, " "),
                     describe_failure(kubectl_->wait()));
}

std::optional<std::string> NamespaceJobs::describe_left_behind() const {
  const Strings names = names_not_gone();
  if (names.empty()) return std::nullopt;
  const std::string& why = listing_failure_.empty() ? deletion_failure_ : listing_failure_;
  return fmt::format(
      "these Kubernetes Jobs may be left: {}. They will start no trial, and 'onward stop' deletes them.{}",
      join(names, ", "), why.empty() ? "" : "\n" + why);
}

}  // namespace onward::kubernetes
