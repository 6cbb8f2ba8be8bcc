// Prints how many decisions a second the core makes with 10,000 workers. It is the worst case: after each
// single report, the scheduler is asked again.

#include "backend/local/host_placer.h"
#include "os/clock.h"
#include "scheduler/scheduler.h"
#include "scheduler/selected_jobs.h"
#include "store/report_events.h"

int main() {
  using namespace onward;
  constexpr uint32_t kWorkers = 10'000;
  constexpr uint32_t kDecisions = 300'000;
  const Spec spec = load_spec({.name = "spec.yaml", .text = "command: x\nrepeat: 1000000"});
  const Selection selection = Selection::everything(spec);
  EventRecorder recorder;
  recorder.record(SpecRecorded{spec.source});
  recorder.record(RunStarted{});
  SelectedJobs jobs(selection, recorder);
  HostPlacer placer(recorder.state(), {}, kWorkers);
  Scheduler scheduler(recorder, jobs, placer, {.parallel = kWorkers, .launch_specs = jobs.launch_specs()}, 1);

  uint64_t assigned = 0;
  const auto decide = [&] {
    for (size_t wanted = scheduler.worker_requests({}).size(); wanted > 0; --wanted) {
      const Event added = WorkerAdded{{}, fmt::format("w{}", recorder.state().workers().size())};
      recorder.record(added);
      scheduler.on_event(added, {});
    }
    for (const AddressedOrder& dispatch : scheduler.next({})) {
      assigned += std::holds_alternative<RunOrder>(dispatch.order) ? 1 : 0;
    }
    recorder.mark_written();
  };
  while (assigned < kWorkers) decide();

  const Instant start = os::now();
  for (uint32_t turn = 0; assigned < kWorkers + kDecisions; ++turn) {
    const uint32_t worker = turn % kWorkers;
    const Report report = EndedReport{recorder.state().workers()[worker].open.front().ticket,
                                      {.wall = std::chrono::seconds(60), .exit_code = 0}};
    observe_reports(recorder, worker, {&report, 1});
    scheduler.on_event(Event(recorder.unwritten().back()), {});
    decide();
  }
  fmt::print("{:.0f}\n", kDecisions / to_seconds(os::now() - start));
}
