#pragma once

#include <span>

#include "model/event_recorder.h"
#include "model/messages.h"
#include "model/pilot.h"
#include "model/state.h"

// Turns what is learnt of a worker into events. Reports that were observed before change nothing.
namespace onward {

void observe_reports(EventRecorder& recorder, uint32_t worker, std::span<const Report> reports);

// Call it only once all of the worker's reports have been observed.
void observe_death(EventRecorder& recorder, uint32_t worker, Timestamp last_sign, const WorkerEnding& ending);

}  // namespace onward
