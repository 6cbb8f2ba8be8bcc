#include "tuning/samplers/sobol.h"

#include <boost/random/sobol.hpp>

namespace onward {
namespace {

// Owen's scrambling: whether a bit is flipped depends on the bits above it, which keeps the points as evenly
// spread.
double scrambled(uint32_t bits, uint64_t seed) {
  uint32_t flips = 0;
  for (int depth = 0; depth < 32; ++depth) {
    flips |=
        static_cast<uint32_t>(Hasher().add(seed).add(depth).add(uint64_t{bits} >> (32 - depth)).digest() & 1)
        << (31 - depth);
  }
  return ((bits ^ flips) + 0.5) * 0x1p-32;
}

Point sobol_point(size_t dimensions, uint32_t index, uint64_t seed) {
  // Boost leaves out the first point, the origin, without which the first 2^n are not balanced.
  boost::random::sobol_engine<uint32_t, 32> engine(dimensions);
  if (index > 0) engine.seed(index - 1);
  Point point;
  for (size_t i = 0; i < dimensions; ++i) {
    point.push_back(scrambled(index > 0 ? engine() : 0, Hasher().add(seed).add(i).digest()));
  }
  return point;
}

class SobolSampler final : public Sampler {
 public:
  std::string_view name() const override { return "sobol"; }
  std::vector<Point> propose(const SampleRequest& request, Random& /*random*/) const override {
    return {sobol_point(request.space.size(), request.index, request.seed)};
  }
};

}  // namespace

const Sampler& sobol_sampler() {
  static const SobolSampler sampler;
  return sampler;
}

}  // namespace onward
