// The part of NamespaceJobs that creates a Job, and follows it until its pilot reports or is given up.
#include <algorithm>

#include "backend/kubernetes/namespace_jobs.h"
#include "store/worker_watch.h"

namespace onward::kubernetes {
namespace {

// Every pod waits for a moment at each stage, which is worth neither a question nor a message.
constexpr Duration kBriefWait = std::chrono::seconds(2);
constexpr Duration kBetweenFailedCreations = std::chrono::seconds(2);

}  // namespace

bool NamespaceJobs::start_creation(Instant now) {
  // Kubernetes places a Job's pods one by one, so two Jobs could each hold some nodes and wait for the
  // other's.
  const bool is_gathering_nodes = std::ranges::any_of(jobs_, [&](const auto& entry) {
    const Job& job = entry.second;
    const bool is_new = job.wait.stage == Wait::Stage::pod_creation && job.wait.kind == Wait::Kind::normal;
    return nodes_of(job) > 1 && is_starting(job) && (is_new || has_only_some_nodes(job));
  });
  // The one that was tried longest ago goes first, so that one that keeps failing holds up no other.
  std::optional<std::string> chosen;
  for (const auto& [name, job] : jobs_) {
    if (!job.is_own || job.was_created || !is_starting(job) || (is_gathering_nodes && nodes_of(job) > 1)) {
      continue;
    }
    if (!chosen || job.creation_tried_at < jobs_.at(*chosen).creation_tried_at) chosen = name;
  }
  if (!chosen || now < next_creation_) return false;
  Job& job = jobs_.at(*chosen);
  const WorkerAdded& worker = worker_of(job).added;
  if (const auto problem = limits_.describe_excess(worker.as_pilot().shape)) {
    job.ending = {JobEndReason::refused, "", *problem};
    return false;
  }
  if (!job.may_exist) make_pods_dir(worker);
  const bool might_exist = std::exchange(job.may_exist, true);
  // An earlier try may have worked. If this process was frozen since, its successor may even have deleted the
  // Job, together with its orders.
  job.was_created =
      might_exist && (has_reported(job) || !run_.files().size(run_.layout().orders(worker.worker)));
  if (job.was_created) return false;
  job.creation_tried_at = now;
  kubectl_->create_job(worker, job.excluded_nodes);
  on_answer_ = [this, name = *chosen, might_exist](const Answer& answer, Instant at) {
    on_creation(name, answer, might_exist, at);
  };
  return true;
}

void NamespaceJobs::make_pods_dir(const WorkerAdded& worker) const {
  os::FileSystem& files = run_.files();
  const RunLayout& layout = run_.layout();
  files.make_folders(layout.pods_dir(worker.worker));
  // The files are made before any pod looks for them, because NFS remembers that a file was missing.
  for (uint32_t node = 1; node < worker.as_pilot().shape.nodes; ++node) {
    files.overwrite(layout.pod_orders(worker.worker), "");
    files.overwrite(layout.pod_reports(worker.worker, node), "");
  }
  // By this folder a later coordinator knows that there may be a Job to delete.
  files.sync(layout.kubernetes_dir());
  files.sync(layout.root());
}

void NamespaceJobs::on_creation(const std::string& name, const Answer& answer, bool might_exist,
                                Instant now) {
  Job& job = jobs_.at(name);
  const std::string shape = worker_of(job).added.as_pilot().shape.describe();
  const std::string words = describe_failure(answer);
  list_soon(now);
  // A call that timed out may have created the Job all the same.
  if (answer.code == 0 || contains(words, "AlreadyExists") || has_reported(job)) {
    job.was_created = true;
    note_wait(name, job, {Wait::Stage::pod_creation}, now);
    return print_(fmt::format("Created Job {}: {}.", name, shape));
  }
  // The pause also lets the coordinator hear of a rejection before the next Job is tried.
  next_creation_ = now + kBetweenFailedCreations;
  job.may_exist = might_exist || is_outage(answer);
  // An outage that lasts fails the listings too. If only this call fails, as with a broken webhook, it is an
  // error.
  if (is_outage(answer) || contains(words, "exceeded quota") || contains(words, "status unknown for quota")) {
    note_wait(name, job, {Wait::Stage::job_creation, Wait::Kind::error, words}, now);
  } else {
    job.ending = {JobEndReason::refused, "",
                  fmt::format("Kubernetes rejected a Job of {}:\n{}", shape, words)};
  }
}

void NamespaceJobs::start_reading_events(Instant now) {
  const auto due = std::ranges::find_if(jobs_, [&](const auto& entry) {
    const Job& job = entry.second;
    const Duration pause =
        std::clamp<Duration>((job.event_read_at - job.stage_began) / 2, kBriefWait, kHeartbeatTimeout);
    const bool is_last_look = now >= deadline_of(job) && job.event_read_at < deadline_of(job);
    return is_starting(job) && !job.wait.object.empty() &&
           (now >= std::max(job.event_read_at, job.stage_began) + pause || is_last_look);
  });
  if (due == jobs_.end()) return;
  due->second.event_read_at = now;
  kubectl_->list_events(due->second.wait.object);
  on_answer_ = [this, name = due->first, object = due->second.wait.object](const Answer& answer, Instant at) {
    Job& job = jobs_.at(name);
    if (answer.code == 0) {
      job.event = parse_last_event(object, answer.out);
    } else if (!is_outage(answer)) {
      job.event = {
          object, {"the cause is in its events, which Onward cannot list", describe_failure(answer)}, true};
    }
    review_wait(name, job, at);
  };
}

void NamespaceJobs::review_wait(const std::string& name, Job& job, Instant now) {
  if (!is_starting(job) || !job.was_created || !job.listed || !job.listed->exists) return;
  note_wait(name, job, explain_wait(name, *job.listed, nodes_of(job), job.event, !job.excluded_nodes.empty()),
            now);
}

bool NamespaceJobs::has_only_some_nodes(const Job& job) const {
  return is_starting(job) && job.listed && holds_some_nodes(*job.listed, nodes_of(job));
}

Instant NamespaceJobs::deadline_of(const Job& job) const {
  if (!job.trouble_began || job.wait.kind == Wait::Kind::normal) return kNever;
  return *job.trouble_began + std::max(limits_.start_timeout,
                                       job.wait.kind == Wait::Kind::silence ? kHeartbeatTimeout : Duration());
}

bool NamespaceJobs::others_have_pods(const Job& job) const {
  return std::ranges::any_of(jobs_, [&](const auto& entry) {
    const Job& other = entry.second;
    const bool has_failed = other.ending && other.ending->reason == JobEndReason::failed_to_start;
    return &other != &job && !other.is_gone && other.listed && !other.listed->pods.empty() &&
           (other.had_reported || (other.wait.kind != Wait::Kind::error && !has_failed));
  });
}

void NamespaceJobs::note_wait(const std::string& name, Job& job, Wait wait, Instant now) {
  if (wait.stage != job.wait.stage || job.stage_began == Instant()) {
    job.stage_began = now;
    job.trouble_began.reset();
    job.has_waited_for_others = false;
    list_soon(now);
  } else if (wait.kind == job.wait.kind && contains(wait.words, "BackOff")) {
    // The error that led to the back-off says more.
    wait.words = job.wait.words;
  }
  job.wait = std::move(wait);
  const bool is_error = job.wait.kind == Wait::Kind::error;
  if (job.wait.kind != Wait::Kind::normal) job.trouble_began = job.trouble_began.value_or(now);
  if (now - job.stage_began >= kBriefWait && !job.wait.words.empty() &&
      job.wait.kind != Wait::Kind::silence && job.announced_wait < job.wait.kind) {
    job.announced_wait = job.wait.kind;
    print_(fmt::format("{}Job {} is waiting: {}", is_error ? "warning: " : "", name, job.wait.words));
  }

  const bool blocks_older_job =
      has_only_some_nodes(job) && now - job.stage_began >= kBriefWait &&
      std::ranges::any_of(jobs_, [&](const auto& entry) {
        return entry.second.worker < job.worker && has_only_some_nodes(entry.second);
      });
  if (blocks_older_job) {
    job.ending = {JobEndReason::withdrawn, "",
                  fmt::format("Job {} held nodes that an older one was waiting for", name)};
  } else if (is_error && job.wait.stage < Wait::Stage::container_start && others_have_pods(job)) {
    // The run's other pods may be what fills a quota, and they go on taking trials meanwhile.
    job.has_waited_for_others = job.wait.stage == Wait::Stage::pod_creation;
    job.trouble_began = now;
  } else if (is_error && job.has_waited_for_others) {
    // Kubernetes would try again only after a back-off of up to a minute, but tries a new Job at once.
    job.ending = {JobEndReason::withdrawn, "", fmt::format("Job {} got no pod: {}", name, job.wait.words)};
  } else if (now >= deadline_of(job) && (job.wait.object.empty() || job.event_read_at >= deadline_of(job))) {
    give_up_start(
        job, {JobEndReason::failed_to_start, job.wait.node,
              fmt::format("Job {} has not started in {} (kubernetes.start_timeout): {}", name,
                          format_span(deadline_of(job) - job.trouble_began.value_or(now)), job.wait.words)});
  }
}

// Only a fault on a node is worth another try, and only if there is a sign that other nodes may do better.
void NamespaceJobs::give_up_start(Job& job, WorkerEnding ending) {
  const bool is_on_node = !ending.node.empty() || job.wait.stage >= Wait::Stage::container_start;
  // A node that rejects or evicts a pod, as when it shuts down, says nothing about the spec.
  const bool was_disrupted = job.listed && std::ranges::any_of(job.listed->pods, [](const ListedPod& pod) {
                               return !pod.disruption.empty();
                             });
  const bool may_do_better = is_on_node && (has_started_any_ || was_disrupted || others_have_pods(job));
  if (ending.reason == JobEndReason::failed_to_start && !may_do_better) {
    ending.reason = job.is_own ? JobEndReason::refused : JobEndReason::withdrawn;
  }
  job.ending = std::move(ending);
}

}  // namespace onward::kubernetes
