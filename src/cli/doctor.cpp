#include <algorithm>

#include "analysis/trial_rows.h"
#include "backend/slurm_commands.h"
#include "base/path.h"
#include "base/unicode.h"
#include "cli/output.h"
#include "os/cgroup.h"
#include "os/clock.h"
#include "os/errand.h"
#include "os/machine.h"
#include "os/processes.h"
#include "os/spawn.h"
#include "os/terminal.h"
#include "os/volume.h"
#include "worker/inventory.h"

namespace onward {
namespace {

struct Check {
  std::string topic;
  std::string found;
  std::string consequence;  // what Onward will do about it
  bool is_warning = false;
};

using Checks = std::vector<Check>;

std::string size_text(uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

void check_cpus_and_memory(const Inventory& inventory, Checks& checks) {
  const Machine& machine = inventory.machine;
  const Capacity& capacity = inventory.capacity;
  std::string cpus = fmt::format("{} of {} in the affinity mask ({})", capacity.cpus.size(), machine.cpus,
                                 machine.cpu_model);
  if (capacity.cpu_limit < capacity.cpus.size()) {
    cpus += fmt::format(", under a cgroup's quota of {}", capacity.cpu_limit);
  }
  checks.push_back({"cpus", cpus,
                    fmt::format("Trials that declare 'cpus' share {}, and are pinned.", capacity.cpu_limit)});
  checks.push_back({"memory",
                    size_text(machine.memory_bytes) +
                        (capacity.memory_bytes < machine.memory_bytes
                             ? ", under a cgroup's limit of " + size_text(capacity.memory_bytes)
                             : ""),
                    fmt::format("Trials that declare 'memory' share {}.", size_text(capacity.memory_bytes))});
}

// The version of the cgroups that a limit would use here, found by making one; 0 for none.
int usable_cgroup_version() {
  os::make_room_for_memory_cgroups();
  const auto home = os::memory_cgroup_home();
  return home && os::MemoryCgroup::create(fmt::format("doctor-{}", os::own_pid()), 64 * kMiB) ? home->version
                                                                                              : 0;
}

void check_cgroups(int version, Checks& checks) {
  const auto own = os::own_cgroup("memory");
  if (version > 0) {
    checks.push_back({"cgroups", fmt::format("version {}, and we may make our own", version),
                      "The kernel enforces 'memory' on each attempt's whole tree."});
    return;
  }
  checks.push_back(
      {"cgroups",
       own ? fmt::format("version {}, but we may not make our own in {}", own->version, own->path)
           : "none is mounted",
       std::string("'memory' is enforced by sampling, which can miss a short spike.") +
           (own && own->version == 2
                ? " For the kernel's limit, start with: systemd-run --user --scope -p Delegate=yes onward run"
                : "")});
}

void check_gpus(const Inventory& inventory, Checks& checks) {
  const GpuList& list = inventory.all_gpus;
  const std::vector<Gpu>& usable = inventory.capacity.gpus;
  const auto visible = os::variable("CUDA_VISIBLE_DEVICES");
  std::string found = list.problem.empty() ? "NVML lists " + count_of(list.gpus.size(), "GPU") : list.problem;
  if (visible) found += fmt::format("; CUDA_VISIBLE_DEVICES is '{}'", *visible);
  checks.push_back({"gpus", found,
                    usable.empty()
                        ? "Trials that declare 'gpus' are skipped."
                        : fmt::format("Trials that declare 'gpus' share {}, {} telemetry.",
                                      join(names_of(usable), ","), list.problem.empty() ? "with" : "without"),
                    !list.problem.empty() && !usable.empty()});
  for (const std::string& warning : inventory.warnings) {
    checks.push_back({"gpus", "not as expected", warning, true});
  }
  for (const ListedGpu& listed : list.gpus) {
    if (listed.is_lost) continue;
    if (listed.gpu.uuid.empty()) continue;
    const bool is_usable = std::ranges::any_of(usable, [&](const Gpu& gpu) { return gpu.is(listed.gpu); });
    const bool is_dirty = is_usable && !listed.occupation.empty();
    checks.push_back({fmt::format("gpu {}", listed.index),
                      fmt::format("{}, {}, {}, {}", listed.gpu.model, size_text(listed.gpu.memory_bytes),
                                  listed.gpu.uuid, listed.occupation.empty() ? "clean" : listed.occupation),
                      !is_usable ? "Left alone."
                      : is_dirty ? "Used, with a warning that it is not clean."
                                 : "Used.",
                      is_dirty});
  }
}

// The middle of three, each of a small write as the journal makes them.
Duration time_of_a_sync(const std::string& folder) {
  const std::string path = join_path(folder, fmt::format(".onward-doctor-{}", os::own_pid()));
  std::array<Duration, 3> times{};
  try {
    const auto file = os::disk().open(path);
    for (Duration& time : times) {
      const Instant start = os::now();
      file->append("probe\n");
      file->sync();
      time = os::now() - start;
    }
  } catch (const Error&) {
    os::disk().remove(path);
    throw;
  }
  os::disk().remove(path);
  std::ranges::sort(times);
  return times[1];
}

void check_file_system(const std::string& folder, Checks& checks) {
  const os::Volume volume = os::describe_volume(folder);
  Check check{"file system",
              fmt::format("{} is on {}, with {} free", folder, volume.type, size_text(volume.free_bytes)), "",
              true};
  if (!volume.is_writable || volume.is_full()) {
    check.consequence = fmt::format("It is {}, so no run can be kept here. Choose another folder with --dir.",
                                    volume.is_writable ? "full" : "not writable");
  } else if (volume.is_memory) {
    check.consequence = "It is memory, so a run kept here survives kills but not a reboot.";
  } else {
    check.found += "; a sync takes " + format_measured(to_seconds(time_of_a_sync(folder)));
    check.consequence = std::string("Each trial, or batch of short ones, waits for one sync.") +
                        (volume.is_shared ? " Other hosts can watch, stop and resume a run." : "");
    check.is_warning = false;
  }
  checks.push_back(check);

  if (!os::disk().is_folder("/dev/shm")) return;
  const uint64_t shared = os::describe_volume("/dev/shm").total_bytes;
  const bool is_small = shared < 1024 * kMiB;
  checks.push_back(
      {"/dev/shm", size_text(shared),
       is_small ? "Too small for PyTorch's data loaders and for NCCL; a trial that fails of that is told so."
                : "Nothing to do.",
       is_small});
}

void check_limits(Checks& checks) {
  const auto text = [](std::optional<uint64_t> limit) { return limit ? with_commas(*limit) : "unlimited"; };
  constexpr uint64_t kOwnFiles = 16;
  const uint64_t files = std::max(os::open_file_limit().value_or(kMostParallel + kOwnFiles), kOwnFiles + 1);
  // A running trial is at least its process, its worker, and that one's second thread.
  const uint64_t most = std::min<uint64_t>(
      {files - kOwnFiles, os::process_limit().value_or(3 * kMostParallel) / 3, kMostParallel});
  checks.push_back(
      {"limits",
       fmt::format("open files: {}; processes: {}", text(os::open_file_limit()), text(os::process_limit())),
       fmt::format("They allow at most {} at a time, and trials inherit them.", count_of(most, "trial"))});
  if (const auto bytes = os::address_space_limit()) {
    checks.push_back(
        {"limits", "address space: " + size_text(*bytes),
         "Trials inherit it, and CUDA maps far more than it uses. Lift it with 'ulimit -v unlimited'.",
         true});
  }
  const bool has_bash = os::output_of({"bash", "-c", ":"}, "", std::chrono::seconds(10)).has_value();
  checks.push_back({"shell", has_bash ? "bash" : "no bash on PATH",
                    has_bash ? "It runs the commands that need a shell."
                             : "Commands that need a shell will fail; give them as lists.",
                    !has_bash});
}

void check_slurm(Checks& checks) {
  const os::Errand::Result listing =
      ask_slurm(listing_command({os::own_user()}), std::chrono::seconds(3))->wait();
  if (listing.code == 0) {
    checks.push_back({"slurm", "it answers", "'backend: slurm' works, if the nodes share the run folder."});
  } else {
    checks.push_back(
        {"slurm",
         is_not_installed(listing) ? "not installed" : std::string(split(complaint_of(listing), '\n').back()),
         "Trials can run only on this machine."});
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
    const Inventory inventory = take_inventory(true);
    const int cgroup_version = usable_cgroup_version();
    Checks checks;
    check_cpus_and_memory(inventory, checks);
    check_cgroups(cgroup_version, checks);
    check_gpus(inventory, checks);
    check_file_system(folder, checks);
    check_limits(checks);
    check_slurm(checks);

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
