#include "backend/kubernetes/listing.h"

#include <algorithm>

#include "backend/kubernetes/json_path.h"
#include "backend/kubernetes/settings.h"

namespace onward::kubernetes {
namespace {

// A pod starts in spite of other warnings, such as those of a missing pull secret or of its DNS.
constexpr std::string_view kBlockingWarnings =
    "FailedCreate FailedMount FailedAttachVolume FailedMapVolume FailedCreatePodSandBox "
    "FailedCreatePodContainer "
    "NetworkNotReady Failed BackOff";

Reason reason_in(const JsonPath& place) { return {place["reason"].text(), place["message"].text()}; }

Reason condition_of(const JsonPath& status, std::string_view type, std::string_view truth) {
  const JsonPath condition = status["conditions"].item_with("type", type);
  return condition["status"].text() == truth ? reason_in(condition) : Reason();
}

ListedPod read_pod_status(const JsonPath& item) {
  const JsonPath metadata = item["metadata"];
  const JsonPath status = item["status"];
  ListedPod pod{.name = metadata["name"].text(),
                .index = static_cast<uint32_t>(
                    metadata["annotations"]["batch.kubernetes.io/job-completion-index"].integer()),
                .node = item["spec"]["nodeName"].text(),
                .unscheduled = condition_of(status, "PodScheduled", "False"),
                .has_container_status = status["containerStatuses"].exists(),
                .disruption = condition_of(status, "DisruptionTarget", "True")};
  if (metadata["deletionTimestamp"].exists()) {
    pod.deletion_grace_s = metadata["deletionGracePeriodSeconds"].integer();
  }
  // A node that rejects or evicts a pod says why here.
  if (status["reason"].exists()) pod.disruption = reason_in(status);

  const JsonPath own = status["containerStatuses"].item_with("name", kContainerName)["state"];
  JsonPath terminated = own["terminated"];
  pod.is_running = own["running"].exists();
  pod.waiting = reason_in(own["waiting"]);
  pod.has_ended = terminated.exists() || is_one_of(status["phase"].text(), "Failed Succeeded");
  for (const JsonPath& container : status["initContainerStatuses"].items()) {
    const JsonPath state = container["state"];
    if (pod.waiting.message.empty() && state["waiting"]["message"].exists()) {
      pod.waiting = reason_in(state["waiting"]);
    }
    pod.is_initializing = pod.is_initializing || state["running"].exists();
    if (terminated.exists() || state["terminated"]["exitCode"].integer() == 0) continue;
    terminated = state["terminated"];
    pod.failed_init_container = container["name"].text();
  }
  if (pod.has_ended && terminated.exists()) {
    pod.exit_code = terminated["exitCode"].integer();
    pod.termination = reason_in(terminated);
  }
  return pod;
}

}  // namespace

std::string Reason::words() const {
  const std::string sentence = join(words_of(message), " ");
  return sentence.empty() ? name : name + ": " + sentence;
}

std::optional<std::map<std::string, JobWithPods>> parse_jobs(std::string_view text) {
  json::Document document;
  const JsonPath items = JsonPath(document.parse(text))["items"];
  if (!items.exists()) return std::nullopt;
  std::map<std::string, JobWithPods> jobs;
  for (const JsonPath& item : items.items()) {
    if (item["kind"].text() == "Pod") {
      jobs[item["metadata"]["labels"]["batch.kubernetes.io/job-name"].text()].pods.push_back(
          read_pod_status(item));
      continue;
    }
    JobWithPods& job = jobs[item["metadata"]["name"].text()];
    job.exists = true;
    job.is_suspended = item["spec"]["suspend"].text() == "true";
    job.has_finished_pod = item["status"]["failed"].integer() + item["status"]["succeeded"].integer() > 0;
  }
  for (auto& [name, job] : jobs) std::ranges::stable_sort(job.pods, {}, &ListedPod::index);
  return jobs;
}

LastEvent parse_last_event(const std::string& object, std::string_view text) {
  json::Document document;
  std::vector<JsonPath> events = JsonPath(document.parse(text))["items"].items();
  // Time stamps have only whole seconds, but the version grows with each write, as when an event repeats.
  std::ranges::sort(events, {},
                    [](const JsonPath& event) { return event["metadata"]["resourceVersion"].integer(); });
  LastEvent last{object};
  for (const JsonPath& event : events) {
    const Reason reason = reason_in(event);
    const bool is_warning = event["type"].text() == "Warning";
    if (is_one_of(reason.name, "Evicted DeadlineExceeded Preempting")) last.disruption = reason;
    if (is_warning && !is_one_of(reason.name, kBlockingWarnings)) continue;
    last.reason = reason;
    last.is_warning = is_warning;
  }
  return last;
}

}  // namespace onward::kubernetes
