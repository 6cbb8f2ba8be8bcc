#pragma once

#include "formats/samples.h"

namespace onward {

// A curve is never thinned to fewer points than this.
constexpr size_t kMinPoints = 8;

// Downsamples a curve to at most `most` points, in their order. It keeps the first, the last, and the highest
// and lowest of each bucket, so that no spike is lost. A bucket with values that are not finite keeps one of
// those too.
std::vector<Series::Point> thinned(const std::vector<Series::Point>& points, size_t most);

}  // namespace onward
