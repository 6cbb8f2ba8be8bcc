#pragma once

#include "analysis/metric_history.h"

namespace onward {

// A trial's event file: its parameters, its restarts, and each metric's one value for each step.
std::string tensorboard_events(const Row& row, const MetricHistory& history);

// Makes `folder` hold those events once. It appends where it can, so that a running TensorBoard follows.
void update_event_folder(const std::string& folder, const std::string& events);

}  // namespace onward
