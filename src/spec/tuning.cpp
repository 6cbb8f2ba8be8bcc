#include "spec/tuning.h"

#include <cmath>
#include <set>

#include "base/hash.h"
#include "spec/nodes.h"
#include "spec/spec.h"

namespace onward {
namespace {

double read_number(const YamlNode& node, std::string_view key, std::string_view wanted = "a number",
                   bool (*is_allowed)(double) = nullptr) {
  const double number = node.is_scalar() && Value::infer(node.text).is(Value::Kind::number)
                            ? Value::infer(node.text).as_number()
                            : NAN;
  if (!(std::abs(number) < 1e300) || (is_allowed && !is_allowed(number))) throw wrong_type(node, key, wanted);
  return number;
}

const YamlNode& required(const YamlNode& node, std::string_view section, std::string_view key,
                         std::string_view example) {
  if (const YamlNode* found = given(node, key)) return *found;
  throw node.place.error(fmt::format("'{}' needs '{}', as in {}: {}.", section, key, key, example));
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
    check_keys(entry.node, entry.key, {"uniform", "log_uniform", "int", "choice", "step", "log"});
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

}  // namespace

Search read_search(const YamlNode& node) {
  check_keys(node, "search", {"method", "trials", "space"});
  const YamlNode* method = given(node, "method");
  const YamlNode& space = required(node, "search", "space", "{lr: {log_uniform: [1e-5, 1e-1]}}");
  Search search{
      method ? static_cast<Method>(read_choice(*method, "method", "random sobol tpe")) : Method::random,
      read_count(required(node, "search", "trials", "50"), "trials", 1, kMaxSearched),
      read_space(space, "space")};
  search.fingerprint =
      Hasher().add(static_cast<uint64_t>(search.method)).add(space.value().canonical()).digest();
  // So that the order of the keys changes no draw.
  std::ranges::sort(search.space, {}, &Domain::name);
  return search;
}

Asha read_asha(const YamlNode& node) {
  check_keys(node, "asha", {"min_steps", "factor"});
  Asha asha;
  if (const YamlNode* value = given(node, "min_steps")) {
    asha.min_steps = read_integer(*value, "min_steps", 1, kMaxSteps);
  }
  if (const YamlNode* value = given(node, "factor")) {
    asha.factor = read_number(*value, "factor", "a number of 1.1 or more", [](double x) { return x >= 1.1; });
  }
  return asha;
}

Pbt read_pbt(const YamlNode& node) {
  check_keys(node, "pbt", {"interval", "burn_in", "quantile", "resample", "factors", "sync", "mutate"});
  Pbt pbt{read_integer(required(node, "pbt", "interval", "100"), "interval", 1, kMaxSteps)};
  pbt.mutate = read_space(required(node, "pbt", "mutate", "{lr: {log_uniform: [1e-4, 1e-1]}}"), "mutate");
  if (const YamlNode* value = given(node, "burn_in")) {
    pbt.burn_in = read_integer(*value, "burn_in", 0, kMaxSteps);
  }
  if (const YamlNode* value = given(node, "quantile")) {
    pbt.quantile = read_number(*value, "quantile", "a number from 0 to 0.5",
                               [](double x) { return x >= 0 && x <= 0.5; });
  }
  if (const YamlNode* value = given(node, "resample")) {
    pbt.resample =
        read_number(*value, "resample", "a number from 0 to 1", [](double x) { return x >= 0 && x <= 1; });
  }
  if (const YamlNode* value = given(node, "sync")) pbt.sync = read_boolean(*value, "sync");
  if (const YamlNode* factors = given(node, "factors")) {
    pbt.factors.clear();
    for (const YamlNode* factor : read_items(*factors)) {
      pbt.factors.push_back(
          read_number(*factor, "factors", "numbers above zero", [](double x) { return x > 0; }));
    }
    if (pbt.factors.empty()) throw wrong_type(*factors, "factors", "one number or more");
  }
  return pbt;
}

}  // namespace onward
