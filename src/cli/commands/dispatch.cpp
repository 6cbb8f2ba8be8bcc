#include "cli/commands/dispatch.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/overloaded.h"
#include "base/suggest.h"
#include "base/version.h"
#include "cli/complete_words.h"
#include "cli/man_page.h"
#include "cli/options.h"
#include "cli/output.h"
#include "os/limits.h"
#include "os/terminal.h"
#include "run/backend_registry.h"

namespace onward {
namespace {

struct CommandGroup {
  std::string_view task;
  std::vector<CommandInfo (*)()> commands;
};

const std::vector<CommandGroup>& command_groups() {
  static const std::vector<CommandGroup> groups{
      {"Run trials", {init_command, plan_command, run_command, stop_command, cancel_command}},
      {"Watch a run", {status_command, serve_command, list_command}},
      {"Look at one trial", {show_command, logs_command, metrics_command}},
      {"Read the results",
       {results_command, summary_command, report_command, sql_command, tensorboard_command}},
      {"Judge benchmarks", {compare_command, speedup_command, history_command, bisect_command}},
      {"Tune a model", {best_command, importance_command, check_resume_command, replay_command}},
      {"Look after runs and machines",
       {clean_command, verify_command, doctor_command, schema_command, completions_command}}};
  return groups;
}

std::vector<CommandInfo> all_commands() {
  std::vector<CommandInfo> commands;
  for (const CommandGroup& group : command_groups()) {
    for (const auto make : group.commands) commands.push_back(make());
  }
  return commands;
}

std::string overview() {
  std::string text =
      "Onward runs a matrix of benchmarks or a sweep of training jobs to the end, whatever "
      "crashes.\n\nUsage: onward COMMAND [ARGUMENTS]\n";
  for (const CommandGroup& group : command_groups()) {
    text += fmt::format("\n{}:\n", group.task);
    for (const auto make : group.commands) {
      const CommandInfo info = make();
      text += fmt::format("  {:<13} {}\n", info.name, info.summary);
    }
  }
  return text +
         "\nStart with 'onward init', or: onward run -p seconds=0.1,0.2 -- sleep {{seconds}}\n"
         "'onward COMMAND --help' has each command's flags, and 'onward --version' the version.\n";
}

void declare(CLI::App& app, const Option& option) {
  const bool positional = !option.names.starts_with('-');
  CLI::Option* added =
      std::visit(Overloaded{
                     [&](bool* flag) { return app.add_flag(option.names, *flag, option.help); },
                     [&](std::string* text) {
                       return app.add_option(option.names, *text, option.help)->required(positional);
                     },
                     [&](std::optional<std::string>* text) {
                       return app
                           .add_option_function<std::string>(
                               option.names, [text](const std::string& given) { *text = given; }, option.help)
                           ->take_last();
                     },
                     [&](Strings* list) {
                       return app.add_option(option.names, *list, option.help)
                           ->required(positional)
                           ->allow_extra_args(positional);
                     },
                 },
                 option.target);
  added->option_text(option.value_name.empty() ? " " : option.value_name);
}

Error unexpected(const std::string& word, const std::vector<Option>& options, const std::string& command) {
  Strings flags;
  for (const Option& option : options) {
    for (const std::string_view name : split(option.names, ',')) {
      if (name.starts_with("--")) flags.emplace_back(name);
    }
  }
  if (!word.starts_with('-')) {
    return bad_input("unexpected argument '{}'. See 'onward {} --help'.", word, command);
  }
  return bad_input("unknown flag '{}'. {}", word,
                   suggest(word.substr(0, word.find('=')), flags, "The flags are"));
}

ExitCode parse_and_run(CommandInfo& info, Strings arguments) {
  if (Strings* trailing = info.command->trailing_words()) {
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end()) trailing->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  CLI::App app(info.summary, "onward " + info.name);
  app.allow_extras();
  app.footer("Examples:\n  " + join(info.examples, "\n  "));
  const std::vector<Option> options = info.command->options();
  for (const Option& option : options) declare(app, option);
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    os::write_out(app.help());
    return ExitCode::ok;
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}. See 'onward {} --help'.", error.what(), info.name);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") throw unexpected(extra, options, info.name);
  }
  return info.command->run();
}

ExitCode choose_and_run(Strings arguments) {
  std::vector<CommandInfo> commands = all_commands();
  if (arguments.empty()) {
    os::write_err(overview());
    return ExitCode::bad_input;
  }
  if (arguments[0] == kCompleteWords) {
    os::write_out(complete_words(commands, {arguments.begin() + 1, arguments.end()}));
    return ExitCode::ok;
  }
  if (arguments[0] == kManPage) {
    os::write_out(man_page(commands));
    return ExitCode::ok;
  }
  if (arguments[0] == "help" && arguments.size() > 1) arguments = {arguments[1], "--help"};
  const std::string name = arguments[0];
  if (is_one_of(name, "help --help -h --version")) {
    os::write_out(name == "--version" ? fmt::format("onward {} (run format {})\n", version(), kRunFormat)
                                      : overview());
    return ExitCode::ok;
  }
  Strings names;
  for (CommandInfo& info : commands) {
    if (info.name == name) return parse_and_run(info, {arguments.begin() + 1, arguments.end()});
    names.push_back(info.name);
  }
  throw bad_input("unknown command '{}'. {}", name, suggest(name, names, "The commands are"));
}

}  // namespace

int dispatch(Strings arguments) {
  try {
    declare_backends_to_spec();
    return static_cast<int>(choose_and_run(std::move(arguments)));
  } catch (const Error& error) {
    print_error(error.what());
    return static_cast<int>(error.code());
  } catch (const std::exception& error) {
    print_error(os::describe_exception(error));
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

}  // namespace onward
