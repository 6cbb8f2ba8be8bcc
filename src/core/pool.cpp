#include "core/pool.h"

#include <algorithm>
#include <numeric>

#include "base/units.h"
#include "core/pilot.h"
#include "spec/spec.h"

namespace onward {
namespace {

uint32_t share_of_each_cpu(const Grant& grant) { return std::min(grant.needs.cpu_shares, kWhole); }

uint32_t share_of_each_gpu(const Grant& grant) {
  return grant.alone == Alone::no ? std::min(grant.needs.gpu_shares.value_or(0), kWhole) : kWhole;
}

// The positions of the least used units that `shares` takes, in order.
std::vector<size_t> least_used(const std::vector<uint32_t>& used, uint32_t shares) {
  if (shares == 0) return {};
  std::vector<size_t> positions(used.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, {}, [&](size_t position) { return used[position]; });
  positions.resize(std::min<size_t>(positions.size(), (shares + kWhole - 1) / kWhole));
  std::ranges::sort(positions);
  return positions;
}

template <class Range, class Test>
std::optional<size_t> position_where(const Range& range, Test test) {
  const auto found = std::ranges::find_if(range, test);
  return found == range.end() ? std::nullopt : std::optional<size_t>(found - range.begin());
}

}  // namespace

std::string describe_wait(Wait wait, const Needs& needs) {
  switch (wait) {
    case Wait::turn:
      break;
    case Wait::slot:
      return "a free slot";
    case Wait::cpus:
      return describe_shares(needs.cpu_shares, "CPU");
    case Wait::memory:
      return format_size(needs.memory_bytes) + " of memory";
    case Wait::gpus:
      return describe_shares(needs.gpu_shares.value_or(0), "GPU");
    case Wait::idle_device:
      return "a GPU to itself";
    case Wait::idle_host:
      return "the host to itself";
    case Wait::lone_trial:
      return "a trial that has the host to itself";
    case Wait::earlier_trial:
      return "an earlier trial, for which resources are held";
    case Wait::back_off:
      return "the back-off after a fault";
    case Wait::population:
      return "its ranking among the other members";
    case Wait::job:
      return "a Slurm job of " + Shape::of(needs).describe();
    case Wait::warm_up:
      return "its cell's warm-up";
  }
  return "its turn";
}

std::optional<size_t> Pool::position_of(uint32_t cpu) const {
  return position_where(capacity_.cpus, [&](uint32_t offered) { return offered == cpu; });
}

std::optional<size_t> Pool::position_of(const Gpu& gpu) const {
  return position_where(capacity_.gpus, [&](const Gpu& offered) { return offered.is(gpu); });
}

void Pool::hold(const Grant& grant) {
  // An adopted attempt may hold what this start was not given.
  for (const uint32_t cpu : grant.cpus) {
    if (const auto position = position_of(cpu)) cpus_[*position] += share_of_each_cpu(grant);
  }
  for (const Gpu& gpu : grant.gpus) {
    if (const auto position = position_of(gpu)) gpus_[*position] += share_of_each_gpu(grant);
  }
  cpu_shares_ += grant.needs.cpu_shares;
  memory_bytes_ += grant.needs.memory_bytes;
  ++holders_;
  taken_by_one_ = taken_by_one_ || grant.alone == Alone::on_host;
}

Grant Pool::choose(const Needs& needs, Alone alone) const {
  Grant grant{needs, alone};
  for (const size_t position : least_used(cpus_, needs.cpu_shares)) {
    grant.cpus.push_back(capacity_.cpus[position]);
  }
  // A retry after out-of-memory waits for the largest, so that its result holds for the whole machine.
  std::vector<uint32_t> load = gpus_;
  for (size_t i = 0; alone == Alone::on_device && i < load.size(); ++i) {
    if (!capacity_.is_largest(capacity_.gpus[i])) load[i] += kWhole * kMostParallel;
  }
  for (const size_t position : least_used(load, needs.gpu_shares.value_or(0))) {
    grant.gpus.push_back(capacity_.gpus[position]);
  }
  if (needs.gpu_shares) {
    grant.accelerator_model = grant.gpus.empty() ? capacity_.cpu_model : models_of(grant.gpus);
  }
  return grant;
}

std::optional<Wait> Pool::obstacle(const Grant& grant) const {
  if (grant.alone == Alone::on_host && holders_ > 0) return Wait::idle_host;
  if (taken_by_one_) return Wait::lone_trial;
  for (const Gpu& gpu : grant.gpus) {
    if (gpus_[position_of(gpu).value_or(0)] + share_of_each_gpu(grant) > kWhole) {
      return grant.alone == Alone::no ? Wait::gpus : Wait::idle_device;
    }
  }
  for (const uint32_t cpu : grant.cpus) {
    const bool over_quota = cpu_shares_ + grant.needs.cpu_shares > uint64_t{capacity_.cpu_limit} * kWhole;
    if (over_quota || cpus_[position_of(cpu).value_or(0)] + share_of_each_cpu(grant) > kWhole) {
      return Wait::cpus;
    }
  }
  if (grant.needs.memory_bytes > 0 && memory_bytes_ + grant.needs.memory_bytes > capacity_.memory_bytes) {
    return Wait::memory;
  }
  return std::nullopt;
}

}  // namespace onward
