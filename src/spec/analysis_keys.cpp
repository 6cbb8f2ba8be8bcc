#include "spec/analysis_keys.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/name_index.h"
#include "base/path.h"
#include "formats/readers.h"
#include "spec/nodes.h"

namespace onward {
namespace {

LogStream read_stream(const YamlNode& node) {
  return static_cast<LogStream>(1 + read_choice(node, "stream", "stdout stderr"));
}

Goal read_goal(const YamlNode& node) { return static_cast<Goal>(read_choice(node, "goal", "min max")); }

Objective read_objective(const YamlNode& node, const AnalysisKeys& keys) {
  check_keys(node, "objective", {"metric", "goal"});
  const YamlNode* metric = given(node, "metric");
  const YamlNode* goal = given(node, "goal");
  const MetricRule* rule = metric ? keys.rule_for(read_text(*metric, "metric")) : nullptr;
  if (metric && goal) return {metric->text, read_goal(*goal)};
  if (rule && rule->goal) return {rule->name, *rule->goal};
  throw node.place.error("'objective' needs both keys, as in {metric: loss, goal: min}.");
}

MetricRule read_metric(const YamlEntry& entry) {
  MetricRule rule{entry.key, entry.key};
  const YamlNode& node = entry.node;
  if (node.is_null()) return rule;
  if (!node.is_map()) {
    throw wrong_type(node, entry.key, R"(a map, such as {regex: 'loss: (\S+)', goal: min})");
  }
  check_keys(node, entry.key, {"regex", "stream", "from", "reduce", "discard", "goal", "unit"});
  if (const YamlNode* regex = given(node, "regex")) {
    const std::string text = read_text(*regex, "regex");
    rule.regex = at_node(*regex, [&] { return Pattern(text); });
    if (rule.regex->groups() > 1) {
      throw regex->place.error("only the value goes in ( ). Write the other groups as (?: ).");
    }
    if (given(node, "from")) throw regex->place.error("give 'regex' or 'from', not both.");
  }
  if (const YamlNode* stream = given(node, "stream")) {
    if (!rule.regex) {
      throw stream->place.error("'stream' says where to look for a 'regex', and there is none.");
    }
    rule.stream = read_stream(*stream);
  }
  if (const YamlNode* from = given(node, "from")) rule.from = read_text(*from, "from");
  if (const YamlNode* reduce = given(node, "reduce")) {
    rule.reduce = static_cast<Reduce>(read_choice(*reduce, "reduce", "last first min max mean median sum"));
  }
  if (const YamlNode* discard = given(node, "discard")) {
    rule.discard = read_count(*discard, "discard", 0, 1'000'000'000);
  }
  if (const YamlNode* goal = given(node, "goal")) rule.goal = read_goal(*goal);
  if (const YamlNode* unit = given(node, "unit")) rule.unit = read_text(*unit, "unit");
  return rule;
}

Collector read_collector(const YamlNode& node) {
  check_keys(node, "collect", {"stream", "file", "format"});
  const YamlNode* file = given(node, "file");
  const YamlNode* stream = given(node, "stream");
  if (!file == !stream) {
    throw node.place.error("give either a 'file' or a 'stream', as in {stream: stdout, format: json}.");
  }
  Collector collector;
  if (stream) collector = {.stream = read_stream(*stream), .format = std::string(kJsonFormat)};
  if (const YamlNode* format = given(node, "format")) {
    const Strings names = format_names();
    collector.format = names[read_choice(*format, "format", join(names, " "))];
  }
  if (!file) return collector;
  collector.file = read_text(*file, "file");
  // Anything outside is not the attempt's own, and the next trial may have written over it.
  if (!stays_inside(collector.file) || contains(collector.file, "{{")) {
    throw file->place.error(
        "'file' is a path or a shell pattern inside the attempt's output folder, with no placeholder. Have "
        "the command write to {{output_dir}}.");
  }
  return collector;
}

class DeriveReader {
 public:
  DeriveReader(const YamlNode& node, Strings known)
      : formulas_(read_map(node, "derive")), by_name_(formulas_), known_(std::move(known)) {
    known_.insert(known_.end(), {"scenario", "repeat", "status"});
  }

  std::vector<Derived> read() {
    for (const YamlEntry& entry : formulas_) visit(entry.key, entry.node);
    return std::move(ordered_);
  }

 private:
  void visit(const std::string& name, const YamlNode& formula) {
    if (finished_.contains(name)) return;
    if (contains(known_, name)) {
      throw formula.place.error(
          fmt::format("'{}' is a parameter or a field already. Use another name.", name));
    }
    if (!begun_.insert(name).second) {
      throw formula.place.error(fmt::format("'{}' is derived from itself. Use another name.", name));
    }
    const std::string text = read_text(formula, name);
    Derived derived{name,
                    at_node(formula, [&] { return Expression(text, known_, Expression::Others::allowed); })};
    for (const std::string& used : derived.expression.names()) {
      if (!contains(known_, used)) derived.metrics_used.push_back(used);
      if (const YamlEntry* input = by_name_.find(used)) visit(used, input->node);
    }
    finished_.insert(name);
    ordered_.push_back(std::move(derived));
  }

  const std::vector<YamlEntry>& formulas_;
  NameIndex<YamlEntry, &YamlEntry::key> by_name_;
  Strings known_;
  std::set<std::string> begun_;
  std::set<std::string> finished_;
  std::vector<Derived> ordered_;
};

}  // namespace

const MetricRule* AnalysisKeys::rule_for(std::string_view metric) const {
  const auto found = rule_positions.find(metric);
  return found == rule_positions.end() ? nullptr : &metrics[found->second];
}

MetricRule& AnalysisKeys::rule(const std::string& metric) {
  const auto [position, is_new] = rule_positions.emplace(metric, metrics.size());
  return is_new ? metrics.emplace_back(MetricRule{metric, metric}) : metrics[position->second];
}

AnalysisKeys read_analysis_keys(const YamlNode& scenario, const Strings& parameter_names) {
  AnalysisKeys keys;
  if (const YamlNode* metrics = given(scenario, "metrics")) {
    for (const YamlEntry& entry : read_map(*metrics, "metrics")) keys.rule(entry.key) = read_metric(entry);
  }
  if (const YamlNode* collect = given(scenario, "collect")) {
    for (const YamlNode* item : read_items(*collect)) keys.collect.push_back(read_collector(*item));
  }
  if (const YamlNode* derive = given(scenario, "derive")) {
    keys.derive = DeriveReader(*derive, parameter_names).read();
  }
  const YamlNode* objective = given(scenario, "objective");
  if (!objective) return keys;
  keys.objective = read_objective(*objective, keys);
  Hasher hasher;
  for (const char* key : {"objective", "metrics", "collect", "derive", "pbt"}) {
    hasher.add(given(scenario, key) ? given(scenario, key)->value().canonical() : "");
  }
  keys.fingerprint = hasher.digest() >> 1 | 1;
  return keys;
}

const Strings& builtin_metric_names() {
  static const Strings names{"wall_s", "user_s", "system_s", "max_rss_bytes"};
  return names;
}

}  // namespace onward
