#include "backend/local/other_runs.h"

#include <algorithm>

#include "base/unicode.h"

namespace onward {
namespace {

bool takes_from(const Allocation& held, WaitReason resource, const Capacity& capacity) {
  if (resource == WaitReason::memory) return held.needs.memory_bytes > 0;
  if (resource == WaitReason::cpus) {
    return std::ranges::find_first_of(held.cpus, capacity.cpus) != held.cpus.end();
  }
  return std::ranges::find_first_of(held.gpus, capacity.gpus, &Gpu::may_be) != held.gpus.end();
}

std::string name_of_run(const LiveRun& run) {
  const std::string name = printable(fmt::format("{} of {}", run.folder, run.user));
  return run.state() == "active" ? name : fmt::format("{} ({})", name, run.state());
}

std::string list_of_runs(Strings names) {
  constexpr size_t kMaxNamed = 3;
  names = without_duplicates(names);
  std::ranges::sort(names);
  const size_t more = names.size() - std::min(names.size(), kMaxNamed);
  names.resize(names.size() - more);
  return join(names, " and ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

uint64_t load_of(const ResourceRequest& needs, const Capacity& capacity) {
  const auto share = [](uint64_t part, uint64_t whole) {
    return whole == 0 ? 0
                      : static_cast<uint64_t>(1e6 * static_cast<double>(part) / static_cast<double>(whole));
  };
  return std::max({share(needs.cpu_shares, uint64_t{capacity.cpu_limit} * kWhole),
                   share(needs.gpu_shares.value_or(0), capacity.gpus.size() * kWhole),
                   share(needs.memory_bytes, capacity.memory_bytes)});
}

OtherRuns::Waiter::Waiter(const LiveRun& waiting, const ClaimRequest& asked, uint64_t host_memory_bytes)
    : run(waiting),
      request(asked),
      capacity{asked.cpus, static_cast<uint32_t>(asked.cpus.size()), host_memory_bytes, asked.gpus} {}

OtherRuns::OtherRuns(std::span<const LiveRun> runs, Priority own, uint64_t host_memory_bytes)
    : runs_(runs), own_(std::move(own)), host_memory_bytes_(host_memory_bytes) {
  for (const LiveRun& run : runs) {
    if (run.request) hold_claims(waiters_.emplace_back(run, *run.request, host_memory_bytes).pool);
  }
}

void OtherRuns::hold_claims(ResourcePool& pool) const {
  for (const LiveRun& run : runs_) {
    for (const Claim& claim : run.claims) {
      pool.hold_for_other_run(claim.allocation, run.shares_limits, host_memory_bytes_);
    }
  }
}

void OtherRuns::show_to_waiters(const Allocation& allocation) {
  for (Waiter& waiter : waiters_) waiter.pool.hold_for_other_run(allocation, false, host_memory_bytes_);
}

void OtherRuns::add_own(const Allocation& allocation, uint64_t load) {
  show_to_waiters(allocation);
  own_.load += load;
}

void OtherRuns::reserve_for_runs_ahead(ResourcePool& pool) {
  while (true) {
    Waiter* first = nullptr;
    for (Waiter& waiter : waiters_) {
      if (waiter.left > 0 && waiter.priority < (first ? first->priority : own_)) first = &waiter;
    }
    if (!first) return;
    const Allocation next = first->pool.choose(first->request.needs, first->request.alone);
    first->left = first->pool.obstacle(next) ? 0 : first->left - 1;
    first->priority.load += first->request.load_each;
    pool.hold_for_other_run(next, first->run.shares_limits, host_memory_bytes_);
    show_to_waiters(next);
  }
}

std::string OtherRuns::describe_holders(WaitReason resource, const Capacity& capacity) const {
  Strings names;
  for (const LiveRun& run : runs_) {
    const auto is_in_the_way = [&](const Claim& claim) {
      // CPUs outside this run's mask still count against a quota that both are under.
      const bool takes_quota =
          resource == WaitReason::cpus && run.shares_limits && capacity.cpu_limit < capacity.cpus.size();
      return takes_quota ? !claim.allocation.cpus.empty() : takes_from(claim.allocation, resource, capacity);
    };
    if (std::ranges::any_of(run.claims, is_in_the_way)) names.push_back(name_of_run(run));
  }
  return list_of_runs(std::move(names));
}

std::string OtherRuns::describe_runs_ahead() const {
  Strings names;
  for (const Waiter& waiter : waiters_) {
    if (waiter.left < waiter.request.count) names.push_back(name_of_run(waiter.run));
  }
  return list_of_runs(std::move(names));
}

}  // namespace onward
