#include "worker/metric_source.h"

#include "worker/collected_source.h"
#include "worker/metrics_file_source.h"

namespace onward {

std::vector<std::unique_ptr<MetricSource>> open_metric_sources(os::FileSystem& disk,
                                                               const LaunchSpec& launch_spec,
                                                               const AttemptFiles& files, uint32_t world_size,
                                                               int64_t start_step) {
  std::vector<std::unique_ptr<MetricSource>> sources;
  sources.push_back(std::make_unique<MetricsFileSource>(disk, files, world_size, launch_spec.score));
  if (!launch_spec.collect.empty() || !launch_spec.patterns.empty()) {
    sources.push_back(std::make_unique<CollectedSource>(disk, launch_spec, files, start_step));
  }
  return sources;
}

}  // namespace onward
