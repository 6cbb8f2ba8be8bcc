#pragma once

#include <span>
#include <vector>

// Compares results on several objectives at once.
namespace onward {

// A result's cost on each objective. Lower ones are better.
using Costs = std::vector<double>;

// Returns the positions of the results that no other beats, in the order of their first costs. One result
// beats another if it is better on some objective and worse on none.
std::vector<size_t> pareto_front(std::span<const Costs> results);

// Returns the front of each result: 0 for the Pareto front, 1 for the front of the rest, and so on.
std::vector<size_t> front_numbers(std::span<const Costs> results);

// A box of costs. Its low corner may be minus infinity.
struct CostBox {
  Costs low;
  Costs high;
};

// Returns boxes that do not overlap, and that cover all the costs below `limit` which none of `front` beats.
std::vector<CostBox> unbeaten_region(std::vector<Costs> front, Costs limit);

}  // namespace onward
