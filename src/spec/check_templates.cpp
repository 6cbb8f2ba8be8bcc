#include "spec/check_templates.h"

#include <algorithm>

#include "base/suggest.h"
#include "base/version.h"
#include "spec/cells.h"
#include "spec/command_builder.h"
#include "spec/grid_keys.h"
#include "spec/nodes.h"

namespace onward {
namespace {

// Computed values are known only cell by cell. A later cell that fails the check fails as a trial.
constexpr uint64_t kCellsChecked = 10'000;

std::string braced(std::string_view name) { return fmt::format("{{{{{}}}}}", name); }

class Checker {
 public:
  Checker(const YamlNode& node, const Scenario& scenario, Spec& spec)
      : node_(node), scenario_(scenario), grid_(scenario.grid), spec_(spec) {}

  void check() {
    check_command(node_, "command",
                  at_node(*node_.find("command"), [&] { return scenario_.launch_spec.full_command(); }));
    check_command(node_, "before", scenario_.launch_spec.before);
    check_command(node_, "after", scenario_.launch_spec.after);
    check_texts(node_, "env");
    check_texts(node_, "resume_args");
    if (const std::optional<ServiceSpec>& service = scenario_.launch_spec.service) {
      const YamlNode& section = *node_.find("service");
      check_command(section, "command", service->command);
      check_command(section, "ready", service->ready);
      check_texts(section, "env");
    }
    note_hidden_resume_args();
  }

 private:
  void check_command(const YamlNode& section, std::string_view key, const CommandText& written) {
    const YamlNode* text = given(section, key);
    if (!text) return;
    const Command command = at_node(*text, [&] { return Command(written); });
    for (size_t i = 0; i < command.placeholders().size(); ++i) {
      check_name(command.placeholders()[i], *text);
      if (command.restricts(i)) check_values(command, i, *text);
    }
  }

  void check_texts(const YamlNode& section, std::string_view key) {
    const YamlNode* texts = given(section, key);
    if (!texts) return;
    for (const YamlEntry& entry : texts->entries) {
      const Template value = at_node(entry.node, [&] { return Template::parse(entry.node.text); });
      for (const Placeholder& placeholder : value.placeholders) {
        if (placeholder.name == "resume_args") {
          throw entry.node.place.error("{{resume_args}} can stand only in a command.");
        }
        check_name(placeholder, entry.node);
      }
    }
  }

  void note_hidden_resume_args() {
    const LaunchSpec& launch_spec = scenario_.launch_spec;
    const std::string_view script = trim(launch_spec.command.script);
    if (launch_spec.resume_args.empty() || launch_spec.full_command() == launch_spec.command ||
        !Pattern(R"([|;#]|^(done|fi)$)").is_in(script.substr(script.rfind('\n') + 1))) {
      return;
    }
    spec_.notes.push_back(node_.find("resume_args")->place.label() +
                          ": these go at the very end of the command. If that is not the training script, "
                          "put {{resume_args}} where they belong.");
  }

  bool is_computed(std::string_view name) const {
    return std::ranges::find(grid_.computed, name, &Computed::name) != grid_.computed.end();
  }

  void check_name(const Placeholder& placeholder, const YamlNode& user) {
    const std::string& name = placeholder.name;
    const bool is_builtin = contains(builtin_placeholders(), name);
    if (!is_builtin && !contains(spec_.parameter_names, name)) throw user.place.error(unknown(name));
    if (placeholder.flag == "") return;
    if (placeholder.flag) return note_text_flag(name, user);
    if (is_one_of(name, "steps stop_step") && scenario_.steps == 0 &&
        !contains(spec_.parameter_names, name)) {
      throw user.place.error(fmt::format("{} needs the key 'steps', as in 'steps: 1000'.", braced(name)));
    }
    if (name == "service_port" && !scenario_.launch_spec.service && !contains(spec_.parameter_names, name)) {
      throw user.place.error("{{service_port}} needs the key 'service'.");
    }
    if (is_builtin) return;
    if (const Domain* domain = grid_.domain_of(name); domain && domain->when && !placeholder.splits) {
      throw user.place.error(fmt::format(
          "{0} has no value unless {1}. Pass {{{{args}}}}, which leaves it out then, or give it one under "
          "'computed', as in ifnull({2}, 0).",
          braced(name), domain->when->text(), name));
    }
    if (grid_.matrix_cells() > 0 && !contains(grid_.names, name)) {
      const std::string cells =
          scenario_.name.empty() ? "the matrix" : fmt::format("the scenario '{}'", scenario_.name);
      throw user.place.error(
          fmt::format("{} has no value in {}. Give it a default under 'params'.", braced(name), cells));
    }
    check_included_cells(name);
  }

  std::string unknown(const std::string& name) const {
    Strings known = spec_.parameter_names;
    known.insert(known.end(), builtin_placeholders().begin(), builtin_placeholders().end());
    const bool looks_like_name = std::ranges::all_of(name, is_name_char) && !name.empty();
    return fmt::format(
        "unknown placeholder {}. {}{}", braced(name), suggest(name, known, "The names here are"),
        looks_like_name ? "" : " Write '{{{{' for a literal '{{', and put arithmetic under 'computed'.");
  }

  // `name` is needed, directly or through computed parameters.
  void check_included_cells(const std::string& name) const {
    for (size_t i = 0; i < grid_.include.size(); ++i) {
      if (const auto lacking = missing_input(grid_.include[i], name)) {
        throw read_items(*node_.find("include"))[i]->place.error(fmt::format(
            "this cell has no '{}', which {} needs. An included cell takes nothing from the matrix.",
            *lacking, braced(name)));
      }
    }
  }

  std::optional<std::string> missing_input(const Fields& cell, const std::string& name) const {
    if (find_field(cell, name) || find_field(grid_.constants, name)) return std::nullopt;
    const auto computed = std::ranges::find(grid_.computed, name, &Computed::name);
    if (computed == grid_.computed.end()) return name;
    for (const std::string& input : computed->formula.expression.names()) {
      if (contains(grid_.names, input) && !is_computed(input) && missing_input(cell, input)) return input;
    }
    return std::nullopt;
  }

  void note_text_flag(const std::string& name, const YamlNode& user) {
    for (const Value* value : listed_values(grid_, name)) {
      if (!value->is(Value::Kind::text)) continue;
      spec_.notes.push_back(
          fmt::format("{}: {} is the text '{}', which leaves the flag out. Only true turns it on.",
                      user.place.label(), name, value->spelling()));
      return;
    }
  }

  void check_values(const Command& command, size_t index, const YamlNode& user) const {
    const std::string& name = command.placeholders()[index].name;
    const auto check = [&](const Value& value) { at_node(user, [&] { command.check_value(index, value); }); };
    const std::vector<const Value*> listed = listed_values(grid_, name);
    for (const Value* value : listed) check(*value);
    if (const Domain* domain = grid_.domain_of(name)) {
      for (const Value& value :
           domain->is_choice() ? domain->choices : std::vector{Value::number(domain->low)}) {
        check(value);
      }
    } else if (is_computed(name)) {
      CellCursor cells(scenario_, Shard());
      for (uint64_t n = 0; n < kCellsChecked && !cells.at_end(); ++n) {
        if (const Cell* cell = cells.advance()) check(*find_field(cell->params, name));
      }
    } else if (listed.empty() && !is_one_of(name, "repeat seed port service_port steps stop_step")) {
      check(Value::text(name == "trial" ? "9f2c41d07a3be855" : "any text"));
    }
  }

  const YamlNode& node_;
  const Scenario& scenario_;
  const Grid& grid_;
  Spec& spec_;
};

}  // namespace

void check_templates(const YamlNode& node, const Scenario& scenario, Spec& spec) {
  Checker(node, scenario, spec).check();
}

void check_run_hook(const YamlNode& node, std::string_view key, const Fields& constants) {
  const CommandText written = read_command(node, key);
  at_node(node, [&] {
    const Command command(written);
    for (size_t i = 0; i < command.placeholders().size(); ++i) {
      const std::string& name = command.placeholders()[i].name;
      const Value* value = find_field(constants, name);
      if (!value) {
        throw bad_input(
            "{} is not under 'params'. '{}' runs once, not for each trial, so only constants can fill it.",
            braced(name), key);
      }
      command.check_value(i, *value);
    }
  });
}

}  // namespace onward
