// Prints the median seconds that a search takes to draw a point. Its arguments are the method, the number of
// trials before that, and the number of parameters.

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"
#include "tuning/study.h"

int main(int count, char** arguments) {
  using namespace onward;
  if (count != 4) return 2;
  const int trials = std::stoi(arguments[2]);
  std::string text = fmt::format(
      "command: x\nobjective: {{metric: y, goal: min}}\nsearch:\n  method: {}\n  trials: 9999\n  space:\n",
      arguments[1]);
  for (int i = 0; i < std::stoi(arguments[3]); ++i) text += fmt::format("    x{}: {{uniform: [0, 1]}}\n", i);
  const Spec spec = load_spec({.name = "spec", .text = text});
  EventRecorder recorder;
  for (const Event& event : {Event(SpecRecorded{}), Event(RunStarted{}), Event(WorkerAdded{{}, "w"})}) {
    recorder.record(event);
  }
  Study study = Study::all_of(spec.scenarios.front(), recorder.state()).front();

  std::vector<double> times;
  for (int number = 0; number < trials + 15; ++number) {
    const Instant start = os::now();
    const Fields point = study.draw_next(recorder).value_or(Fields());
    if (number >= trials) times.push_back(to_seconds(os::now() - start));
    double cost = 0;
    for (const Field& param : point) {
      const double x = param.value.as_number();
      cost += std::pow(x - 0.3, 2) + std::sin(9 * x) / 9;
    }
    const TrialId id = make_cell(spec.scenarios.front(), point).trial(0);
    for (const Event& event :
         {Event(Assigned{{id}, 1, "w"}), Event(Ended{id, 1}), Event(Scored{id, 1, cost})}) {
      recorder.record(event);
    }
  }
  std::ranges::sort(times);
  fmt::print("{}\n", times[times.size() / 2]);
}
