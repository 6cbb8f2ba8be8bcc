#include "spec/command_builder.h"

#include "base/hash.h"
#include "spec/arguments.h"
#include "spec/config_file.h"

namespace onward {

const Strings& builtin_placeholders() {
  static const Strings names{"trial",          "repeat",      "seed",        "port",         "output_dir",
                             "checkpoint_dir", "params_file", "args",        "steps",        "stop_step",
                             "resume_from",    "resume_args", "config_file", "service_port", "spec_dir"};
  return names;
}

bool differs_for_each_trial(std::string_view builtin) {
  return !is_one_of(builtin, "args steps service_port spec_dir");
}

bool is_trial_variable(std::string_view name) {
  return is_one_of(
      name,
      "ONWARD_TRIAL ONWARD_ATTEMPT ONWARD_PARAMS ONWARD_SEED ONWARD_METRICS ONWARD_OUTPUT_DIR "
      "ONWARD_CHECKPOINT_DIR ONWARD_PORT ONWARD_START_STEP ONWARD_RESUME_FROM ONWARD_STOP_STEP "
      "ONWARD_TOTAL_STEPS ONWARD_STOP_FILE ONWARD_WORKER ONWARD_OBJECTIVE ONWARD_RUNGS ONWARD_INTERVAL "
      "ONWARD_TRAINER ONWARD_NOTES_FILE ONWARD_FUNCTION ONWARD_SNAPSHOT ONWARD_SNAPSHOT_OF ONWARD_REUSE "
      "ONWARD_VARIABLES_FILE ONWARD_SERVICE_PORT");
}

CommandBuilder::CommandBuilder(LaunchSpec launch_spec)
    : launch_spec_(std::move(launch_spec)),
      command_(launch_spec_.full_command()),
      before_(launch_spec_.before),
      after_(launch_spec_.after) {
  std::string all_text;
  for (const CommandText* text : {&launch_spec_.command, &launch_spec_.before, &launch_spec_.after}) {
    all_text += text->script + join(text->arguments, " ");
  }
  const auto mention = [&](const std::vector<Placeholder>& placeholders) {
    for (const Placeholder& placeholder : placeholders) add_unique(mentioned_, placeholder.name);
  };
  for (const Command* command : {&command_, &before_, &after_}) mention(command->placeholders());
  for (const std::string& argument : launch_spec_.resume_args) {
    mention(resume_args_.emplace_back(Template::parse(argument)).placeholders);
  }
  for (const auto& [name, value] : launch_spec_.env) {
    if (!value) continue;
    mention(env_.emplace(name, Template::parse(*value)).first->second.placeholders);
    all_text += *value;
  }
  for (const auto& [name, text] : launch_spec_.config.templates) {
    mention(config_templates_.emplace(name, Template::parse(text)).first->second.placeholders);
  }
  if (launch_spec_.makes_folders || launch_spec_.checkpoints.expected ||
      contains(all_text, "ONWARD_OUTPUT_DIR")) {
    add_unique(mentioned_, "output_dir");
  }
  if (launch_spec_.makes_folders || launch_spec_.checkpoints.expected ||
      contains(all_text, "ONWARD_CHECKPOINT_DIR")) {
    add_unique(mentioned_, "checkpoint_dir");
  }
  if (contains(all_text, "ONWARD_SERVICE_PORT")) add_unique(mentioned_, "service_port");
  if (const std::optional<ServiceSpec>& service = launch_spec_.service) {
    service_ = std::make_shared<CommandBuilder>(LaunchSpec{.command = service->command,
                                                           .before = service->ready,
                                                           .env = service->env,
                                                           .spec_dir = launch_spec_.spec_dir,
                                                           .args = launch_spec_.args});
  }
}

uint64_t CommandBuilder::service_key(const Fields& params, const std::string& directory,
                                     const ResourceRequest& needs) const {
  if (!service_) return 0;
  const LaunchContext context{.params = params};
  Hasher hasher;
  hasher.add(directory)
      .add(needs.cpu_shares)
      .add(needs.gpu_shares ? *needs.gpu_shares + 1 : 0)
      .add(needs.memory_bytes);
  // The values are hashed and not filled in, which could throw for one that its place cannot hold.
  const CommandText& command = service_->launch_spec_.command;
  hasher.add(command.script).add(Value::list_of_text(command.arguments).to_json());
  for (const Placeholder& placeholder : service_->command_.placeholders()) {
    hasher.add(text_for(placeholder, service_->lookup(context)));
  }
  for (const auto& [name, value] : service_->spec_variables(context)) {
    hasher.add(value ? name + "=" + *value : name);
  }
  return hasher.digest() >> 1 | 1;
}

Template::Lookup CommandBuilder::lookup(const LaunchContext& context) const {
  return [this, &context](const std::string& name) {
    if (const Value* param = find_field(context.params, name)) return *param;
    if (name == "trial") return Value::text(to_string(context.trial));
    if (name == "repeat") return Value::integer(context.repeat);
    if (name == "seed") return Value::integer(launch_spec_.seed + context.repeat);
    if (name == "port") return Value::integer(context.port);
    if (name == "service_port") return Value::integer(context.service_port);
    if (name == "spec_dir") return Value::text(launch_spec_.spec_dir);
    if (name == "output_dir") return Value::text(context.output_dir);
    if (name == "checkpoint_dir") return Value::text(context.checkpoint_dir);
    if (name == "params_file") return Value::text(context.params_file);
    if (name == "args") return Value::list_of_text(params_as_arguments(context.params, launch_spec_.args));
    if (name == "config_file") return Value::text(context.config_file);
    if (name == "steps") return Value::integer(context.total_steps);
    if (name == "stop_step") return Value::integer(context.stop_step);
    if (name == "resume_from") return Value::text(context.resume_from);
    if (name != "resume_args") return Value();
    Strings arguments;
    for (const Template& argument : resume_args_) {
      if (!context.resume_from.empty()) argument.append_arguments(lookup(context), arguments);
    }
    return Value::list_of_text(arguments);
  };
}

std::string CommandBuilder::config_text(const LaunchContext& context) const {
  const Template::Lookup known = lookup(context);
  const auto filled = [&](const Template& text) {
    if (text.placeholders.size() > 1 || !join(text.literals, "").empty()) {
      return Value::text(text.render(known));
    }
    const Placeholder& only = text.placeholders.front();
    return only.name == "resume_from" && context.resume_from.empty() ? Value() : value_for(only, known);
  };
  ConfigFile file(launch_spec_.config);
  // A section is set before the keys inside it, or it would replace them.
  Fields params = context.params;
  std::ranges::stable_sort(params, {},
                           [](const Field& param) { return std::ranges::count(param.name, '.'); });
  for (const auto& [name, value] : params) {
    if (contains(launch_spec_.config.left_out, name)) continue;
    const auto text = config_templates_.find(name);
    const bool is_template =
        text != config_templates_.end() && value.spelling() == launch_spec_.config.templates.at(name);
    file.set(name, is_template ? filled(text->second) : value);
  }
  return file.text();
}

std::optional<std::string> fill_variable(Template value, const Template::Lookup& lookup) {
  for (Placeholder& placeholder : value.placeholders) {
    if (placeholder.flag != "") continue;
    if (lookup(placeholder.name).is(Value::Kind::null)) return std::nullopt;
    placeholder.flag.reset();
  }
  return value.render(lookup);
}

std::vector<Variable> constant_variables(const EnvTemplates& env, const Fields& constants) {
  const auto lookup = [&](const std::string& name) { return *find_field(constants, name); };
  const auto is_constant = [&](const Placeholder& placeholder) {
    return find_field(constants, placeholder.name) != nullptr;
  };
  std::vector<Variable> variables;
  for (const auto& [name, written] : env) {
    const Template value = Template::parse(written.value_or(""));
    if (!std::ranges::all_of(value.placeholders, is_constant)) continue;
    variables.push_back({name, written ? fill_variable(value, lookup) : std::nullopt});
  }
  return variables;
}

std::vector<Variable> CommandBuilder::spec_variables(const LaunchContext& context) const {
  std::vector<Variable> variables;
  for (const auto& [name, value] : launch_spec_.env) {
    variables.push_back({name, value ? fill_variable(env_.at(name), lookup(context)) : std::nullopt});
  }
  return variables;
}

std::vector<Variable> CommandBuilder::trial_variables(const LaunchContext& context) const {
  const auto steps = [&](int64_t step) {
    return context.total_steps > 0 ? std::optional(std::to_string(step)) : std::nullopt;
  };
  std::vector<Variable> variables{
      {"ONWARD_TRIAL", to_string(context.trial)},
      {"ONWARD_ATTEMPT", std::to_string(context.attempt)},
      {"ONWARD_PARAMS", to_json(context.params)},
      {"ONWARD_SEED", std::to_string(launch_spec_.seed + context.repeat)},
      {"ONWARD_METRICS", context.metrics_file},
      {"ONWARD_OUTPUT_DIR", context.output_dir},
      {"ONWARD_CHECKPOINT_DIR", context.checkpoint_dir},
      {"ONWARD_PORT", std::to_string(context.port)},
      {"ONWARD_STOP_FILE", context.stop_file},
      {"ONWARD_RESUME_FROM", context.resume_from.empty() ? std::nullopt : std::optional(context.resume_from)},
      {"ONWARD_START_STEP", std::to_string(context.start_step)},
      {"ONWARD_STOP_STEP", steps(context.stop_step)},
      {"ONWARD_TOTAL_STEPS", steps(context.total_steps)}};
  const auto add_unless_empty = [&](const char* name, const std::string& value) {
    if (!value.empty()) variables.push_back({name, value});
  };
  Strings rungs;
  for (const int64_t rung : launch_spec_.rungs) rungs.push_back(std::to_string(rung));
  // A trainer's callback would wait in vain for a metric that only a `regex` finds.
  const std::vector<MetricPattern>& patterns = launch_spec_.patterns;
  const bool is_matched =
      std::ranges::find(patterns, launch_spec_.objective, &MetricPattern::metric) != patterns.end();
  add_unless_empty("ONWARD_OBJECTIVE", is_matched ? "" : launch_spec_.objective);
  add_unless_empty("ONWARD_RUNGS", join(rungs, ","));
  add_unless_empty("ONWARD_INTERVAL", launch_spec_.interval > 0 ? std::to_string(launch_spec_.interval) : "");
  add_unless_empty("ONWARD_TRAINER", launch_spec_.trainer);
  add_unless_empty("ONWARD_NOTES_FILE", launch_spec_.takes_notes() ? context.notes_file : "");
  add_unless_empty("ONWARD_SERVICE_PORT", service_ ? std::to_string(context.service_port) : "");
  add_unless_empty("ONWARD_REUSE", launch_spec_.reuse ? "1" : "");
  add_unless_empty("ONWARD_SNAPSHOT", launch_spec_.snapshot);
  add_unless_empty("ONWARD_SNAPSHOT_OF", launch_spec_.snapshot_of);
  return variables;
}

std::vector<Variable> rank_variables(uint32_t rank, const ResourceRequest& needs, const Rendezvous& master) {
  const uint32_t each = needs.ranks_per_node();
  return {{"RANK", std::to_string(rank)},
          {"WORLD_SIZE", std::to_string(needs.ranks)},
          {"LOCAL_RANK", std::to_string(rank % each)},
          {"LOCAL_WORLD_SIZE", std::to_string(each)},
          {"GROUP_RANK", std::to_string(rank / each)},
          {"GROUP_WORLD_SIZE", std::to_string(needs.nodes())},
          {"MASTER_ADDR", master.address.empty() ? "127.0.0.1" : master.address},
          {"MASTER_PORT", std::to_string(master.port)}};
}

}  // namespace onward
