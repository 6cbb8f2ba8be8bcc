#include "tuning/samplers/pareto.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onward {
namespace {

bool beats(const Costs& one, const Costs& other) {
  return one != other && std::ranges::equal(one, other, std::less_equal<>());
}

// In sorted order, a result can be beaten only by earlier ones. Whatever a front beats, the earlier fronts
// beat too.
std::vector<std::vector<size_t>> sort_into_fronts(std::span<const Costs> results, size_t max_fronts) {
  std::vector<size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) -> const Costs& { return results[i]; });
  std::vector<std::vector<size_t>> fronts;
  for (const size_t i : order) {
    const auto beats_it = [&](size_t member) { return beats(results[member], results[i]); };
    const auto front = std::ranges::partition_point(fronts, [&](const std::vector<size_t>& members) {
      // With two objectives, the last member has the lowest second cost.
      return results[i].size() <= 2 ? beats_it(members.back())
                                    : std::any_of(members.rbegin(), members.rend(), beats_it);
    });
    if (front != fronts.end()) {
      front->push_back(i);
    } else if (fronts.size() < max_fronts) {
      fronts.push_back({i});
    }
  }
  return fronts;
}

}  // namespace

std::vector<size_t> pareto_front(std::span<const Costs> results) {
  return results.empty() ? std::vector<size_t>() : sort_into_fronts(results, 1).front();
}

std::vector<size_t> front_numbers(std::span<const Costs> results) {
  std::vector<size_t> numbers(results.size());
  size_t number = 0;
  for (const std::vector<size_t>& front : sort_into_fronts(results, results.size())) {
    for (const size_t i : front) numbers[i] = number;
    ++number;
  }
  return numbers;
}

// It cuts the region into slices along the last objective. In a slice, only the results below it count.
std::vector<CostBox> unbeaten_region(std::vector<Costs> front, Costs limit) {
  if (limit.empty()) return std::vector<CostBox>(front.empty() ? 1 : 0);
  const double end = limit.back();
  limit.pop_back();
  std::ranges::sort(front, {}, [](const Costs& costs) { return costs.back(); });
  std::vector<CostBox> boxes;
  std::vector<Costs> below;
  double low = -HUGE_VAL;
  for (size_t i = 0; i <= front.size() && low < end; ++i) {
    const double high = i < front.size() ? std::min(front[i].back(), end) : end;
    for (CostBox& box : low < high ? unbeaten_region(below, limit) : std::vector<CostBox>()) {
      box.low.push_back(low);
      box.high.push_back(high);
      boxes.push_back(std::move(box));
    }
    low = high;
    if (i == front.size()) break;
    const Costs rest(front[i].begin(), front[i].end() - 1);
    std::erase_if(below, [&](const Costs& costs) { return beats(rest, costs); });
    below.push_back(rest);
  }
  return boxes;
}

}  // namespace onward
