#pragma once

#include <string>

#include "report/terminal/dashboard.h"
#include "scheduler/outcome_counts.h"

namespace onward {

// Tells how a run is going: on a terminal with a dashboard, in a log with a line for each attempt.
class Progress {
 public:
  enum class Style { terminal, log, quiet };

  Progress(const RunFolder& run, const Spec& spec, const OutcomeCounts& score, Style style)
      : run_(run), spec_(spec), score_(score), style_(style) {}

  void note(const Ended& ended);
  void say(std::string_view line);
  // Writes what has gathered.
  void flush(Instant now);
  // The same, and takes the dashboard away so that something else can write.
  void pause();

 private:
  Strings describe_pilots() const;

  const RunFolder& run_;
  const Spec& spec_;
  const OutcomeCounts& score_;
  Style style_;
  Dashboard dashboard_;
  LiveRegion region_{os::Stream::err};
  Instant next_redraw_{};
  uint64_t news_ = 0;
  std::string gathered_;
};

}  // namespace onward
