#pragma once

#include <array>
#include <map>

#include "model/events.h"

namespace onward::sim {

// Counts what has happened over all seeds, to show what the simulation has tested.
struct Coverage {
  std::map<std::string, uint64_t> faults;                     // by name
  std::map<std::string, uint64_t> user_actions;               // by name
  std::array<uint64_t, std::variant_size_v<Event>> events{};  // in the final journals, by Event::index()
  uint64_t resumes_from_cache = 0;
  uint64_t joined_workers = 0;  // in the further slots of shared jobs

  void print() const;
  // Returns the journal's names for the kinds of event that never occurred.
  Strings missing_events() const;
};

}  // namespace onward::sim
