// Prints the median seconds that a search takes to draw a point after 1,000 trials of 6 parameters.

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"
#include "tuning/study.h"

int main() {
  using namespace onward;
  std::string text =
      "command: x\nobjective: {metric: y, goal: min}\nsearch:\n  method: tpe\n  trials: 2000\n  space:\n";
  for (int i = 0; i < 6; ++i) text += fmt::format("    x{}: {{uniform: [0, 1]}}\n", i);
  const Spec spec = load_spec({.name = "spec", .text = text});
  EventRecorder recorder;
  for (const Event& event : {Event(SpecRecorded{}), Event(RunStarted{}), Event(WorkerAdded{"w"})})
    recorder.record(event);
  Study study = Study::all_of(spec.scenarios.front(), recorder.state()).front();

  std::vector<double> times;
  for (int number = 0; number < 1030; ++number) {
    const Instant start = os::now();
    const Fields point = study.draw_next(recorder).value_or(Fields());
    if (number >= 1000) times.push_back(to_seconds(os::now() - start));
    double cost = 0;
    for (const Field& param : point) cost += std::pow(param.value.as_number() - 0.3, 2);
    const TrialId id = make_cell(spec.scenarios.front(), point).trial(0);
    for (const Event& event :
         {Event(Assigned{{id}, 1, "w"}), Event(Ended{id, 1}), Event(Scored{id, 1, cost})})
      recorder.record(event);
  }
  std::ranges::sort(times);
  fmt::print("{}\n", times[times.size() / 2]);
}
