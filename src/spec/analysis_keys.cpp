#include "spec/analysis_keys.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/name_index.h"
#include "base/path.h"
#include "formats/matches.h"
#include "formats/readers.h"
#include "formats/tensorboard_events.h"
#include "spec/search_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

constexpr const char* kGoalDescription = "Which way is better";
constexpr const char* kStreamDescription = "Which of the saved outputs to read";

// Returns the type of an enum whose values, from `first` on, have these names.
template <class Enum>
ValueType<Enum> enum_type(const Strings& names, Enum first = {}) {
  return {takes::choice(names).schema, [=](const YamlNode& node, std::string_view key) {
            return static_cast<Enum>(static_cast<size_t>(first) + read_choice(node, key, names));
          }};
}

ValueType<Goal> goal_type() { return enum_type<Goal>({"min", "max"}); }

ValueType<LogStream> stream_type() { return enum_type({"stdout", "stderr"}, LogStream::out); }

void read_metric_pattern(MetricRule& rule, const YamlNode& node) {
  const std::string text = read_text(node, "regex");
  rule.regex = at_node(node, [&] { return Pattern(text); });
  const bool names_value = rule.regex->group_named("value") > 0;
  if (!names_value && rule.regex->groups() > (has_step_group(*rule.regex) ? 2 : 1)) {
    throw node.place.error(
        "only the value goes in ( ), and its step in (?P<step> ). Write the other groups as (?: ).");
  }
}

const Keys<MetricRule>& metric_keys() {
  static const Keys<MetricRule> keys{
      {"regex", takes::scalar(), read_metric_pattern,
       "An RE2 pattern for the saved output, with the value in ( ) and any step in (?P<step> )"},
      {"stream", stream_type(), &MetricRule::stream, kStreamDescription},
      {"from", takes::text(), &MetricRule::from, "The metric whose samples to take"},
      {"reduce", enum_type<Reduce>(words_of("last first min max mean median sum")), &MetricRule::reduce,
       "How samples become one value"},
      {"discard", takes::count(0, 1'000'000'000), &MetricRule::discard, "Drop this many first samples"},
      {"goal", goal_type(), &MetricRule::goal, kGoalDescription},
      {"unit", takes::text(), &MetricRule::unit, "For tables, such as ms or bytes"}};
  return keys;
}

MetricRule read_metric(const YamlEntry& entry) {
  MetricRule rule{entry.key, entry.key};
  const YamlNode& node = entry.node;
  if (node.is_null()) return rule;
  if (!node.is_map()) {
    throw wrong_type(node, entry.key, R"(a map, such as {regex: 'loss: (\S+)', goal: min})");
  }
  metric_keys().read_section(node, entry.key, rule);
  if (rule.regex && given(node, "from")) {
    throw given(node, "regex")->place.error("give 'regex' or 'from', not both.");
  }
  if (const YamlNode* stream = given(node, "stream"); stream && !rule.regex) {
    throw stream->place.error("'stream' says where to look for a 'regex', and there is none.");
  }
  return rule;
}

void read_collected_file(Collector& collector, const YamlNode& node) {
  collector.file = read_text(node, "file");
  // A file outside the output folder is not the attempt's own, and the next trial may have written over it.
  if (!stays_inside(collector.file) || contains(collector.file, "{{")) {
    throw node.place.error(
        "'file' is a path or a shell pattern inside the attempt's output folder, with no placeholder. Have "
        "the command write to {{output_dir}}, or to {{checkpoint_dir}} and add 'in: checkpoint_dir'.");
  }
}

const Keys<Collector>& collector_keys() {
  static const Keys<Collector> keys{
      {"stream", stream_type(), &Collector::stream, kStreamDescription},
      {"file", takes::scalar(), read_collected_file,
       "A path or a shell pattern, in which ** stands for any folders"},
      {"in", takes::choice({"output_dir", "checkpoint_dir"}),
       [](Collector& collector, size_t folder) { collector.is_in_checkpoint_dir = folder == 1; },
       "Which of the attempt's folders has the file"},
      {"step", takes::text(), &Collector::step_key, "The key or column that holds the step"},
      {"format", takes::choice(format_names()),
       [](Collector& collector, size_t position) { collector.format = format_names()[position]; },
       "By default a stream is json, and a file is recognised"}};
  return keys;
}

Collector read_collector(const YamlNode& node) {
  Collector collector;
  collector_keys().read_section(node, "collect", collector);
  if (!given(node, "file") == !given(node, "stream")) {
    throw node.place.error("give either a 'file' or a 'stream', as in {stream: stdout, format: json}.");
  }
  if (collector.file.empty() && collector.format.empty()) collector.format = kJsonFormat;
  if (collector.file.empty() && (given(node, "in") || collector.format == kTensorBoardFormat)) {
    throw node.place.error("'in' and 'format: tensorboard' need a 'file', not a 'stream'.");
  }
  if (collector.format.empty() && is_event_file(collector.file)) collector.format = kTensorBoardFormat;
  if (given(node, "step") && collector.format == kTensorBoardFormat) {
    throw given(node, "step")->place.error("TensorBoard's files have a step for each value. Remove 'step'.");
  }
  if (collector.step_key == "step") collector.step_key.clear();
  return collector;
}

const Keys<Objective>& objective_keys() {
  static const Keys<Objective> keys{{"metric", takes::text(), &Objective::metric, "The metric's name"},
                                    {"goal", goal_type(), &Objective::goal, kGoalDescription}};
  return keys;
}

// Reads `derive`, and puts each formula after those that it uses.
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

struct AnalysisContext {
  const Strings& parameter_names;
  AnalysisKeys keys;
};

void read_metrics(AnalysisContext& context, const YamlNode& node) {
  for (const YamlEntry& entry : read_map(node, "metrics")) context.keys.rule(entry.key) = read_metric(entry);
}

void read_collect(AnalysisContext& context, const YamlNode& node) {
  for (const YamlNode* item : read_items(node)) context.keys.collect.push_back(read_collector(*item));
}

void read_derive(AnalysisContext& context, const YamlNode& node) {
  context.keys.derive = DeriveReader(node, context.parameter_names).read();
}

Objective read_one_objective(const AnalysisKeys& keys, const YamlNode& node) {
  Objective objective;
  objective_keys().read_section(node, "objective", objective);
  const MetricRule* rule = keys.rule_for(objective.metric);
  const bool has_goal = given(node, "goal");
  if (objective.metric.empty() || !(has_goal || (rule && rule->goal))) {
    throw node.place.error("'objective' needs both keys, as in {metric: loss, goal: min}.");
  }
  if (!has_goal) objective.goal = rule->goal.value_or(Goal::min);
  return objective;
}

void read_objective(AnalysisContext& context, const YamlNode& node) {
  constexpr size_t kMaxObjectives = 8;
  std::vector<Objective> all;
  for (const YamlNode* item : read_items(node)) {
    Objective objective = read_one_objective(context.keys, *item);
    if (std::ranges::count(all, objective.metric, &Objective::metric) > 0) {
      throw item->place.error(fmt::format("'{}' is an objective twice.", objective.metric));
    }
    if (all.size() == kMaxObjectives) {
      throw item->place.error(fmt::format("there are more objectives than the limit of {}.", kMaxObjectives));
    }
    all.push_back(std::move(objective));
  }
  if (all.empty()) throw node.place.error("the list of objectives is empty.");
  context.keys.objective = all.front();
  context.keys.other_objectives.assign(all.begin() + 1, all.end());
}

void read_constraints(AnalysisContext& context, const YamlNode& node) {
  constexpr size_t kMaxConstraints = 20;
  for (const YamlNode* item : read_items(node)) {
    if (context.keys.constraints.size() == kMaxConstraints) {
      throw item->place.error(
          fmt::format("there are more constraints than the limit of {}.", kMaxConstraints));
    }
    const std::string text = read_text(*item, "constraints");
    context.keys.constraints.push_back(
        at_node(*item, [&] { return Constraint(text, context.parameter_names); }));
  }
}

const Keys<AnalysisContext>& analysis_key_table() {
  static const Keys<AnalysisContext> keys{
      {"metrics", takes::map_of(metric_keys().type().schema), read_metrics,
       "How each metric's value is made. A change reruns nothing."},
      {"collect", takes::section_or_list(collector_keys().type()), read_collect,
       "Output and files to read metrics from"},
      {"derive", takes::map_of(takes::scalar().schema), read_derive,
       "Metrics as SQLite expressions over parameters and metrics"},
      {"objective", takes::section_or_list(objective_keys().type()), read_objective,
       "What a search optimises"},
      {"constraints", takes::scalar_or_list(), read_constraints,
       "Expressions over parameters and metrics. A trial that breaks one never wins."}};
  return keys;
}

}  // namespace

const std::vector<KeyInfo>& analysis_key_infos() { return analysis_key_table().infos(); }

const MetricRule* AnalysisKeys::rule_for(std::string_view metric) const {
  const auto found = rule_positions.find(metric);
  return found == rule_positions.end() ? nullptr : &metrics[found->second];
}

MetricRule& AnalysisKeys::rule(const std::string& metric) {
  const auto [position, is_new] = rule_positions.emplace(metric, metrics.size());
  return is_new ? metrics.emplace_back(MetricRule{metric, metric}) : metrics[position->second];
}

AnalysisKeys read_analysis_keys(const YamlNode& scenario, const Strings& parameter_names) {
  AnalysisContext context{parameter_names};
  analysis_key_table().read(scenario, context);
  AnalysisKeys keys = std::move(context.keys);
  if (given(scenario, "pytest")) {
    // These samples are the rounds of pytest-benchmark. It fills a fixed time with them, so `wall_s` says
    // nothing of its speed. A plain test has no rounds.
    const bool has_goal = keys.objective || std::ranges::any_of(keys.metrics, [](const MetricRule& rule) {
                            return rule.goal.has_value();
                          });
    MetricRule& rounds = keys.rule("time_s");
    rounds.reduce = rounds.reduce.value_or(Reduce::mean);
    rounds.fallback = "wall_s";
    if (!has_goal) rounds.goal = Goal::min;
  }
  keys.maximized_parameter = parameter_to_maximize(scenario);
  if (!keys.objective) return keys;
  Hasher hasher;
  for (const char* key : {"objective", "metrics", "collect", "derive", "pbt"}) {
    hasher.add(given(scenario, key) ? given(scenario, key)->value().canonical() : "");
  }
  for (const Constraint& constraint : keys.constraints) hasher.add(constraint.text());
  keys.fingerprint = hasher.digest() >> 1 | 1;
  return keys;
}

const Strings& builtin_metric_names() {
  static const Strings names{"wall_s", "user_s", "system_s", "max_rss_bytes"};
  return names;
}

}  // namespace onward
