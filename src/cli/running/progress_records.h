#pragma once

#include "analysis/live_progress.h"
#include "scheduler/outcome_counts.h"

namespace onward {

// Writes the JSON lines of `onward run --progress` to standard output. docs/json.md lists their fields.
// Its arguments must outlive it, and only the coordinator's thread may call it.
class ProgressRecords {
 public:
  ProgressRecords(const RunFolder& run, const Spec& spec, const OutcomeCounts& outcomes)
      : run_(run), spec_(spec), outcomes_(outcomes) {}

  // Writes the first record, which names the run folder and this process.
  static void write_start(const RunLayout& layout);

  // Queues a record about an attempt that has ended.
  void on_end(const Ended& ended);
  // Writes the queued records, and the run's counts if they are due and have changed.
  void flush(Instant now);
  // Does the same, whether or not the counts are due.
  void finish() { flush(next_counts_); }

 private:
  void add(const Fields& record);
  Value best();

  const RunFolder& run_;
  const Spec& spec_;
  const OutcomeCounts& outcomes_;
  LiveRanking ranking_;
  Instant next_counts_{};
  std::string last_counts_;
  std::string queued_;
};

}  // namespace onward
