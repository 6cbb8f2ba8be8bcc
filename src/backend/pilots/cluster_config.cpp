#include "backend/pilots/cluster_config.h"

#include "os/environment.h"
#include "spec/value_types.h"

namespace onward {

ValueType<uint64_t> gpu_memory_type() {
  return {takes::amount(0).schema, [](const YamlNode& node, std::string_view key) {
            const uint64_t bytes = parse_size(read_text(node, key)).value_or(0);
            if (bytes < kMiB) throw wrong_type(node, key, "a size such as 80G");
            return bytes;
          }};
}

ValueType<std::string> one_line_type() {
  return {takes::text().schema, [](const YamlNode& node, std::string_view key) {
            std::string text = read_text(node, key);
            if (trim(text).empty() || text.find_first_of("\r\n") != std::string::npos) {
              throw wrong_type(node, key, "one line of text");
            }
            return text;
          }};
}

Inventory cluster_inventory(const Spec& spec, const std::string& hardware, uint64_t gpu_memory_bytes) {
  Inventory inventory = read_inventory(false);
  inventory.capacity = {.is_cluster = true, .stated_gpu_memory_bytes = gpu_memory_bytes};
  inventory.machine.accelerator_model = os::variable("ONWARD_ACCELERATOR_MODEL").value_or(hardware);
  if (spec.skips_by_gpu_memory() && gpu_memory_bytes == 0) {
    inventory.warnings.push_back(
        fmt::format("{} is unknown here, so no rule of skip_if that needs it holds. Set {}.gpu_memory.",
                    kGpuMemoryName, spec.backend));
  }
  return inventory;
}

}  // namespace onward
