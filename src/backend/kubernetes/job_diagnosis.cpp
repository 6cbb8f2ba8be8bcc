#include "backend/kubernetes/job_diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/pattern.h"
#include "base/text.h"

namespace onward::kubernetes {
namespace {

constexpr int64_t kKilledExitCode = 137;

Wait explain_pod_wait(const ListedPod& pod, const LastEvent& event, bool excludes_nodes) {
  using enum Wait::Stage;
  using enum Wait::Kind;
  if (pod.node.empty()) {
    // A pod waits its turn for CPUs, memory and GPUs, and for a node that an autoscaler may add.
    const std::string message = lower(pod.unscheduled.message);
    const bool is_error =
        contains(message, "persistentvolumeclaim") ||
        (excludes_nodes && contains(message, "node affinity") && !contains(message, "insufficient"));
    return {scheduling, is_error ? error : normal, pod.unscheduled.words()};
  }
  if (!pod.has_container_status) {
    return {container_start, silence, fmt::format("node {} does not start its pod", pod.node)};
  }
  const bool has_event = event.object == pod.name;
  // The status keeps an old error for as long as the next pull lasts.
  if (has_event && event.reason.name == "Pulling") {
    return {container_start, normal, event.reason.words(), pod.node, pod.name};
  }
  if (!is_one_of(pod.waiting.name, "ContainerCreating PodInitializing") && !pod.waiting.empty()) {
    return {container_start, error, pod.waiting.words(), pod.node, pod.name};
  }
  const bool is_error = has_event && event.is_warning && !pod.is_initializing;
  return {container_start, is_error ? error : normal, is_error ? event.reason.words() : "", pod.node,
          pod.name};
}

// A runtime says OOMKilled for any ending, once it has seen any process of the container killed for memory.
bool was_killed_for_memory(const ListedPod& pod) {
  return pod.termination.name == "OOMKilled" && pod.exit_code == kKilledExitCode;
}

WorkerEnding explain_pod(const ListedPod& pod, bool is_suspended) {
  const auto ending = [&](JobEndReason reason, const std::string& what) {
    return WorkerEnding{reason, pod.node, fmt::format("pod {} {}", pod.name, what)};
  };
  constexpr JobEndReason kByCluster = JobEndReason::ended_by_kubernetes;
  if (was_killed_for_memory(pod)) return ending(JobEndReason::out_of_memory, "ran out of memory (OOMKilled)");
  if (!pod.disruption.empty()) {
    static const Pattern own_limit("^DeadlineExceeded|exceeds the (total )?limit|exceeded its local");
    if (own_limit.is_in(pod.disruption.words())) {
      return ending(JobEndReason::over_limit,
                    fmt::format("passed a limit of its own ({})", pod.disruption.words()));
    }
    const std::string& reason = pod.disruption.name;
    const char* what = contains(reason, "Preempt") ? "was preempted"
                       : contains(reason, "Evict") ? "was evicted"
                                                   : "was ended";
    return ending(kByCluster, fmt::format("{} ({})", what, pod.disruption.words()));
  }
  if (is_suspended) return ending(kByCluster, "was ended because its Job was suspended");
  if (pod.deletion_grace_s) return ending(kByCluster, "was deleted");
  if (pod.exit_code == 0) return ending(kByCluster, "has exited");
  const std::string log(trim(pod.termination.message));
  return ending(
      JobEndReason::none,
      fmt::format(
          "ended with exit code {}{}{}", pod.exit_code.value_or(-1),
          pod.failed_init_container.empty() ? "" : " of its init container " + pod.failed_init_container,
          log.empty() ? "" : ": " + std::string(split(log, '\n').back())));
}

WorkerEnding missing_pod(const std::string& name, const JobWithPods& job) {
  return {JobEndReason::ended_by_kubernetes, "",
          !job.exists        ? fmt::format("Job {} was deleted", name)
          : job.is_suspended ? fmt::format("Job {} was suspended", name)
                             : fmt::format("a pod of Job {} was deleted", name)};
}

// Returns a hint for the ways in which a container fails to run the binary at all.
std::string hint_for(const std::string& message) {
  if (contains(message, "GLIBC_") || contains(message, "exec format error") || message.starts_with("exec ")) {
    return "\nThe image must be able to run this build of Onward, which needs glibc and the same kind of "
           "CPU.";
  }
  return contains(message, "no such file") ? "\nDoes the volume show the run folder at the same path as here?"
                                           : "";
}

}  // namespace

Wait explain_wait(const std::string& name, const JobWithPods& job, uint32_t nodes, const LastEvent& event,
                  bool excludes_nodes) {
  using enum Wait::Stage;
  using enum Wait::Kind;
  if (job.is_suspended) return {job_creation, normal, "Suspended: it waits to be admitted, as by Kueue"};
  if (job.pods.size() < nodes) {
    const bool is_error = event.object == name && event.is_warning;
    return {pod_creation, is_error ? error : normal, is_error ? event.reason.words() : "", "", name};
  }
  std::optional<Wait> found;
  for (const ListedPod& pod : job.pods) {
    if (pod.is_running) continue;
    const Wait wait = explain_pod_wait(pod, event, excludes_nodes);
    if (!found || (found->kind == normal && wait.kind != normal)) found = wait;
  }
  return found.value_or(
      Wait{first_report, silence,
           "its pod runs, but has not reported. Does the volume pass each write on to other hosts?",
           nodes == 1 ? job.pods.front().node : ""});
}

std::optional<WorkerEnding> explain_ending(const std::string& name, const JobWithPods& job, uint32_t nodes) {
  // One pod's ending makes the others end well, so a bad one is the likelier cause.
  const auto weight = [](const ListedPod& pod) {
    if (was_killed_for_memory(pod)) return 4;
    if (!pod.disruption.empty() || pod.deletion_grace_s) return 3;
    return !pod.has_ended ? 0 : pod.exit_code == 0 ? 1 : 2;
  };
  const auto cause = std::ranges::max_element(job.pods, {}, weight);
  const int heaviest = cause == job.pods.end() ? 0 : weight(*cause);
  if (job.pods.size() < nodes && heaviest < 2) return missing_pod(name, job);
  return heaviest == 0 ? std::nullopt : std::optional(explain_pod(*cause, job.is_suspended));
}

std::optional<WorkerEnding> explain_failed_start(const std::string& name, const JobWithPods& job) {
  std::optional<WorkerEnding> ending;
  if (job.has_finished_pod || !job.exists) ending = missing_pod(name, job);
  for (const ListedPod& pod : job.pods) {
    if (!pod.is_ending()) continue;
    ending = explain_pod(pod, job.is_suspended);
    if (pod.has_ended && pod.exit_code != 0 && !pod.deletion_grace_s) {
      return WorkerEnding{JobEndReason::failed_to_start, pod.node,
                          ending->explanation + hint_for(pod.termination.message)};
    }
  }
  if (!ending) return std::nullopt;
  return WorkerEnding{JobEndReason::withdrawn, "", ending->explanation + " before it started"};
}

bool holds_some_nodes(const JobWithPods& job, uint32_t nodes) {
  const auto held = std::ranges::count_if(job.pods, [](const ListedPod& pod) { return !pod.node.empty(); });
  return held > 0 && held < nodes;
}

bool has_live_pod(const JobWithPods& job, uint32_t index) {
  return std::ranges::any_of(job.pods,
                             [&](const ListedPod& pod) { return pod.index == index && !pod.has_ended; });
}

}  // namespace onward::kubernetes
