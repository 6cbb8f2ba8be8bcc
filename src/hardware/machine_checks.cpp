#include "hardware/machine_checks.h"

#include <algorithm>

#include "base/path.h"
#include "hardware/cgroup.h"
#include "os/async_subprocess.h"
#include "os/clock.h"
#include "os/file_system.h"
#include "os/machine.h"
#include "os/processes.h"
#include "os/volume.h"
#include "slurm/commands.h"

namespace onward {
namespace {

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
  checks.push_back(
      {"memory",
       format_size(machine.memory_bytes) +
           (capacity.memory_bytes < machine.memory_bytes
                ? ", under a cgroup's limit of " + format_size(capacity.memory_bytes)
                : ""),
       fmt::format("Trials that declare 'memory' share {}.", format_size(capacity.memory_bytes))});
}

void check_cgroups(int version, Checks& checks) {
  const auto own = own_cgroup("memory");
  if (version > 0) {
    checks.push_back({"cgroups", fmt::format("version {}, and Onward may create its own", version),
                      "The kernel enforces 'memory' on each attempt's whole tree."});
    return;
  }
  checks.push_back(
      {"cgroups",
       own ? fmt::format("version {}, but Onward may not create its own in {}", own->version, own->path)
           : "none is mounted",
       std::string("'memory' is enforced by sampling, which can miss a short spike.") +
           (own && own->version == 2
                ? " For the kernel's limit, start with: systemd-run --user --scope -p Delegate=yes onward run"
                : "")});
}

void check_gpus(const Inventory& inventory, Checks& checks) {
  const GpuList& list = inventory.all_gpus;
  const std::vector<Gpu>& usable = inventory.capacity.gpus;
  const bool is_amd = list.vendor == GpuVendor::amd;
  std::string found = list.problem;
  if (found.empty()) found = (is_amd ? "amdgpu lists " : "NVML lists ") + count_of(list.gpus.size(), "GPU");
  Strings variables{selecting_variable(list.vendor)};
  if (is_amd) variables.insert(variables.end(), {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"});
  for (const std::string& name : variables) {
    if (const auto value = os::variable(name.c_str())) found += fmt::format("; {} is '{}'", name, *value);
  }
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
    const uint64_t bytes = listed.gpu.memory_bytes;
    checks.push_back(
        {fmt::format("gpu {}", listed.index),
         fmt::format("{}{}, {}, {}, {}", listed.gpu.model, listed.is_integrated ? ", integrated" : "",
                     bytes > 0 ? format_size(bytes) : "shared or unknown memory", listed.gpu.uuid,
                     listed.occupation.empty() ? "clean" : listed.occupation),
         !is_usable ? "Left alone."
         : is_dirty ? "Used, with a warning that it is not clean."
                    : "Used.",
         is_dirty});
  }
}

// Returns the median time of three syncs, each after a small write such as the journal makes.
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
              fmt::format("{} is on {}, with {} free", folder, volume.type, format_size(volume.free_bytes)),
              "", true};
  if (!volume.is_writable || volume.is_full()) {
    check.consequence = fmt::format("It is {}, so no run can be kept here. Choose another folder with --dir.",
                                    volume.is_writable ? "full" : "not writable");
  } else if (volume.is_memory) {
    check.consequence = "It is memory, so a run kept here survives kills but not a reboot.";
  } else {
    check.found += "; a sync takes " + format_measured(time_of_a_sync(folder));
    check.consequence = std::string("Each trial, or batch of short ones, waits for one sync.") +
                        (volume.is_shared ? " Other hosts can watch, stop and resume a run." : "");
    check.is_warning = false;
  }
  checks.push_back(check);

  if (!os::disk().is_folder("/dev/shm")) return;
  const uint64_t shared = os::describe_volume("/dev/shm").total_bytes;
  const bool is_small = shared < 1024 * kMiB;
  checks.push_back(
      {"/dev/shm", format_size(shared),
       is_small
           ? "Too small for PyTorch's data loaders and for NCCL. A trial that fails for that reason says so."
           : "Nothing to do.",
       is_small});
}

void check_limits(Checks& checks) {
  const auto text = [](std::optional<uint64_t> limit) { return limit ? with_commas(*limit) : "unlimited"; };
  constexpr uint64_t kOwnFiles = 16;
  const uint64_t files = std::max(os::open_file_limit().value_or(kMaxParallel + kOwnFiles), kOwnFiles + 1);
  // A running trial takes at least three tasks: its process, its worker, and the worker's second thread.
  const uint64_t most = std::min<uint64_t>(
      {files - kOwnFiles, os::process_limit().value_or(3 * kMaxParallel) / 3, kMaxParallel});
  checks.push_back(
      {"limits",
       fmt::format("open files: {}; processes: {}", text(os::open_file_limit()), text(os::process_limit())),
       fmt::format("They allow at most {} at a time, and trials inherit them.", count_of(most, "trial"))});
  if (const auto bytes = os::address_space_limit()) {
    checks.push_back(
        {"limits", "address space: " + format_size(*bytes),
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
  const os::AsyncSubprocess::Result listing =
      start_slurm_command(listing_command({os::own_user()}), std::chrono::seconds(3))->wait();
  if (listing.code == 0) {
    checks.push_back({"slurm", "it answers", "'backend: slurm' works, if the nodes share the run folder."});
  } else {
    checks.push_back({"slurm",
                      is_not_installed(listing) ? "not installed"
                                                : std::string(split(error_text_of(listing), '\n').back()),
                      "Trials can run only on this machine."});
  }
}

}  // namespace

int usable_cgroup_version() {
  make_room_for_memory_cgroups();
  const auto home = memory_cgroup_parent();
  return home && MemoryCgroup::create(fmt::format("doctor-{}", os::own_pid()), 64 * kMiB) ? home->version : 0;
}

Checks check_machine(const Inventory& inventory, int cgroup_version, const std::string& folder) {
  Checks checks;
  check_cpus_and_memory(inventory, checks);
  check_cgroups(cgroup_version, checks);
  if (const std::string warning = describe_group_kill(); !warning.empty()) {
    checks.push_back({"cgroups", "its processes are killed together", warning, true});
  }
  check_gpus(inventory, checks);
  check_file_system(folder, checks);
  check_limits(checks);
  check_slurm(checks);
  return checks;
}

}  // namespace onward
