#include "cli/running/resume_check.h"

#include "base/path.h"
#include "cli/running/isolated_run.h"

namespace onward {
namespace {

void remove_check_runs(const std::string& folder) {
  for (const char* name : {"straight-1", "straight-2", "resumed"}) remove_run(join_path(folder, name));
  if (os::disk().list(folder).empty()) os::disk().remove(folder);
}

IsolatedRun::Result run_straight_through(IsolatedRun& isolated, const std::string& name) {
  IsolatedRun::Result result = isolated.straight(name);
  if (result.status == Status::ok) return result;
  throw cannot_go_on("even with no stop, the trial ended as {}: {}\nLook further: {}", name_of(result.status),
                     result.evidence, result.logs_hint);
}

// Returns what went wrong with the resume itself, whatever the metrics say. Empty if nothing did.
std::string resume_failure(const IsolatedRun::Result& straight, const IsolatedRun::Result& resumed) {
  if (resumed.status != Status::ok) {
    return fmt::format("after the resume it ended as {}: {}", name_of(resumed.status), resumed.evidence);
  }
  if (resumed.started_over) return "it does not load its checkpoint, and starts again from step 0";
  if (resumed.last_step == straight.last_step) return "";
  return fmt::format("it ends at step {}, and with no stop at {}", resumed.last_step, straight.last_step);
}

}  // namespace

ResumeCheck check_resume(const RunFlags& flags, const std::string& folder,
                         const std::optional<std::string>& stop_step, const Strings& metrics,
                         const std::function<void(std::string_view)>& on_progress) {
  IsolatedRun isolated(flags, folder);
  const int64_t latest = isolated.steps() > 0 ? isolated.steps() - 1 : kMaxSteps;
  const auto asked =
      stop_step ? std::optional<int64_t>(number_flag("--at", *stop_step, 1, latest)) : std::nullopt;
  remove_check_runs(folder);

  on_progress("Running the trial straight through twice, to measure its own noise.");
  const IsolatedRun::Result first = run_straight_through(isolated, "straight-1");
  const int64_t at = asked.value_or((isolated.steps() > 0 ? isolated.steps() : first.last_step) / 2);
  if (at == 0) {
    throw cannot_go_on(
        "the trial reports no steps, so there is nowhere to stop it. Add 'steps' to the spec.");
  }
  const IsolatedRun::Result second = run_straight_through(isolated, "straight-2");
  on_progress(fmt::format("Running it once more, with a stop at step {} and a resume.", at));
  const IsolatedRun::Result resumed = isolated.interrupted("resumed", at);

  ResumeCheck check{resumed.label, resumed.start_step,
                    compare_resumed(first.samples, second.samples, resumed.samples,
                                    static_cast<double>(resumed.start_step), metrics, first.catalog)};
  if (const std::string failure = resume_failure(first, resumed); !failure.empty()) {
    check.causes = {failure};
  } else if (check.comparison.compared.empty() || resumed.start_step >= first.last_step) {
    throw cannot_go_on(
        "the trial reports no metric to compare after step {}, where it resumed. Report a loss with each "
        "step, or choose an earlier --at.",
        resumed.start_step);
  } else if (!check.comparison.divergences.empty()) {
    check.causes = likely_causes(check.comparison);
  }
  if (check.is_faithful()) remove_check_runs(folder);
  return check;
}

}  // namespace onward
