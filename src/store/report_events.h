#pragma once

#include <span>

#include "model/event_recorder.h"
#include "model/messages.h"
#include "model/pilot.h"
#include "model/state.h"

// Turns a worker's reports, and its death, into journal events. `worker` is an index into State::workers().
namespace onward {

// Records the events that follow from `reports`. A report that was observed before records nothing.
void observe_reports(EventRecorder& recorder, uint32_t worker, std::span<const Report> reports);

// Records that a worker is gone. Its queued attempts are released, and a running one ends as lost, or as
// `ending` explains. Call it only once all of the worker's reports have been observed.
void observe_death(EventRecorder& recorder, uint32_t worker, Timestamp last_activity,
                   const WorkerEnding& ending);

}  // namespace onward
