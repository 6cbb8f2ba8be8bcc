#include "model/pilot.h"

#include <algorithm>

#include "base/units.h"

namespace onward {
namespace {

uint32_t divide_up(uint32_t amount, uint32_t by) { return (amount + by - 1) / by; }

// Returns how many CPUs or GPUs hold this many trials. A fraction never spans two of them.
uint32_t units_for(uint32_t shares, uint32_t trials) {
  if (shares == 0) return 0;
  return shares < kWhole ? divide_up(trials, kWhole / shares) : trials * divide_up(shares, kWhole);
}

}  // namespace

Shape Shape::of(const ResourceRequest& needs, Slots slots) {
  if (needs.nodes() > 1) slots = {};
  const uint32_t trials = slots.whole_node ? 1 : slots.count;
  const uint32_t processes = needs.ranks_per_node() * trials;
  const uint32_t undeclared_cpus = processes > 1 ? processes : 0;
  return {needs.nodes(), needs.cpu_shares > 0 ? units_for(needs.cpu_shares, trials) : undeclared_cpus,
          units_for(needs.gpu_shares.value_or(0), trials), (needs.memory_bytes + kMiB - 1) / kMiB * trials,
          slots};
}

Shape Shape::of_pods(const ResourceRequest& needs) {
  Shape shape = of(needs);
  shape.cpus = 0;
  shape.cpu_shares = needs.cpu_shares;
  return shape;
}

std::string Shape::describe() const {
  Strings parts;
  if (gpus > 0) parts.push_back(count_of(gpus, "GPU"));
  if (cpus > 0) parts.push_back(count_of(cpus, "CPU"));
  if (cpu_shares > 0) parts.push_back(describe_shares(cpu_shares, "CPU"));
  if (memory_mib > 0) parts.push_back(format_size(memory_mib * kMiB));
  if (slots.whole_node) return "1 whole node" + (parts.empty() ? "" : " with at least " + join(parts, ", "));
  if (slots.is_shared()) parts.push_back(count_of(slots.count, "slot"));
  return count_of(nodes, "node") + (parts.empty() ? "" : " with " + join(parts, ", "));
}

}  // namespace onward
