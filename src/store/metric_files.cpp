#include "store/metric_files.h"

#include <set>

#include "formats/tensorboard_events.h"
#include "store/collected_files.h"

namespace onward {

std::vector<Collector> collectors_of_checkpoints(const Spec& spec) {
  std::vector<Collector> found;
  for (const Scenario& scenario : spec.scenarios) {
    for (const Collector& collector : scenario.analysis.collect) {
      const bool is_new = std::ranges::find(found, collector.file, &Collector::file) == found.end();
      if (collector.is_in_checkpoint_dir && is_new) found.push_back(collector);
    }
  }
  return found;
}

IsSpared metric_files(os::FileSystem& disk, std::vector<Collector> collectors) {
  const auto known = std::make_shared<std::map<std::string, std::set<std::string>>>();
  return [&disk, collectors = std::move(collectors), known](const std::string& path) {
    const AttemptFiles files(path.substr(0, path.find(".checkpoints/", path.rfind("/trials/"))));
    const auto [collected, is_new] = known->try_emplace(files.prefix());
    for (const Collector& collector : is_new ? std::span(collectors) : std::span<const Collector>()) {
      for (std::string& found : collected_paths(disk, files, collector)) {
        collected->second.insert(std::move(found));
      }
    }
    return collected->second.contains(path) || is_event_file(path);
  };
}

}  // namespace onward
