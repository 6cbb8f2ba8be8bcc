#pragma once

#include <map>
#include <optional>

#include "base/json.h"
#include "os/file_system.h"
#include "store/layout.h"

namespace onward {

struct Announcement {
  std::string path;
  int64_t step = 0;
  bool has_step = true;  // otherwise it is only counted
};

// Follows the steps and the checkpoints in the metrics of a running attempt's ranks.
class MetricsTail {
 public:
  MetricsTail(os::FileSystem& disk, const AttemptFiles& files, uint32_t ranks, int64_t start_step,
              std::string score);

  // Reads what is new: a bounded part of it, unless the attempt `is_over`.
  void read(bool is_over, std::vector<Announcement>& found);

  // The values of the metric `score` that have been read and not yet taken, by step. Rank 0 wins.
  std::map<int64_t, double>& scores() { return scores_; }
  bool has_steps() const { return first_step_.has_value(); }
  int64_t highest_step() const { return highest_step_; }
  // The most steps that have passed between two reports.
  int64_t widest_gap() const { return widest_gap_; }
  // Whether it has been counting up from below its checkpoint's step.
  bool has_started_over() const { return has_started_over_; }

 private:
  struct File {
    std::string path;
    uint64_t offset = 0;
  };

  void read_line(std::string_view line, bool is_rank_zero, std::vector<Announcement>& found);

  os::FileSystem& disk_;
  std::vector<File> files_;
  json::Document document_;
  std::string score_;
  std::map<int64_t, double> scores_;
  int64_t start_step_;
  int64_t highest_step_ = 0;
  int64_t widest_gap_ = 1;
  int64_t announced_step_;
  std::optional<int64_t> first_step_;
  bool has_started_over_ = false;
  bool rank_zero_announces_ = false;
};

}  // namespace onward
