#pragma once

#include <map>

#include "worker/file_followers.h"
#include "worker/metric_source.h"

namespace onward {

// A MetricSource that follows what the spec's `collect` and `regex` read: rank 0's output, and the files that
// it writes. It also keeps the latest numbers in the attempt's progress file, for the terminal view.
//
// It looks less often when a look is costly, so that it takes a small share of a core. It ignores what it
// cannot understand, because the analysis warns of that.
class CollectedSource final : public MetricSource {
 public:
  // `disk` and `launch_spec` must outlive it.
  CollectedSource(os::FileSystem& disk, const LaunchSpec& launch_spec, AttemptFiles files,
                  int64_t start_step);

  void read(bool is_over, const Sink& sink) override;
  void sync() const override;

 private:
  void read_files(bool is_over, const Sink& sink);
  // Passes on the samples whose steps are above `after`.
  void pass_on(const Samples& samples, double after, const Sink& sink);
  void write_progress();

  os::FileSystem& disk_;
  const LaunchSpec& launch_spec_;
  AttemptFiles files_;
  int64_t start_step_;
  // Only a training job's steps and scores are acted on. Of any other trial, just the latest numbers are
  // shown.
  bool is_training_;
  std::vector<StreamFollower> streams_;
  std::map<std::pair<const Collector*, std::string>, FileFollower> followers_;  // The key holds the path.
  Instant next_read_{};
  double scored_step_ = -1;
  Fields latest_;  // The last value of each metric, and the step.
  bool has_new_numbers_ = false;
  bool has_written_progress_ = false;
  Instant next_progress_{};
};

}  // namespace onward
