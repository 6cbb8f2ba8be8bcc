#include "tuning/samplers/random_sampler.h"

namespace onward {
namespace {

class RandomSampler final : public Sampler {
 public:
  std::string_view name() const override { return "random"; }
  std::vector<Point> propose(const SampleRequest& request, Random& random) const override {
    return {random_point(request.space.size(), random)};
  }
};

}  // namespace

const Sampler& random_sampler() {
  static const RandomSampler sampler;
  return sampler;
}

}  // namespace onward
