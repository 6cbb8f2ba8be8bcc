#pragma once

#include <vector>

#include "base/json.h"
#include "worker/metric_source.h"

namespace onward {

// A MetricSource that follows the JSON lines which each rank appends to its ONWARD_METRICS file. A file need
// not exist yet, and malformed lines are skipped.
class MetricsFileSource final : public MetricSource {
 public:
  // `score_name` is the objective's metric. It is empty if no scores are needed.
  MetricsFileSource(os::FileSystem& disk, const AttemptFiles& files, uint32_t world_size,
                    std::string score_name);

  void read(bool is_over, const Sink& sink) override;
  // Syncs only the file of rank 0.
  void sync() const override { disk_.sync(files_.front().path); }

 private:
  struct File {
    std::string path;
    uint32_t rank = 0;
    uint64_t offset = 0;  // of the first line that has not been read
  };

  std::optional<LiveSample> parse_line(std::string_view line, uint32_t rank);

  os::FileSystem& disk_;
  std::vector<File> files_;
  std::string score_name_;
  json::Document document_;
};

}  // namespace onward
