#include "spec/search_keys.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "spec/spec.h"
#include "spec/value_types.h"
#include "tuning/samplers/registry.h"

namespace onward {
namespace {

// The keys of one parameter's range. They depend on each other, so read_space reads them together.
const std::vector<KeyInfo>& domain_keys() {
  const auto range_of = [](std::string_view type) {
    return fmt::format(R"(type: [array, "null"], items: {{type: {}}}, minItems: 2, maxItems: 3)", type);
  };
  static const std::vector<KeyInfo> keys{
      {"uniform", range_of("number"), "A number in [low, high]"},
      {"log_uniform", range_of("number"), "A number in [low, high], on a log scale"},
      {"int", range_of("integer"), "An integer in [low, high], both included"},
      {"choice", R"(type: [array, "null"], minItems: 1)", "One of these values"},
      {"step", R"(type: [number, "null"], exclusiveMinimum: 0)", "Draw only the low end plus whole steps"},
      {"log", takes::flag().schema, "Draw on a log scale"}};
  return keys;
}

void read_choices(const YamlNode& node, Domain& domain) {
  if (!node.is_list() || node.entries.empty()) {
    throw wrong_type(node, "choice", "a list of one value or more");
  }
  std::set<std::string> seen;
  for (const YamlEntry& entry : node.entries) {
    if (seen.insert(domain.choices.emplace_back(entry.node.value()).canonical()).second) continue;
    throw entry.node.place.error(
        fmt::format("'{}' has the value {} twice.", domain.name, domain.choices.back().to_json()));
  }
}

void read_range(const YamlNode& node, const YamlEntry& kind, Domain& domain) {
  const std::vector<YamlEntry>& ends = kind.node.entries;
  if (!kind.node.is_list() || ends.size() < 2 || ends.size() > 3) {
    throw wrong_type(kind.node, kind.key, "[low, high]");
  }
  const bool is_int = kind.key == "int";
  const auto number = [&](const YamlNode& text, std::string_view key) {
    return is_int ? static_cast<double>(read_integer(text, key, -kMaxSteps, kMaxSteps))
                  : read_number(text, key);
  };
  domain.low = number(ends[0].node, kind.key);
  domain.high = number(ends[1].node, kind.key);
  const YamlNode* step = ends.size() == 3 ? &ends[2].node : given(node, "step");
  const YamlNode* log = given(node, "log");
  domain.step = step ? number(*step, "step") : is_int ? 1 : 0;
  domain.is_log = kind.key == "log_uniform" || (log && read_boolean(*log, "log"));
  if (domain.low > domain.high) {
    throw kind.place.error(
        fmt::format("the range of '{}' is [low, high], but its first number is the higher.", domain.name));
  }
  if (domain.is_log && domain.low <= 0) {
    throw kind.place.error(
        fmt::format("'{}' is on a log scale, so its range must be above zero.", domain.name));
  }
  if (step && domain.step <= 0) throw wrong_type(*step, "step", "a number above zero");
}

Space read_space(const YamlNode& node, std::string_view key) {
  Space space;
  for (const YamlEntry& entry : read_map(node, key)) {
    Domain& domain = space.emplace_back(Domain{entry.key});
    if (!entry.node.is_map()) {
      throw wrong_type(entry.node, entry.key, "a map, such as {uniform: [0, 1]} or {choice: [a, b]}");
    }
    check_keys(entry.node, entry.key, domain_keys());
    std::vector<const YamlEntry*> kinds;
    for (const YamlEntry& kind : entry.node.entries) {
      if (!is_one_of(kind.key, "step log") && !kind.node.is_null()) kinds.push_back(&kind);
    }
    if (kinds.size() != 1) {
      throw entry.place.error(
          fmt::format("give '{}' one of uniform, log_uniform, int and choice.", entry.key));
    }
    if (kinds[0]->key == "choice" && (given(entry.node, "step") || given(entry.node, "log"))) {
      throw entry.place.error("a choice takes no 'step' or 'log'.");
    }
    kinds[0]->key == "choice" ? read_choices(kinds[0]->node, domain)
                              : read_range(entry.node, *kinds[0], domain);
  }
  if (space.empty()) throw node.place.error(fmt::format("'{}' names no parameter.", key));
  return space;
}

const Keys<Search>& search_keys() {
  static const Keys<Search> keys{
      {"method", takes::choice(sampler_names()),
       [](Search& search, size_t position) { search.sampler = all_samplers()[position]; },
       "How points are drawn"},
      {"trials", takes::count(1, kMaxSearched), &Search::trials, "Points for each cell of the matrix"},
      {"space", space_type(), &Search::space, "Each parameter's range"}};
  return keys;
}

Search read_search(const YamlNode& node, std::string_view key) {
  const std::vector<const Sampler*>& samplers = all_samplers();
  Search search{samplers.front()};
  search_keys().read_section(node, key, search);
  const YamlNode& space = required(node, key, "space", "{lr: {log_uniform: [1e-5, 1e-1]}}");
  required(node, key, "trials", "50");
  const auto method = static_cast<uint64_t>(std::ranges::find(samplers, search.sampler) - samplers.begin());
  search.fingerprint = Hasher().add(method).add(space.value().canonical()).digest();
  // The domains are sorted so that the order of the keys changes no draw.
  std::ranges::sort(search.space, {}, &Domain::name);
  return search;
}

}  // namespace

ValueType<Search> search_type() { return {search_keys().type().schema, read_search}; }

ValueType<Space> space_type() { return {takes::map_of(section_schema(domain_keys())).schema, read_space}; }

}  // namespace onward
