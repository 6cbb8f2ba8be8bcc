#include "spec/failure_keys.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "spec/grid_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

void read_rule_pattern(ClassifyRule& rule, const YamlNode& node) {
  rule.match = read_text(node, "match");
  if (at_node(node, [&] { return Pattern(rule.match); }).is_in("")) {
    throw node.place.error("this pattern matches an empty line, and so nearly any output.");
  }
}

ValueType<Status> rule_status() {
  const Strings allowed{"ok", "failed", "oom", "skipped", "timeout", "stalled", "diverged", "interrupted"};
  return {fmt::format("enum: [{}]", join(allowed, ", ")), [=](const YamlNode& node, std::string_view key) {
            const std::string name = read_text(node, key);
            if (const auto status = contains(allowed, name) ? status_named(name) : std::nullopt) {
              return *status;
            }
            throw node.place.error(fmt::format("a rule cannot give the status '{}'. {}", name,
                                               suggest(name, allowed, "It can give")));
          }};
}

const Keys<ClassifyRule>& classify_rule_keys() {
  static const Keys<ClassifyRule> keys{
      {"match", takes::scalar(), read_rule_pattern, "An RE2 pattern for a line of stdout or stderr"},
      {"status", rule_status(), &ClassifyRule::status, "The status that it gives"}};
  return keys;
}

void read_classify(ScenarioContext& context, const YamlNode& rules) {
  for (const YamlNode* rule : read_items(rules)) {
    classify_rule_keys().read_section(*rule, "classify",
                                      context.scenario.launch_spec.classify.emplace_back());
    if (!given(*rule, "match") || !given(*rule, "status")) {
      throw rule->place.error("a rule needs both keys, as in {match: 'Unsupported dtype', status: skipped}.");
    }
  }
}

std::string read_monotonic_name(const YamlNode& node, const Strings& parameter_names, const Grid& grid) {
  std::string name = read_text(node, "monotonic");
  if (!contains(parameter_names, name)) {
    throw node.place.error(fmt::format("unknown parameter '{}'. {}", name,
                                       suggest(name, parameter_names, "The parameters are")));
  }
  for (const Value* value : listed_values(grid, name)) {
    if (value->is(Value::Kind::number) || value->is(Value::Kind::null)) continue;
    throw node.place.error(
        fmt::format("'monotonic' compares numbers, but {} can be {}.", name, value->to_json()));
  }
  return name;
}

void read_monotonic(ScenarioContext& context, const YamlNode& names) {
  for (const YamlNode* name : read_items(names)) {
    add_unique(context.scenario.monotonic,
               read_monotonic_name(*name, context.spec.parameter_names, context.scenario.grid));
  }
}

const Keys<ScenarioContext>& oom_keys() {
  static const Keys<ScenarioContext> keys{
      {"retries", takes::count(0, kMaxRetries),
       [](ScenarioContext& context, uint32_t count) { context.scenario.retries.oom = count; },
       "Further attempts, alone on the device"},
      {"monotonic", takes::scalar_or_list(), read_monotonic,
       "Skip the cells that are larger in these parameters"},
      {"needs_clean_gpu", takes::flag(),
       [](ScenarioContext& context, bool needs) {
         context.scenario.launch_spec.accepts_oom_on_filled_gpu = !needs;
       },
       "Whether it counts only on a GPU that no other process had filled"}};
  return keys;
}

void read_oom(ScenarioContext& context, const YamlNode& node) {
  oom_keys().read_section(node, "oom", context);
}

}  // namespace

const Keys<ScenarioContext>& failure_keys() {
  static const Keys<ScenarioContext> keys{
      {"retries", takes::count(0, kMaxRetries),
       [](ScenarioContext& context, uint32_t count) { context.scenario.retries.failure = count; },
       "Further attempts after failed, timeout or stalled"},
      {"oom", oom_keys().type(), read_oom, "What follows when a trial runs out of memory"},
      {"classify",
       takes::section_or_list(node_type(classify_rule_keys().type().schema + ", required: [match, status]")),
       read_classify, "Rules that give a status by a line of output"}};
  return keys;
}

}  // namespace onward
