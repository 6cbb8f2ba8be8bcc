#pragma once

#include <optional>

#include "base/text.h"
#include "spec/template.h"
#include "spec/yaml.h"

namespace onward {

// CPUs and GPUs are counted in thousandths, so that fractions add up exactly.
constexpr uint32_t kWhole = 1000;

// What one trial declares, for all its ranks on one node together. Nothing else is reserved for it.
struct ResourceRequest {
  uint32_t cpu_shares = 0;
  std::optional<uint32_t> gpu_shares;  // 0 hides the GPUs; absent leaves them as they are
  uint64_t memory_bytes = 0;
  uint32_t ranks = 0;  // on all nodes. 0: not given, so the command gets none of torchrun's variables
  uint32_t more_nodes = 0;

  uint32_t nodes() const { return more_nodes + 1; }
  uint32_t world_size() const { return ranks == 0 ? 1 : ranks; }
  uint32_t ranks_per_node() const { return world_size() / nodes(); }
  bool operator==(const ResourceRequest&) const = default;
};

// "2 GPUs", "0.5 CPU"
std::string describe_shares(uint32_t shares, std::string_view unit);

// The spec's `resources`, in which each amount may hold placeholders.
class Resources {
 public:
  Resources() = default;
  Resources(const YamlNode& node, const Strings& parameter_names);

  bool is_declared() const { return cpus_ || gpus_ || memory_ || nodes_; }
  bool limits_memory() const { return memory_.has_value(); }
  bool may_span_nodes() const { return nodes_.has_value(); }
  bool may_take_gpus() const;

  // Throws, with the place in the spec, if a parameter gives no valid amount.
  ResourceRequest needs_of(const Fields& params) const;

 private:
  struct Amount {
    Template text;
    SourceLocation place;
  };

  std::optional<Amount> cpus_;
  std::optional<Amount> gpus_;
  std::optional<Amount> memory_;
  std::optional<Amount> ranks_;
  std::optional<Amount> nodes_;
};

}  // namespace onward
