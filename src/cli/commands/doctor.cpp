
#include "analysis/trial_rows.h"
#include "backend/local/sharing_folder.h"
#include "base/unicode.h"
#include "cli/output.h"
#include "hardware/inventory.h"
#include "hardware/machine_checks.h"
#include "os/terminal.h"

namespace onward {
namespace {

void check_sharing(Checks& checks) {
  const std::optional<std::string> folder = sharing_folder_path();
  if (!folder) {
    checks.push_back({"sharing", "ONWARD_SHARING is off", "Runs may take the same CPUs and GPUs as others."});
  } else if (!os::disk().is_folder(*folder)) {
    checks.push_back({"sharing", *folder + " is no folder",
                      "Runs cannot see each other. Set ONWARD_SHARING to one.", true});
  } else {
    const std::string scope = sharing_scope(*folder);
    checks.push_back({"sharing", "through " + *folder,
                      fmt::format("Runs reserve what they declare from the others {}.",
                                  scope.empty() ? "on this machine" : "in " + scope)});
  }
}

class DoctorCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"DIR", "", "Where runs will be kept (default: here)", &folder_}, format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const std::string folder = os::absolute_path(folder_.value_or("."));
    if (!os::disk().is_folder(folder)) throw bad_input("there is no folder {}.", folder);
    const Inventory inventory = read_inventory(true);
    const int cgroup_version = usable_cgroup_version();
    Checks checks = check_machine(inventory, cgroup_version, folder);
    check_sharing(checks);

    Table table{{{"topic"}, {"found"}, {"consequence"}, {"warning"}}};
    std::string text;
    for (const auto& [topic, found, consequence, is_warning] : checks) {
      table.rows.push_back(
          {Value::text(topic), Value::text(found), Value::text(consequence), Value::boolean(is_warning)});
      text += fmt::format("{:<12} {}\n{:<12} {}{}\n", topic, printable(found), "",
                          is_warning ? "warning: " : "-> ", printable(consequence));
    }
    if (format_.is_json()) {
      print_json(as_value(inventory.capacity, cgroup_version, table));
    } else {
      format == Format::table ? os::write_out(text) : print_table(table, format);
    }
    return ExitCode::ok;
  }

 private:
  static Value as_value(const Capacity& capacity, int cgroup_version, const Table& table) {
    std::vector<Value> gpus;
    for (const Gpu& gpu : capacity.gpus) gpus.push_back(gpu_as_value(gpu));
    std::vector<Value> checks;
    for (const std::vector<Value>& row : table.rows) {
      Fields check;
      for (size_t i = 0; i < row.size(); ++i) check.push_back({table.columns[i].name, row[i]});
      checks.push_back(Value::map(std::move(check)));
    }
    return Value::map(
        {{"cpus", Value::count(capacity.cpu_limit)},
         {"memory_bytes", Value::count(capacity.memory_bytes)},
         {"gpus", Value::list(std::move(gpus))},
         {"memory_enforcement",
          Value::text(cgroup_version > 0 ? fmt::format("cgroup v{}", cgroup_version) : "sampling")},
         {"checks", Value::list(std::move(checks))}});
  }

  std::optional<std::string> folder_;
  FormatFlag format_;
};

}  // namespace

CommandInfo doctor_command() {
  return {"doctor",
          "Say what this machine offers, and what Onward will do with it",
          {"onward doctor", "onward doctor /scratch --format json"},
          std::make_unique<DoctorCommand>()};
}

}  // namespace onward
