#include "store/collected_files.h"

#include "base/path.h"
#include "formats/readers.h"

namespace onward {

std::string collected_folder(const AttemptFiles& files, const Collector& collector) {
  return collector.is_in_checkpoint_dir ? files.checkpoint_dir() : files.output_dir();
}

Strings collected_paths(os::FileSystem& disk, const AttemptFiles& files, const Collector& collector) {
  if (collector.file.empty()) return {};
  const std::string folder = collected_folder(files, collector);
  Strings paths = disk.size(join_path(folder, collector.file))
                      ? Strings{collector.file}
                      : os::matching_paths_at_any_depth(folder, collector.file);
  std::ranges::stable_sort(paths, {},
                           [](const std::string& name) { return std::ranges::count_if(name, is_digit); });
  for (std::string& path : paths) path = join_path(folder, path);
  return paths;
}

Strings collect_text(std::string_view text, std::string_view file, const Collector& collector,
                     Record& record) {
  if (collector.step_key.empty()) return collect_file(text, file, collector.format, record);
  Record own;
  Strings warnings = collect_file(text, file, collector.format, own);
  if (!own.samples.all().empty() && !own.samples.find(collector.step_key)) {
    warnings.push_back(fmt::format("{} has no '{}' to take its steps from.", file, collector.step_key));
  }
  own.samples.take_steps_from(collector.step_key);
  record.samples.append(own.samples);
  for (const std::string& reason : own.throttling) add_unique(record.throttling, reason);
  return warnings;
}

}  // namespace onward
