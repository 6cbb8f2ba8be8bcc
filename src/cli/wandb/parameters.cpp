#include "cli/wandb/parameters.h"

#include <cmath>

#include "cli/wandb/ranges.h"
#include "spec/nodes.h"

namespace onward {
namespace {

// Onward spells null, lists and infinity in its own way, and text in braces could be taken for a macro.
bool is_spelled_alike(const Value& value) {
  if (value.is(Value::Kind::text)) {
    return !contains(value.spelling(), "${") && !contains(value.spelling(), "{{");
  }
  return std::isfinite(value.as_number());
}

// Reads the parameters of a sweep, and those that are nested in them.
class SweepParameterReader {
 public:
  SweepParameterReader(bool is_grid, SweepNotes& notes) : is_grid_(is_grid), notes_(notes) {}

  SweepParameters read(const YamlNode& node) {
    read_group(node, "");
    return result_;
  }

 private:
  void read_group(const YamlNode& node, const std::string& prefix) {
    if (read_map(node, "parameters").empty()) throw node.place.error("'parameters' names no parameter.");
    for (const YamlEntry& entry : node.entries) {
      const std::string name = prefix + entry.key;
      if (!entry.node.is_map()) {
        throw wrong_type(entry.node, name, "a map, such as {value: 1}, {values: [1, 2]} or {min: 1, max: 9}");
      }
      check_dots(node, entry);
      if (name == "args") result_.suits_onward_args = false;
      if (const YamlNode* nested = entry.node.find("parameters")) {
        notes_.add_other_keys(entry.node, "parameters");
        result_.groups.push_back(name);
        result_.suits_onward_args = false;
        read_group(*nested, name + ".");
      } else {
        read_parameter(name, entry.node);
      }
    }
  }

  static void check_dots(const YamlNode& group, const YamlEntry& entry) {
    for (const YamlEntry& other : group.entries) {
      if (!entry.key.starts_with(other.key + ".") || !other.node.find("parameters")) continue;
      throw entry.place.error(fmt::format(
          "'{}' would look like one of the nested parameters of '{}'. Move it there, or rename it.",
          entry.key, other.key));
    }
  }

  void read_parameter(const std::string& name, const YamlNode& node) {
    const std::string distribution = distribution_of(name, node);
    const std::string key = yaml_text(name) + ": ";
    if (distribution == "constant") {
      notes_.add_other_keys(node, "distribution value");
      const YamlNode* value = node.find("value");
      if (!value) throw node.place.error(fmt::format("the constant '{}' needs a 'value'.", name));
      result_.constants.push_back(key + yaml_value(read_value(*value)));
    } else if (distribution.starts_with("categorical")) {
      result_.varied.push_back(key + read_choices(name, node));
    } else if (is_grid_) {
      result_.varied.push_back(key + axis_of(sweep_range_values(name, distribution, node, notes_)));
    } else {
      result_.varied.push_back(key + sweep_range(name, distribution, node, notes_));
    }
  }

  std::string distribution_of(const std::string& name, const YamlNode& node) {
    static const Strings known = words_of(
        "constant categorical categorical_w_probabilities int_uniform uniform q_uniform log_uniform "
        "log_uniform_values q_log_uniform q_log_uniform_values inv_log_uniform inv_log_uniform_values normal "
        "q_normal log_normal q_log_normal beta q_beta");
    if (const YamlNode* named = given(node, "distribution")) {
      return known[read_choice(*named, "distribution", known)];
    }
    if (node.find("values")) return "categorical";
    if (node.find("value")) return "constant";
    const YamlNode* low = given(node, "min");
    const YamlNode* high = given(node, "max");
    if (!low || !high) {
      throw node.place.error(fmt::format(
          "'{}' needs 'value', 'values', 'min' and 'max', a 'distribution', or nested 'parameters'.", name));
    }
    const auto is_integer = [](const YamlNode* end) {
      return parse_integer(replace_all(end->text, "_", "")).has_value();
    };
    if (is_integer(low) != is_integer(high)) {
      notes_.add(node,
                 fmt::format("only one end of '{}' is an integer, so it is taken to be uniform.", name));
    }
    return is_integer(low) && is_integer(high) ? "int_uniform" : "uniform";
  }

  Value read_value(const YamlNode& node) {
    Value value = sweep_value(node, notes_);
    if (!is_spelled_alike(value)) result_.suits_onward_args = false;
    return value;
  }

  std::string axis_of(const std::vector<Value>& values) {
    result_.cells *= static_cast<double>(values.size());
    return yaml_value(Value::list(values));
  }

  // A spec lists each value once, so a repeated value gets the sum of its weights.
  std::string read_choices(const std::string& name, const YamlNode& node) {
    notes_.add_other_keys(node, is_grid_ ? "distribution values" : "distribution values probabilities");
    const YamlNode& listed = required(node, name, "values", "[1, 2]");
    if (!listed.is_list() || listed.entries.empty()) {
      throw wrong_type(listed, "values", "a list of one value or more");
    }
    const YamlNode* chances = is_grid_ ? nullptr : given(node, "probabilities");
    if (chances && (!chances->is_list() || chances->entries.size() != listed.entries.size())) {
      throw wrong_type(*chances, "probabilities", "a list with a number for each value");
    }
    std::vector<Value> values;
    std::vector<Value> weights;
    std::map<std::string, size_t> positions;
    for (size_t i = 0; i < listed.entries.size(); ++i) {
      const double weight = chances ? read_number(chances->entries[i].node, "probabilities",
                                                  "numbers of 0 or more", [](double x) { return x >= 0; })
                                    : 1;
      if (weight == 0) continue;
      const Value value = read_value(listed.entries[i].node);
      const auto [position, is_new] = positions.emplace(value.canonical(), values.size());
      if (is_new) {
        values.push_back(value);
        weights.push_back(Value::number(weight));
        continue;
      }
      weights[position->second] = Value::number(weights[position->second].as_number() + weight);
      notes_.add(listed, fmt::format("'{}' has the value {} again, and the spec lists it once.", name,
                                     yaml_value(value)));
    }
    if (values.empty()) {
      throw node.place.error(fmt::format("each value of '{}' has the probability 0.", name));
    }
    if (is_grid_) return axis_of(values);
    const bool is_weighted = chances || values.size() < listed.entries.size();
    return fmt::format("{{choice: {}{}}}", yaml_value(Value::list(values)),
                       is_weighted ? ", weights: " + yaml_value(Value::list(weights)) : "");
  }

  bool is_grid_;
  SweepNotes& notes_;
  SweepParameters result_;
};

}  // namespace

SweepParameters read_sweep_parameters(const YamlNode& node, bool is_grid, SweepNotes& notes) {
  return SweepParameterReader(is_grid, notes).read(node);
}

}  // namespace onward
