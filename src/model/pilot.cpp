#include "model/pilot.h"

#include <algorithm>

#include "base/units.h"

namespace onward {
namespace {

uint32_t whole_units(uint32_t shares) { return (shares + kWhole - 1) / kWhole; }

}  // namespace

Shape Shape::of(const ResourceRequest& needs) {
  const uint32_t undeclared_cpus = needs.ranks_per_node() > 1 ? needs.ranks_per_node() : 0;
  return {needs.nodes(), needs.cpu_shares > 0 ? whole_units(needs.cpu_shares) : undeclared_cpus,
          whole_units(needs.gpu_shares.value_or(0)), (needs.memory_bytes + kMiB - 1) / kMiB};
}

std::string Shape::describe() const {
  Strings parts;
  if (gpus > 0) parts.push_back(count_of(gpus, "GPU"));
  if (cpus > 0) parts.push_back(count_of(cpus, "CPU"));
  if (memory_mib > 0) parts.push_back(format_size(memory_mib * kMiB));
  return count_of(nodes, "node") + (parts.empty() ? "" : " with " + join(parts, ", "));
}

}  // namespace onward
