#pragma once

#include <string>

#include "core/scoreboard.h"

namespace onward {

// Tells how a run is going: on a terminal with one line that is redrawn, in a log with a line for each
// attempt.
class Progress {
 public:
  enum class Style { terminal, log, quiet };

  Progress(const State& state, const Scoreboard& score, Style style)
      : state_(state),
        score_(score),
        style_(style),
        finished_before_(score.finished().total()),
        finished_seen_(finished_before_) {}

  // Launching begins, and with it the redrawn line.
  void begin(Instant now) { began_ = now; }
  void note(const Ended& ended);
  void say(std::string_view line);
  // Writes what has gathered.
  void flush(Instant now);
  // The same, and takes the redrawn line away so that something else can write.
  void pause();

 private:
  std::string fraction() const;
  std::string status_line(Instant now) const;

  const State& state_;
  const Scoreboard& score_;
  Style style_;
  uint64_t finished_before_;
  uint64_t finished_seen_;
  Instant began_ = kNever;
  Instant next_redraw_{};
  Instant expected_end_ = kNever;
  uint64_t news_ = 0;
  std::string gathered_;
  bool is_drawn_ = false;
};

}  // namespace onward
