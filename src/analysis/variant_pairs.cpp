#include "analysis/variant_pairs.h"

#include <algorithm>
#include <set>

#include "analysis/variants.h"

namespace onward {
namespace {

struct VariantCells {
  Fields values;
  CellList cells;

  // Returns the distinct combinations that the cells have of these names' values.
  std::set<std::string> keys(const Strings& names) const {
    std::set<std::string> found;
    for (const Group* cell : cells) found.insert(canonical_key(cell->values_of(names)));
    return found;
  }

  bool has(const std::string& name) const {
    return std::ranges::any_of(cells,
                               [&](const Group* cell) { return !cell->lookup(name).is(Value::Kind::null); });
  }
};

// Returns the variants, the baseline first.
std::vector<VariantCells> split_variants(const Dataset& data, const std::vector<Group>& groups,
                                         const Variants& by, const VariantChoice& choice, Strings& warnings) {
  const std::string wanted = by.find(choice.baseline, data.rows).canonical();
  std::vector<VariantCells> variants;
  std::unordered_map<std::string, size_t> positions;
  uint64_t without = 0;
  for (const Group& group : groups) {
    const Value value = by.of(*group.example);
    if (value.is(Value::Kind::null) && value.canonical() != wanted &&
        !find_field(group.example->params, choice.by)) {
      ++without;
      continue;
    }
    const auto [position, is_new] = positions.emplace(value.canonical(), variants.size());
    (is_new ? variants.emplace_back(VariantCells{group.values_of(by.names())}) : variants[position->second])
        .cells.push_back(&group);
  }
  if (without > 0) {
    warnings.push_back(
        fmt::format("the comparison leaves out {} with no {}.", count_of(without, "cell"), choice.by));
  }
  if (!positions.contains(wanted)) throw bad_input("no cell has {} = {}.", choice.by, choice.baseline);
  const auto baseline = variants.begin() + static_cast<ptrdiff_t>(positions[wanted]);
  if (variants.size() == 1) {
    throw bad_input("{} has no value other than {}, so there is nothing to compare.", choice.by,
                    choice.baseline);
  }
  std::rotate(variants.begin(), baseline, baseline + 1);
  return variants;
}

// Returns whether the name in `key` only follows from the variant, as the scenario that sets it does, or a
// command that mentions it. No variant then shares a value with the baseline, and pairing does not need it.
bool follows_variant(const std::string& name, const Strings& key, std::span<const VariantCells> variants) {
  const VariantCells& baseline = variants.front();
  // A setting that the baseline lacks, such as LoRA's rank, is judged against the baseline at every value.
  if (!baseline.has(name)) return true;
  const std::set<std::string> known = baseline.keys({name});
  for (const VariantCells& variant : variants.subspan(1)) {
    if (std::ranges::any_of(variant.keys({name}),
                            [&](const std::string& value) { return known.contains(value); })) {
      return false;
    }
  }
  Strings rest = key;
  std::erase(rest, name);
  return std::ranges::all_of(
      name == "scenario" ? variants.first(1) : variants,
      [&](const VariantCells& variant) { return variant.keys(rest).size() == variant.keys(key).size(); });
}

}  // namespace

Pairing pair_variants(const Dataset& data, const std::vector<Group>& groups, const VariantChoice& choice,
                      Strings key) {
  Pairing result{.variants = {}};
  const Variants by(choice.by, data.rows);
  const std::vector<VariantCells> variants = split_variants(data, groups, by, choice, result.warnings);
  const bool is_key_given = !key.empty();
  if (!is_key_given) key = varying_names(groups, by.names());
  std::erase_if(key, [&](const std::string& name) { return contains(by.names(), name); });

  // `shown` tells one variant's cells apart, and `key` is the part of it that finds their baselines.
  Strings shown = key;
  if (!is_key_given) {
    Strings ignored = key;
    std::erase_if(shown, [&](const std::string& name) {
      return std::ranges::all_of(
          variants, [&](const VariantCells& variant) { return variant.keys({name}).size() == 1; });
    });
    key = shown;
    for (const std::string& name : shown) {
      if (follows_variant(name, key, variants)) std::erase(key, name);
    }
    const std::set<std::string_view> used(key.begin(), key.end());
    std::erase_if(ignored, [&](const std::string& name) {
      return used.contains(name) || name == "scenario" || !variants.front().has(name);
    });
    if (!ignored.empty() && choice.by != "scenario") {
      result.warnings.push_back(
          fmt::format("the variants differ not only in {}, but also in {}.", choice.by, join(ignored, ", ")));
    }
  }

  const std::set<std::string_view> pairs_by(key.begin(), key.end());
  const CellList baseline = latest_cells(data, variants.front().cells, key);
  for (const VariantCells& variant : std::span(variants).subspan(1)) {
    for (CellPair& pair : pair_cells(baseline, latest_cells(data, variant.cells, shown), key)) {
      pair.key = variant.values;
      for (const std::string& name : shown) {
        const Group* cell = pair.before && pairs_by.contains(name) ? pair.before : pair.after;
        pair.key.push_back({name, cell ? cell->lookup(name) : Value()});
      }
      pair.variant = result.variants.size();
      result.pairs.push_back(std::move(pair));
    }
    result.variants.push_back(describe_params(variant.values));
  }
  check_cells_pair(result.pairs, key);
  result.key = std::move(shown);
  result.key.insert(result.key.begin(), by.names().begin(), by.names().end());
  return result;
}

}  // namespace onward
