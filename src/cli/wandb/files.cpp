#include "cli/wandb/files.h"

#include "base/path.h"
#include "cli/output.h"
#include "cli/starter_spec.h"
#include "cli/wandb/command.h"
#include "cli/wandb/sweep.h"
#include "os/file_system.h"
#include "spec/spec.h"
#include "store/python_package.h"

namespace onward {
namespace {

void check_converted_spec(const std::string& text, const std::string& sweep_path) {
  try {
    load_spec({.name = "the spec", .text = text});
  } catch (const Error& error) {
    throw bad_input("{} gives a spec that Onward refuses, so nothing was written.\n{}", sweep_path,
                    error.what());
  }
}

// The specs of one folder share the script.
void write_wandb_agent(const std::string& folder) {
  const std::string path = join_path(folder, kWandbAgentFile);
  const std::string_view text = python_package_file("onward/_wandb_agent.py");
  if (!os::disk().size(path)) {
    os::disk().overwrite(path, text);
  } else if (os::disk().read_all(path) != text) {
    print_warning(
        fmt::format("{} exists already with other content, and is kept. To get this version's, delete it and "
                    "convert again.",
                    path));
  }
}

}  // namespace

void write_spec_from_wandb(const std::string& sweep_path, const std::string& path) {
  check_new_spec_path(path);
  const YamlNode sweep = parse_yaml({sweep_path, read_spec_file(sweep_path).text});
  SweepNotes notes;
  if (parent_of(path) != ".") {
    notes.lines.emplace_back(
        "trials start in the spec's folder, so the command's paths must lead from there.");
  }
  const std::string text = spec_for_sweep(sweep, notes);
  check_converted_spec(text, sweep_path);
  write_wandb_agent(parent_of(path));
  os::disk().overwrite(path, text);
  for (const std::string& note : notes.lines) print_note(note);
}

}  // namespace onward
