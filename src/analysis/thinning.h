#pragma once

#include "formats/samples.h"

namespace onward {

constexpr size_t kFewestPoints = 8;

// At most `most` of the points, in their order: the first, the last, and the highest and the lowest of each
// stretch, so that no spike is lost. A stretch that has values that are not finite keeps one of those too.
std::vector<Series::Point> thinned(const std::vector<Series::Point>& points, size_t most);

}  // namespace onward
