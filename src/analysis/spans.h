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

// Makes the spans of one run's trials.
class Timeline {
 public:
  explicit Timeline(const State& state);

  // Returns a span for each attempt that --redo has not superseded. Their kept times add up to the trial's
  // goodput.
  std::vector<Span> spans_of(const Trial& trial, Timestamp now) const;

 private:
  std::string place_of(const Attempt& attempt) const;

  const State& state_;
  // A name has several boot ids if its host has restarted, or if hosts share it.
  std::map<std::string, std::set<std::string>> boots_by_host_;
};

}  // namespace onward
