#include "worker/metric_source.h"

#include "worker/metrics_file_source.h"

namespace onward {

std::unique_ptr<MetricSource> open_metric_source(os::FileSystem& disk, const LaunchSpec& launch_spec,
                                                 const AttemptFiles& files, uint32_t world_size) {
  return std::make_unique<MetricsFileSource>(disk, files, world_size, launch_spec.score);
}

}  // namespace onward
