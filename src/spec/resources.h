#pragma once

#include <optional>

#include "base/text.h"
#include "spec/key.h"
#include "spec/template.h"

namespace onward {

// CPUs and GPUs are counted in shares, of which one whole unit has this many, so that fractions add up
// exactly.
constexpr uint32_t kWhole = 1000;

// The resources that one trial asks for, summed over its ranks on one node. Nothing else is reserved for it.
struct ResourceRequest {
  uint32_t cpu_shares = 0;
  std::optional<uint32_t> gpu_shares;  // 0 hides the GPUs. If it is absent, they stay visible.
  uint64_t memory_bytes = 0;
  uint32_t ranks = 0;       // It counts all nodes. With 0, the command gets none of torchrun's variables.
  uint32_t more_nodes = 0;  // It counts the nodes beyond the first.

  uint32_t nodes() const { return more_nodes + 1; }
  uint32_t world_size() const { return ranks == 0 ? 1 : ranks; }
  uint32_t ranks_per_node() const { return world_size() / nodes(); }
  bool operator==(const ResourceRequest&) const = default;
};

// Returns text such as "2 GPUs" or "0.5 CPU".
std::string describe_shares(uint32_t shares, std::string_view unit);

// A scenario's `resources`. Each amount may hold placeholders, so the request differs from cell to cell. The
// object is immutable, and any thread may use it.
class Resources {
 public:
  static const Keys<Resources>& keys();

  Resources() = default;
  // Throws if the section is malformed, or if a placeholder is not among `parameter_names`.
  Resources(const YamlNode& node, const Strings& parameter_names);

  bool is_declared() const { return cpus_ || gpus_ || memory_ || nodes_; }
  bool limits_memory() const { return memory_.has_value(); }
  bool may_span_nodes() const { return nodes_.has_value(); }
  bool may_take_gpus() const;

  // Returns what a cell with these parameters asks for. It throws, with the line of the spec, if a parameter
  // gives no valid amount.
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
