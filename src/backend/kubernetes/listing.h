#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// Reads what `kubectl get` prints.
namespace onward::kubernetes {

// A reason such as "ErrImagePull", with the sentence that goes with it. Both are empty if there is none.
struct Reason {
  std::string name;
  std::string message;

  bool empty() const { return name.empty(); }
  // Returns both on one line.
  std::string words() const;
};

// One pod, as far as its worker's container goes.
struct ListedPod {
  std::string name;
  uint32_t index = 0;
  std::string node;  // It is empty until the pod is scheduled.
  Reason unscheduled;
  bool has_container_status = false;  // Its node has taken it up.
  Reason waiting;                     // Why a container, perhaps not the worker's, has not started.
  bool is_initializing = false;       // An init container is running.
  bool is_running = false;
  std::optional<int64_t> deletion_grace_s;  // It is set once the pod is being deleted.
  Reason disruption;                        // Why the cluster is ending it, or has ended it.
  bool has_ended = false;
  std::optional<int64_t> exit_code;
  Reason termination;                 // Its message is the end of the log.
  std::string failed_init_container;  // It is set if the two above are that container's.

  bool is_ending() const { return has_ended || deletion_grace_s || !disruption.empty(); }
};

// One Job with its pods, which can outlast it.
struct JobWithPods {
  bool exists = false;
  bool is_suspended = false;
  bool has_finished_pod = false;  // Such a pod need not be listed any more, and is not replaced.
  std::vector<ListedPod> pods;    // In the order of their indexes.
};

// The last thing that happened to an object, but for warnings that hold nothing up.
struct LastEvent {
  std::string object;
  Reason reason;
  bool is_warning = false;
  Reason disruption;  // Why its node is ending the pod, which the pod's status says only afterwards.
};

// Returns the Jobs by their names, or nothing if the text is no list of objects.
std::optional<std::map<std::string, JobWithPods>> parse_jobs(std::string_view text);
LastEvent parse_last_event(const std::string& object, std::string_view text);

}  // namespace onward::kubernetes
