#pragma once

#include "model/state.h"

namespace onward {

// Where and when an attempt ran, and how much of its work was kept. It takes no raw file to know.
struct Span {
  const Attempt* attempt = nullptr;
  uint32_t number = 0;
  std::string place;  // its host, and any GPUs
  Duration duration{};
  Duration kept{};
  const Trial* donor = nullptr;  // whose checkpoint it started from, if another's
};

// Of the attempts that --redo has not superseded. They add up to the trial's goodput.
std::vector<Span> spans_of(const State& state, const Trial& trial, Timestamp now);

}  // namespace onward
