#pragma once

#include "model/state.h"

namespace onward {

// One attempt as a bar on the report's timeline: where it ran, for how long, and how much of its work was
// kept. The journal alone gives all of it.
struct Span {
  const Attempt* attempt = nullptr;
  uint32_t number = 0;
  std::string place;  // its host, and any GPUs
  Duration duration{};
  Duration kept{};
  const Trial* donor = nullptr;  // the other trial whose checkpoint it started from, under PBT
};

// Returns a span for each attempt that --redo has not superseded. Their kept times add up to the trial's
// goodput.
std::vector<Span> spans_of(const State& state, const Trial& trial, Timestamp now);

}  // namespace onward
