#include "spec/space_keys.h"

#include <algorithm>
#include <set>

#include "spec/spec.h"
#include "spec/value_types.h"

namespace onward {
namespace {

// The keys of one parameter's range. They depend on each other, so read_domain reads them together.
const std::vector<KeyInfo>& domain_keys() {
  const auto range_of = [](std::string_view type) {
    return fmt::format(R"(type: [array, "null"], items: {{type: {}}}, minItems: 2, maxItems: 3)", type);
  };
  constexpr const char* kPair = R"(type: [array, "null"], items: {type: number}, minItems: 2, maxItems: 2)";
  static const std::vector<KeyInfo> keys{
      {"uniform", range_of("number"), "A number in [low, high]"},
      {"log_uniform", range_of("number"), "A number in [low, high], on a log scale"},
      {"int", range_of("integer"), "An integer in [low, high], both included"},
      {"choice", R"(type: [array, "null"], minItems: 1)", "One of these values"},
      {"normal", kPair, "A number from the normal distribution with this [mean, standard deviation]"},
      {"log_normal", kPair,
       "A number whose natural logarithm is normal, with this [mean, standard deviation]"},
      {"weights", R"(type: [array, "null"], items: {type: number, exclusiveMinimum: 0})",
       "How likely each choice is"},
      {"when", takes::scalar().schema,
       "An expression over other parameters. A point has this one only if it holds."},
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

void read_weights(const YamlNode& node, Domain& domain) {
  if (!node.is_list() || node.entries.size() != domain.choices.size()) {
    throw wrong_type(node, "weights", "a list with a number for each choice");
  }
  double sum = 0;
  for (const YamlEntry& entry : node.entries) {
    sum += domain.weights.emplace_back(read_number(entry.node, "weights", "numbers above zero",
                                                   [](double x) { return x > 0 && x < 1e300; }));
  }
  for (double& weight : domain.weights) weight /= sum;
}

void read_normal(const YamlNode& node, const YamlEntry& kind, Domain& domain) {
  constexpr double kTail = 8;  // in standard deviations
  constexpr const char* kWanted = "[mean, standard deviation]";
  const auto is_positive = [](double x) { return x > 0; };
  if (!kind.node.is_list() || kind.node.entries.size() != 2) throw wrong_type(kind.node, kind.key, kWanted);
  domain.is_log = kind.key == "log_normal";
  domain.mean = read_number(kind.node.entries[0].node, kind.key);
  domain.deviation = read_number(kind.node.entries[1].node, kind.key, "a deviation above zero", is_positive);
  const auto at = [&](double deviations) {
    const double number = domain.mean + deviations * domain.deviation;
    return domain.is_log ? std::exp(number) : number;
  };
  domain.low = at(-kTail);
  domain.high = at(kTail);
  if (!std::isfinite(domain.high - domain.low) || (domain.is_log && domain.low == 0)) {
    throw kind.place.error(
        fmt::format("'{}' would have numbers that are too large or too small.", domain.name));
  }
  const YamlNode* step = given(node, "step");
  if (!step) return;
  domain.step = read_number(*step, "step", "a number above zero", is_positive);
  domain.low = std::max(std::floor(domain.low / domain.step), domain.is_log ? 1.0 : -HUGE_VAL) * domain.step;
  domain.high = std::max(domain.low, std::ceil(domain.high / domain.step) * domain.step);
}

Domain read_domain(const YamlEntry& entry) {
  const YamlNode& node = entry.node;
  if (!node.is_map()) {
    throw wrong_type(node, entry.key, "a map, such as {uniform: [0, 1]} or {choice: [a, b]}");
  }
  check_keys(node, entry.key, domain_keys());
  std::vector<const YamlEntry*> kinds;
  for (const YamlEntry& kind : node.entries) {
    if (!is_one_of(kind.key, "step log weights when") && !kind.node.is_null()) kinds.push_back(&kind);
  }
  if (kinds.size() != 1) {
    throw entry.place.error(
        fmt::format("give '{}' one of uniform, log_uniform, int, normal, log_normal and choice.", entry.key));
  }
  const YamlEntry& kind = *kinds.front();
  const YamlNode* weights = given(node, "weights");
  if (weights && kind.key != "choice") throw weights->place.error("only a choice takes 'weights'.");
  Domain domain{entry.key};
  if (kind.key == "choice") {
    if (given(node, "step") || given(node, "log")) {
      throw entry.place.error("a choice takes no 'step' or 'log'.");
    }
    read_choices(kind.node, domain);
    if (weights) read_weights(*weights, domain);
  } else if (kind.key.ends_with("normal")) {
    if (given(node, "log")) {
      throw entry.place.error("for a normal on a log scale, use 'log_normal' with no 'log'.");
    }
    read_normal(node, kind, domain);
  } else {
    read_range(node, kind, domain);
  }
  return domain;
}

Space read_space(const YamlNode& node, std::string_view key) {
  Space space;
  for (const YamlEntry& entry : read_map(node, key)) space.push_back(read_domain(entry));
  if (space.empty()) throw node.place.error(fmt::format("'{}' names no parameter.", key));
  return space;
}

}  // namespace

ValueType<Space> space_type() { return {takes::map_of(section_schema(domain_keys())).schema, read_space}; }

void read_conditions(const YamlNode& node, Space& space, const Strings& known) {
  for (Domain& domain : space) {
    if (const YamlNode* when = given(*node.find(domain.name), "when")) {
      const std::string text = read_text(*when, "when");
      domain.when = at_node(*when, [&] { return Expression(text, known); });
    }
  }
  std::set<std::string> checked;
  Strings path;
  const std::function<void(const Domain&)> check = [&](const Domain& domain) {
    if (!domain.when || checked.contains(domain.name)) return;
    const YamlNode& when = *node.find(domain.name)->find("when");
    const bool is_cycle = contains(path, domain.name);
    path.push_back(domain.name);
    if (is_cycle) {
      throw when.place.error(fmt::format("this condition depends on itself: {}.", join(path, " needs ")));
    }
    for (const std::string& name : domain.when->names()) {
      if (const auto used = std::ranges::find(space, name, &Domain::name); used != space.end()) check(*used);
    }
    path.pop_back();
    checked.insert(domain.name);
  };
  std::ranges::for_each(space, check);
}

}  // namespace onward
