#include "worker/pod_pilot.h"

#include <algorithm>
#include <csignal>

#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "os/volume.h"
#include "store/worker_watch.h"
#include "worker/pod.h"
#include "worker/pod_launcher.h"
#include "worker/preload_executor.h"
#include "worker/worker_loop.h"

namespace onward {
namespace {

// Returns how much memory the files in /dev/shm take.
uint64_t shared_memory_bytes() {
  if (!os::disk().is_folder("/dev/shm")) return 0;
  const os::Volume volume = os::describe_volume("/dev/shm");
  return volume.total_bytes - volume.free_bytes;
}

// Lets a pod wait for the others of its Job, for as long as anyone may still want it.
class PodWait {
 public:
  PodWait(const RunLayout& layout, const PodArguments& arguments)
      : layout_(layout),
        name_(arguments.name),
        max_silence_(std::max(arguments.max_idle, kHeartbeatTimeout)),
        pilot_reports_(os::disk(), layout.reports(name_)) {}

  // Polls until `is_done` holds. Returns false if the pod should exit instead: it was signalled, its worker
  // has been given up, or neither the coordinator nor the pilot shows any life.
  bool until(const std::function<bool()>& is_done) {
    using std::chrono::milliseconds;
    const Instant began = os::now();
    // The silence is counted in polls, so that the time for which the disk hangs is no part of it.
    for (Duration silence{}; !signals_.take();) {
      if (is_done()) return true;
      const Duration pause =
          std::clamp<Duration>((os::now() - began) / 10, milliseconds(2), milliseconds(250));
      silence = sees_life() ? Duration() : silence + pause;
      if (silence > max_silence_ || !os::disk().size(layout_.orders(name_))) break;
      os::Poller(std::array{signals_.fd()}).wait_until(os::now() + pause);
    }
    return false;
  }

 private:
  bool sees_life() {
    const auto heartbeat = os::disk().read_all(layout_.heartbeat());
    return std::exchange(heartbeat_, heartbeat) != heartbeat || !pilot_reports_.read_new().empty();
  }

  // The first process of a container would never hear of a signal that it neither blocks nor handles.
  os::SignalQueue signals_{SIGTERM, SIGINT, SIGHUP};
  const RunLayout& layout_;
  std::string name_;
  Duration max_silence_;
  MessageReader<Report> pilot_reports_;
  std::optional<std::string> heartbeat_;
};

WorkerEnding ending_on_signal(const OwnPod& pod) {
  return {JobEndReason::ended_by_kubernetes, "", fmt::format("pod {} was sent a signal to end", pod.name)};
}

// A pod runs as the coordinator's user, whom its image may not know. Python's libraries need a name and a
// folder for their caches.
void give_user_a_home() {
  if (os::variable("HOME").value_or("/") != "/") return;
  os::set_variable("HOME", "/tmp");
  if (!os::variable("USER")) os::set_variable("USER", "onward");
}

// Only the coordinator can ask Kubernetes why the pod is ending, and it does so once the worker is leaving.
void explain_shutdown(CoordinatorLink& link, const OwnPod& pod, AttemptResult& result) {
  if (result.killed != KillReason::shutdown) return;
  Worker& worker = link.worker();
  worker.leave();
  for (const Instant until = os::now() + kWaitForCause; worker.job_ending().empty() && os::now() < until;) {
    link.wait_until(until);
    link.handle_input();
  }
  if (!worker.job_ending().empty()) {
    blame_job(worker.job_ending(), result);
  } else if (result.cause != Cause::scheduler) {
    blame_job(ending_on_signal(pod), result);
  }
}

// Files that a trial has left in /dev/shm would count against the next trial's memory.
bool has_left_memory(const Task& task, const AttemptResult& result, uint64_t shared_at_start) {
  const uint64_t limit = task.order.allocation.needs.memory_bytes;
  return limit > 0 && !result.keeps_service && !task.builder->launch_spec().reuse &&
         shared_memory_bytes() > shared_at_start + limit / 20;
}

int serve_as_first_pod(const RunLayout& layout, const PodArguments& arguments, const OwnPod& pod,
                       WorkerLocation location, PodWait& wait) {
  Worker worker(os::disk(), layout, arguments.name);
  PodLauncher followers(worker, arguments.name, arguments.nodes, pod.address);
  if (!wait.until([&] { return followers.arrived_nodes().size() + 1 >= arguments.nodes; })) return 0;
  Strings nodes = followers.arrived_nodes();
  nodes.push_back(pod.node);
  const size_t distinct_nodes = without_duplicates(nodes).size();

  CoordinatorLink link(worker, CoordinatorLink::Role::pilot);
  PreloadExecutor executor(layout, link);
  AttemptRunner runner(layout, arguments.name, link, executor, &followers);
  worker.arrive(std::move(location),
                {.start = os::now(), .max_idle = arguments.max_idle, .has_grace_period = true}, os::now());
  const uint64_t shared_at_start = shared_memory_bytes();
  const int code = run_attempts(link, runner, [&](Task& task) {
    AttemptResult result = runner.run(task);
    explain_shutdown(link, pod, result);
    if (distinct_nodes < arguments.nodes) {
      result.add_note(
          fmt::format("its {} pods ran on only {}", arguments.nodes, count_of(distinct_nodes, "node")));
    }
    // Once any process of a container was killed for memory, Kubernetes calls every later ending OOMKilled,
    // for which another trial would be blamed. A follower exits for the same reason.
    const bool may_have_lost_follower = arguments.nodes > 1 && result.cause == Cause::host_memory;
    if (runner.has_had_oom_kill() || may_have_lost_follower || result.cause == Cause::scheduler) {
      worker.leave();
    }
    if (has_left_memory(task, result, shared_at_start)) worker.leave();
    return EndedReport{.result = std::move(result)};
  });
  followers.dismiss();
  return code;
}

void serve_as_follower(const RunLayout& layout, const PodArguments& arguments, const OwnPod& pod,
                       WorkerLocation location, PodWait& wait) {
  append_to_log(os::disk(), layout.pod_reports(arguments.name, pod.index),
                Report(ArrivedReport{std::move(location)}));
  MessageReader<Order> reader(os::disk(), layout.pod_orders(arguments.name));
  // The first pod waits for the end of each attempt, so only its last order can still matter.
  for (std::vector<Order> orders; wait.until([&] { return !(orders = reader.read_new()).empty(); });) {
    const auto* follow = std::get_if<FollowOrder>(&orders.back());
    if (!follow || !follow_attempt(layout, AttemptFiles(follow->attempt),
                                   {pod.index, pod.node, ending_on_signal(pod)})) {
      return;
    }
  }
}

}  // namespace

int run_as_pod(const RunLayout& layout, const PodArguments& arguments) {
  os::refresh_path(layout.root());
  PodWait wait(layout, arguments);
  const OwnPod pod = OwnPod::current();
  if (!os::disk().size(layout.orders(arguments.name)) ||
      !claim(fmt::format("{}/node{}.claim", layout.pods_dir(arguments.name), pod.index))) {
    return 0;
  }
  give_user_a_home();
  WorkerLocation location =
      pilot_location(arguments.job, pod.node, read_inventory(arguments.gpus > 0), arguments.gpus);
  if (pod.index == 0) return serve_as_first_pod(layout, arguments, pod, std::move(location), wait);
  serve_as_follower(layout, arguments, pod, std::move(location), wait);
  return 0;
}

}  // namespace onward
