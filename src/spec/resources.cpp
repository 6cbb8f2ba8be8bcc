#include "spec/resources.h"

#include <cmath>

#include "base/number.h"
#include "base/suggest.h"
#include "spec/nodes.h"

namespace onward {
namespace {

constexpr double kMaxUnits = 1e6;
constexpr uint32_t kMaxRanks = 4096;

uint32_t shares_of(const std::string& text, std::string_view key, double least, const SourceLocation& place) {
  const double units = Value::infer(text).is(Value::Kind::number) ? number_value(text) : -1;
  const auto shares = units >= least && units <= kMaxUnits ? static_cast<uint32_t>(units * kWhole + 1e-6) : 1;
  if (!(units >= least && units <= kMaxUnits) || (shares > kWhole && shares % kWhole != 0) ||
      (shares == 0 && units > 0)) {
    throw place.error(
        fmt::format("'{}' takes a whole number, or a fraction of one such as 0.5, not '{}'.", key, text));
  }
  return shares;
}

uint64_t bytes_of(const std::string& text, const SourceLocation& place) {
  const auto bytes = parse_size(text);
  if (!bytes) {
    throw place.error(
        fmt::format("'memory' takes a size such as 512M, 8G, 8GiB or bare bytes, not '{}'.", text));
  }
  if (*bytes < kMiB) {
    throw place.error(
        fmt::format("no program runs in {}. Is a unit missing, as in 8G?", count_of(*bytes, "byte")));
  }
  return *bytes;
}

}  // namespace

std::string describe_shares(uint32_t shares, std::string_view unit) {
  return fmt::format("{} {}{}", spell_number(static_cast<double>(shares) / kWhole), unit,
                     shares > kWhole || shares == 0 ? "s" : "");
}

Resources::Resources(const YamlNode& node, const Strings& parameter_names) {
  check_keys(node, "resources", {"cpus", "gpus", "memory", "ranks", "nodes"});
  const auto read = [&](std::string_view key) -> std::optional<Amount> {
    const YamlNode* value = given(node, key);
    if (!value) return std::nullopt;
    const std::string text = read_text(*value, key);
    Amount amount{at_node(*value, [&] { return Template::parse(text); }), value->place};
    for (const Placeholder& placeholder : amount.text.placeholders) {
      if (contains(parameter_names, placeholder.name)) continue;
      throw value->place.error(fmt::format("unknown placeholder {{{{{}}}}}. {}", placeholder.name,
                                           suggest(placeholder.name, parameter_names, "The parameters are")));
    }
    return amount;
  };
  cpus_ = read("cpus");
  gpus_ = read("gpus");
  memory_ = read("memory");
  ranks_ = read("ranks");
  nodes_ = read("nodes");
  const auto is_fixed = [](const std::optional<Amount>& amount) {
    return !amount || amount->text.placeholders.empty();
  };
  if (is_fixed(cpus_) && is_fixed(gpus_) && is_fixed(memory_) && is_fixed(ranks_) && is_fixed(nodes_)) {
    needs_of({});
  }
}

bool Resources::may_take_gpus() const {
  return gpus_ && (!gpus_->text.placeholders.empty() || Value::infer(gpus_->text.literals.front()).is_true());
}

ResourceRequest Resources::needs_of(const Fields& params) const {
  const auto text_of = [&](const Amount& amount) {
    return amount.text.render([&](const std::string& name) {
      const Value* value = find_field(params, name);
      if (!value) {
        throw amount.place.error(fmt::format("the cell {} has no '{}'.", describe_params(params), name));
      }
      return *value;
    });
  };
  ResourceRequest needs;
  if (ranks_) {
    needs.ranks = read_count({.text = text_of(*ranks_), .place = ranks_->place}, "ranks", 1, kMaxRanks);
  }
  if (nodes_) {
    needs.more_nodes =
        read_count({.text = text_of(*nodes_), .place = nodes_->place}, "nodes", 1, kMaxRanks) - 1;
    if (!ranks_) needs.ranks = needs.nodes();
    if (needs.ranks % needs.nodes() != 0) {
      throw nodes_->place.error(
          fmt::format("{} cannot be spread evenly over {} nodes. 'ranks' counts those of all nodes.",
                      count_of(needs.ranks, "rank"), needs.nodes()));
    }
  }
  // No machine has as much as the cap, which keeps the product in range.
  const auto for_all = [&](uint64_t each, uint64_t cap) {
    return std::min(each, cap / needs.ranks_per_node()) * needs.ranks_per_node();
  };
  constexpr auto kMaxShares = static_cast<uint64_t>(kMaxUnits * kWhole);
  if (cpus_) {
    needs.cpu_shares = for_all(shares_of(text_of(*cpus_), "cpus", 1.0 / kWhole, cpus_->place), kMaxShares);
  }
  if (gpus_) needs.gpu_shares = for_all(shares_of(text_of(*gpus_), "gpus", 0, gpus_->place), kMaxShares);
  if (memory_) needs.memory_bytes = for_all(bytes_of(text_of(*memory_), memory_->place), uint64_t{1} << 62);
  return needs;
}

}  // namespace onward
