#include "run/run_control.h"

#include <algorithm>
#include <csignal>

#include "os/clock.h"
#include "os/processes.h"
#include "run/coordinator_process.h"
#include "store/ownership.h"
#include "store/requests.h"

namespace onward {
namespace {

// Calls `ask` for the run's owner, and again for each new one. Returns true once `is_done` holds, and false
// if the owner dies first.
bool ask_owner(RunFolder& run, const std::function<void(uint32_t epoch)>& ask,
               const std::function<bool()>& is_done, const OnWait& on_wait) {
  using std::chrono::milliseconds;
  const Instant began = os::now();
  OwnerWatch watch(run, began);
  Instant report_wait_at = began + std::chrono::seconds(2);
  for (uint32_t asked = 0; watch.check(os::now()) != Liveness::dead;
       os::sleep_for(std::clamp<Duration>((os::now() - began) / 10, milliseconds(20), milliseconds(500)))) {
    if (is_done()) return true;
    const ProcessId& owner = *run.journal_end().owner;
    if (os::now() > report_wait_at) {
      report_wait_at = kNever;
      on_wait(owner);
    }
    if (asked == run.journal_end().epoch) continue;
    ask(asked = run.journal_end().epoch);
    // An owner that Ctrl-Z has stopped would never read the request.
    if (os::liveness_of(owner) == Liveness::alive) os::send_signal({owner.pid, owner.start_ticks}, SIGCONT);
  }
  check_no_segment_is_missing(run);
  return false;
}

}  // namespace

std::optional<std::string> run_temporary_coordinator(RunFolder& run,
                                                     const std::function<void(CoordinatorProcess&)>& act) {
  NoJobs nothing;
  CoordinatorProcess process(run, nothing, {}, {});
  act(process);
  return process.close(ExitCode::work_left);
}

bool stop_run(const std::string& run_folder, bool force, const OnWait& on_wait) {
  RunFolder run(os::disk(), run_folder);
  bool was_running = false;
  const auto ask = [&](uint32_t epoch) {
    post_request(run.files(), run.layout(), StopRequest{epoch, force}, os::this_process());
    was_running = true;
  };
  ask_owner(
      run, ask, [] { return false; }, on_wait);
  // A coordinator that died may have journaled the end of a pilot, and not yet cancelled its job.
  const bool may_have_jobs =
      run.journal_end().owner && std::ranges::any_of(run.state().workers(), [](const WorkerState& worker) {
        return worker.added.pilot.has_value();
      });
  // One that could not reach Kubernetes has left the folder of each Job that it could not delete.
  const bool may_have_pods = !run.files().list(run.layout().kubernetes_dir()).empty();
  if (run.state().live_workers().empty() && !may_have_jobs && !may_have_pods) return was_running;

  // Trials whose coordinator died are still running, or a dead worker's have left something behind.
  run.collect(probe_locally, os::now());
  was_running = was_running || !run.state().live_workers().empty();
  const auto left_behind = run_temporary_coordinator(run, [&](CoordinatorProcess& process) {
    process.scheduler().stop({force});
    process.run_until([&] { return process.coordinator().is_finished(os::now()); });
  });
  if (left_behind) throw cannot_go_on("{}", *left_behind);
  return was_running;
}

std::map<TrialId, Status> cancel_trials(const std::string& run_folder, const std::vector<TrialDef>& trials,
                                        const OnWait& on_wait) {
  RunFolder run(os::disk(), run_folder);
  const auto all_finished = [&] {
    return std::ranges::all_of(trials, [&](const TrialDef& def) {
      const Trial* trial = run.state().find(def.id);
      return trial && is_finished(trial->status);
    });
  };
  const auto ask = [&](uint32_t /*epoch*/) {
    for (const TrialDef& trial : trials) {
      post_request(run.files(), run.layout(), CancelRequest{trial}, os::this_process());
    }
  };
  if (!ask_owner(run, ask, all_finished, on_wait) && !all_finished()) {
    run.collect(probe_locally, os::now());
    run_temporary_coordinator(run, [&](CoordinatorProcess& process) {
      for (const TrialDef& trial : trials) process.scheduler().cancel(trial);
      process.run_until(all_finished);
    });
  }
  std::map<TrialId, Status> statuses;
  for (const TrialDef& trial : trials) statuses[trial.id] = run.state().find(trial.id)->status;
  return statuses;
}

}  // namespace onward
