#pragma once

#include <string>

#include "report/terminal/dashboard.h"
#include "scheduler/outcome_counts.h"

namespace onward {

// Shows the progress of `onward run` on standard error: a dashboard on a terminal, or else a line for each
// attempt. It buffers its output until flush or pause. Its arguments must outlive it, and only the
// coordinator's thread may call it.
class Progress {
 public:
  // `notable` has the lines of `terminal` without its dashboard, for a program that draws its own.
  enum class Style { terminal, notable, log, quiet };

  Progress(const RunFolder& run, const Spec& spec, const OutcomeCounts& outcomes, Style style)
      : run_(run), spec_(spec), outcomes_(outcomes), style_(style) {}

  // Queues the line about an attempt that has ended, if the style has one, and a warning for each faulty GPU.
  void on_end(const Ended& ended);
  // Queues a line, in any style.
  void print(std::string_view line);
  // Writes the queued lines and redraws the dashboard. On a terminal it does nothing until a redraw is due.
  void flush(Instant now);
  // Writes the queued lines and erases the dashboard, so that something else can write to the terminal.
  void pause();

 private:
  Strings describe_pilots() const;

  const RunFolder& run_;
  const Spec& spec_;
  const OutcomeCounts& outcomes_;
  Style style_;
  Dashboard dashboard_;
  LiveRegion region_{os::Stream::err};
  Instant next_redraw_{};
  uint64_t messages_shown_ = 0;
  uint64_t saves_shown_ = 0;
  std::string pending_text_;
};

}  // namespace onward
