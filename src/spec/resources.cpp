#include "spec/resources.h"

#include <cmath>

#include "base/number.h"
#include "base/suggest.h"
#include "spec/value_types.h"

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

const Keys<Resources>& Resources::keys() {
  const auto amount = [](int least) {
    return ValueType<Amount>{
        takes::amount(least).schema, [](const YamlNode& node, std::string_view key) {
          const std::string text = read_text(node, key);
          return Amount{at_node(node, [&] { return Template::parse(text); }), node.place};
        }};
  };
  static const Keys<Resources> table{
      {"cpus", amount(0), &Resources::cpus_, "For each rank: a whole number, or a fraction of one"},
      {"gpus", amount(0), &Resources::gpus_, "For each rank: a whole number, or a fraction of one"},
      {"memory", amount(0), &Resources::memory_, "A limit for each rank, such as 8G"},
      {"ranks", amount(1), &Resources::ranks_, "Copies of the command, with torchrun's variables"},
      {"nodes", amount(1), &Resources::nodes_, "Nodes of a cluster to spread the ranks over"}};
  return table;
}

Resources::Resources(const YamlNode& node, const Strings& parameter_names) {
  keys().read_section(node, "resources", *this);
  bool is_fixed = true;
  for (const std::optional<Amount>& amount : {cpus_, gpus_, memory_, ranks_, nodes_}) {
    if (!amount) continue;
    for (const Placeholder& placeholder : amount->text.placeholders) {
      is_fixed = false;
      if (contains(parameter_names, placeholder.name)) continue;
      throw amount->place.error(
          fmt::format("unknown placeholder {{{{{}}}}}. {}", placeholder.name,
                      suggest(placeholder.name, parameter_names, "The parameters are")));
    }
  }
  if (is_fixed) needs_of({});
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
