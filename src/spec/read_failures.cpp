#include "spec/read_failures.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "spec/nodes.h"
#include "spec/read_grid.h"

namespace onward {
namespace {

ClassifyRule read_rule(const YamlNode& node) {
  check_keys(node, "classify", {"match", "status"});
  const YamlNode* match = node.find("match");
  const YamlNode* status = node.find("status");
  if (!match || !status) {
    throw node.place.error("a rule needs both keys, as in {match: 'Unsupported dtype', status: skipped}.");
  }

  ClassifyRule rule{read_text(*match, "match")};
  if (at_node(*match, [&] { return Pattern(rule.match); }).is_in("")) {
    throw match->place.error("this pattern matches an empty line, and so nearly any output.");
  }
  const Strings allowed{"ok", "failed", "oom", "skipped", "timeout", "stalled", "diverged", "interrupted"};
  const std::string name = read_text(*status, "status");
  const auto given_status = contains(allowed, name) ? status_named(name) : std::nullopt;
  if (!given_status) {
    throw status->place.error(
        fmt::format("a rule cannot give the status '{}'. {}", name, suggest(name, allowed, "It can give")));
  }
  rule.status = *given_status;
  return rule;
}

std::string read_monotonic(const YamlNode& node, const Strings& parameter_names, const Grid& grid) {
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

}  // namespace

void read_failure_keys(const YamlNode& node, const Strings& parameter_names, Scenario& scenario) {
  if (const YamlNode* rules = given(node, "classify")) {
    for (const YamlNode* rule : read_items(*rules)) scenario.launch_spec.classify.push_back(read_rule(*rule));
  }
  const YamlNode* oom = given(node, "oom");
  if (!oom) return;
  check_keys(*oom, "oom", {"retries", "monotonic", "needs_clean_gpu"});
  if (const YamlNode* retries = given(*oom, "retries")) {
    scenario.retries.oom = read_count(*retries, "retries", 0, kMaxRetries);
  }
  if (const YamlNode* needs_clean = given(*oom, "needs_clean_gpu")) {
    scenario.launch_spec.accepts_oom_on_filled_gpu = !read_boolean(*needs_clean, "needs_clean_gpu");
  }
  if (const YamlNode* names = given(*oom, "monotonic")) {
    for (const YamlNode* name : read_items(*names)) {
      add_unique(scenario.monotonic, read_monotonic(*name, parameter_names, scenario.grid));
    }
  }
}

}  // namespace onward
