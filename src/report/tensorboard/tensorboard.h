#pragma once

#include "analysis/metric_history.h"

namespace onward {

// Returns the bytes of a trial's event file: its parameters, its restarts, and one value of each metric for
// each step. The trial must have an attempt that started.
std::string tensorboard_events(const Row& row, const MetricHistory& history);

// Makes `folder` hold exactly these events. It appends to the existing file where it can, so that a running
// TensorBoard follows along.
void update_event_folder(const std::string& folder, const std::string& events);

}  // namespace onward
