#include "spec/search_keys.h"

#include <algorithm>

#include "base/hash.h"
#include "base/suggest.h"
#include "spec/space_keys.h"
#include "spec/value_types.h"
#include "tuning/regression/gaussian_process.h"
#include "tuning/samplers/registry.h"

namespace onward {
namespace {

// `auto` comes last, and leaves Search::sampler null until the rest has been read.
Strings method_names() {
  Strings names = sampler_names();
  names.emplace_back("auto");
  return names;
}

void read_method(Search& search, const YamlNode& node) {
  if (is_one_of(node.text, "bayes bayesian")) {
    throw node.place.error(
        "Onward's Bayesian searches are 'gp' and 'tpe'. 'method: auto' picks one for you.");
  }
  if (node.text == "grid") {
    throw node.place.error(
        "a grid needs no 'search'. List its values under 'matrix', as in matrix: {lr: [0.1, 0.01]}.");
  }
  const size_t position = read_choice(node, "method", method_names());
  search.sampler = position < all_samplers().size() ? all_samplers()[position] : nullptr;
}

void finish_bisection(const YamlNode& node, Search& search) {
  const Domain& domain = search.space.front();
  const YamlNode& range = node.find("space")->entries[0].node;
  if (search.space.size() > 1 || !given(range, "int") || given(range, "when")) {
    throw node.find("space")->place.error(
        "'method: largest' takes one integer parameter, as in space: {batch: {int: [1, 4096]}}. Put others "
        "under "
        "'matrix'.");
  }
  // A limit is only a safeguard here. It leaves room for searching again after edits.
  if (search.trials == 0) search.trials = 8 * (static_cast<uint32_t>(std::log2(domain.size())) + 2);
}

void read_start(Search& search, const YamlNode& node) {
  for (const YamlNode* point : read_items(node)) {
    if (read_map(*point, "start").empty()) throw point->place.error("this entry of 'start' is empty.");
    search.start.push_back(point->value().children());
  }
}

void check_start_point(const YamlNode& node, const Space& space) {
  Strings names;
  for (const Domain& domain : space) names.push_back(domain.name);
  const Value point = node.value();
  for (const YamlEntry& entry : node.entries) {
    const auto domain = std::ranges::find(space, entry.key, &Domain::name);
    if (domain == space.end()) {
      throw entry.place.error(fmt::format("'{}' is not in the search's space. {}", entry.key,
                                          suggest(entry.key, names, "It has")));
    }
    if (!domain->has(entry.node.value())) {
      throw entry.place.error(
          fmt::format("{} is not among the values of '{}'. To run such a cell, list it under 'include'.",
                      entry.node.value().to_json(), entry.key));
    }
    const auto is_given = [&](const std::string& name) { return node.find(name) != nullptr; };
    if (domain->when && std::ranges::all_of(domain->when->names(), is_given) &&
        !domain->when->holds([&](const std::string& name) { return *find_field(point.children(), name); })) {
      throw entry.place.error(
          fmt::format("this point cannot have '{}', which needs {}.", entry.key, domain->when->text()));
    }
  }
}

const Keys<Search>& search_keys() {
  static const Keys<Search> keys{
      {"method", node_type(takes::choice(method_names()).schema), read_method, "How points are drawn"},
      {"start", node_type(R"(type: [array, object, "null"], items: {type: object})"), read_start,
       "Points to try first. What one leaves out is drawn."},
      {"trials", takes::count(1, kMaxSearched), &Search::trials, "Points for each cell of the matrix"},
      {"space", space_type(), &Search::space, "Each parameter's range"}};
  return keys;
}

Search read_search(const YamlNode& node, std::string_view key) {
  const std::vector<const Sampler*>& samplers = all_samplers();
  Search search{samplers.front()};
  search_keys().read_section(node, key, search);
  const YamlNode& space = required(node, key, "space", "{lr: {log_uniform: [1e-5, 1e-1]}}");
  if (search.sampler && search.sampler->bisects()) finish_bisection(node, search);
  if (search.trials == 0) required(node, key, "trials", "50");
  if (!search.sampler) {
    const SamplerChoice choice = choose_sampler(search.space, search.trials);
    search.sampler = choice.sampler;
    search.reason = choice.reason;
  }
  if (search.sampler->is_slow() && search.space.size() > GaussianProcess::kMaxDimensions) {
    throw space.place.error(fmt::format("'method: {}' takes at most {} parameters. Use 'tpe'.",
                                        search.sampler->name(), GaussianProcess::kMaxDimensions));
  }
  const auto method = static_cast<uint64_t>(std::ranges::find(samplers, search.sampler) - samplers.begin());
  search.fingerprint = Hasher().add(method).add(space.value().canonical()).digest();
  if (const YamlNode* start = given(node, "start")) {
    if (search.start.size() > search.trials) {
      throw start->place.error("the points of 'start' count among the 'trials', and there are more of them.");
    }
    search.fingerprint = Hasher().add(search.fingerprint).add(start->value().canonical()).digest();
  }
  // The domains are sorted so that the order of the keys changes no draw.
  std::ranges::sort(search.space, {}, &Domain::name);
  return search;
}

}  // namespace

ValueType<Search> search_type() { return {search_keys().type().schema, read_search}; }

void finish_search(const YamlNode& node, const Grid& grid, Search& search) {
  Strings known = grid.names;
  for (const Computed& computed : grid.computed) std::erase(known, computed.name);
  add_unique(known, "scenario");
  read_conditions(*node.find("space"), search.space, known);
  if (const YamlNode* start = given(node, "start")) {
    for (const YamlNode* point : read_items(*start)) check_start_point(*point, search.space);
  }
}

std::string parameter_to_maximize(const YamlNode& scenario) {
  const YamlNode* search = given(scenario, "search");
  const YamlNode* method = search ? given(*search, "method") : nullptr;
  const YamlNode* space = method && method->text == "largest" ? given(*search, "space") : nullptr;
  return space && !space->entries.empty() ? space->entries[0].key : "";
}

}  // namespace onward
