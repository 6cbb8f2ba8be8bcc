#include "spec/service_keys.h"

#include "spec/command_builder.h"
#include "spec/launch_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

const Keys<ServiceSpec>& service_section_keys() {
  static const Keys<ServiceSpec> keys{
      {"command", takes::command(), &ServiceSpec::command,
       "Starts the server in the foreground, on {{service_port}}"},
      {"ready", takes::command(), &ServiceSpec::ready,
       "Is polled until it exits with 0. By default, the port must accept a connection."},
      {"timeout", takes::positive_duration(), &ServiceSpec::timeout,
       "How long the server may take to get ready"},
      {"env", takes::map_of(takes::scalar().schema),
       [](ServiceSpec& service, const YamlNode& node) { read_variables(node, service.env); },
       "Variables for the server alone"}};
  return keys;
}

void read_service(LaunchSpec& launch_spec, const YamlNode& node) {
  service_section_keys().read_section(node, "service", launch_spec.service.emplace());
  required(node, "service", "command", "./server --port {{service_port}}");
}

// A variable that varies with other parameters than the service does would take a new server for each value.
void inherit_variables(ScenarioContext& context, ServiceSpec& service) {
  const Scenario& scenario = context.scenario;
  const CommandBuilder own({.command = service.command, .env = service.env});
  const auto is_shared = [&](const Placeholder& placeholder) {
    const std::string& name = placeholder.name;
    if (!contains(context.spec.parameter_names, name)) return name != "args" && !differs_for_each_trial(name);
    return own.mentions(name) || find_field(scenario.grid.constants, name) ||
           (own.mentions("args") && !contains(scenario.launch_spec.args.omit, name));
  };
  for (const auto& [name, value] : scenario.launch_spec.env) {
    if (service.env.contains(name)) continue;
    const std::vector<Placeholder> used = Template::parse(value.value_or("")).placeholders;
    const auto varying = std::ranges::find_if_not(used, is_shared);
    if (varying == used.end()) {
      service.env[name] = value;
    } else if (contains(context.spec.parameter_names, varying->name)) {
      context.spec.notes.push_back(fmt::format(
          "{}: the service does not get {}, which varies with '{}'. If it should, put it under service.env.",
          context.node.find("env")->find(name)->place.label(), name, varying->name));
    }
  }
}

}  // namespace

const Keys<LaunchSpec>& service_keys() {
  static const Keys<LaunchSpec> keys{{"service", service_section_keys().type(), read_service,
                                      "A server that is started once for all the trials that need the same"}};
  return keys;
}

void finish_service(ScenarioContext& context) {
  std::optional<ServiceSpec>& service = context.scenario.launch_spec.service;
  if (!service) return;
  const SourceLocation& place = context.node.find("service")->place;
  if (context.scenario.pbt || context.scenario.resources.may_span_nodes()) {
    throw place.error(
        "a service stays on one node with one set of values, which rules out 'nodes' and 'pbt'.");
  }
  if (service->env.contains("CUDA_VISIBLE_DEVICES") && context.scenario.resources.may_take_gpus()) {
    throw place.error("Onward sets CUDA_VISIBLE_DEVICES for a service with 'gpus'.");
  }
  const CommandBuilder own({.command = service->command, .before = service->ready, .env = service->env});
  for (const std::string& name : builtin_placeholders()) {
    if (contains(context.spec.parameter_names, name) || !own.mentions(name)) continue;
    if (!differs_for_each_trial(name) && name != "steps") continue;
    throw place.error(fmt::format("{{{{{}}}}} belongs to one trial, and trials share the service.{}", name,
                                  name == "port" ? " Its port is {{service_port}}." : ""));
  }
  inherit_variables(context, *service);
  service->warmup = context.scenario.warmup;
  if (service->ready.empty() &&
      !CommandBuilder({.command = service->command, .env = service->env}).mentions("service_port")) {
    throw place.error(
        "Onward cannot tell when this service is ready. Have it listen on {{service_port}}, or add a command "
        "under 'ready'.");
  }
  if (context.spec.revisions.size() > 1) {
    context.spec.notes.push_back(
        place.label() + ": each revision's service starts once, so the revisions do not take turns.");
  }
}

}  // namespace onward
