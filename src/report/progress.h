#pragma once

#include <string>

#include "core/selection.h"

namespace onward {

// Tells how a run is going: on a terminal with one line that is redrawn, in a log with a line for each
// attempt.
class Progress {
 public:
  enum class Style { terminal, log, quiet };

  Progress(const State& state, const Survey& survey, Style style);

  // Events count only from here on: those before are in the survey already.
  void start_counting() { is_counting_ = true; }
  // Launching begins, and with it the redrawn line.
  void begin(Instant now) { began_ = now; }
  void note(const Event& event);
  void say(std::string_view line);
  // Writes what has gathered.
  void flush(Instant now);
  // The same, and takes the redrawn line away so that something else can write.
  void pause();

  const StatusCounts& counts() const { return counts_; }

 private:
  void note_end(const Ended& ended);
  std::string fraction() const;
  std::string status_line(Instant now) const;

  const State& state_;
  Style style_;
  StatusCounts counts_;
  uint64_t total_;
  bool is_exact_;
  bool is_counting_ = false;
  Instant began_ = kNever;
  Instant next_redraw_{};
  uint64_t finished_before_;
  uint64_t finished_at_last_flush_ = 0;
  Instant expected_end_ = kNever;
  uint64_t bad_endings_ = 0;
  std::string gathered_;
  bool is_drawn_ = false;
};

}  // namespace onward
