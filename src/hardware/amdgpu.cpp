#include "hardware/amdgpu.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "os/environment.h"
#include "os/file_system.h"
#include "os/kernel_files.h"

// KFD is the compute half of the driver. Its topology has a node for each CPU socket, GPU or partition.
namespace onward {
namespace {

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string sysfs_text(const std::string& path) { return std::string(trim(os::read_kernel_file(path))); }

// Returns the file's number, rounded to a whole number of `unit`.
std::optional<uint64_t> sysfs_number(const std::string& path, uint64_t unit = 1) {
  const auto number = parse_unsigned(sysfs_text(path));
  return number ? std::optional((*number + unit / 2) / unit) : std::nullopt;
}

uint64_t kfd_property(const std::string& properties, std::string_view name) {
  return parse_unsigned(os::labelled_value(properties, name)).value_or(0);
}

// This asks the cgroup too and, unlike open(), wakes no GPU.
bool may_open(const std::string& device) { return access(device.c_str(), R_OK | W_OK) == 0; }

// Only cards for servers have a product name. The others get their architecture and their PCI id.
std::string amd_model(const std::string& pci_folder, const std::string& properties) {
  const std::string product = sysfs_text(pci_folder + "/product_name");
  if (!product.empty()) return product.starts_with("AMD") ? product : "AMD " + product;
  const uint64_t gfx = kfd_property(properties, "gfx_target_version");
  return fmt::format("AMD {} (device {:04x})",
                     gfx == 0 ? "GPU" : fmt::format("gfx{}{:x}{:x}", gfx / 10000, gfx / 100 % 100, gfx % 100),
                     kfd_property(properties, "device_id"));
}

class Amdgpu final : public GpuProvider {
 public:
  Amdgpu();

  GpuVendor vendor() const override { return GpuVendor::amd; }
  const std::vector<GpuDevice>& devices() const override { return devices_; }
  GpuReading read(const std::string& uuid) override;

  // Returns the device files that keep this process from GPUs.
  const Strings& closed_files() const { return closed_files_; }

 private:
  // Where the files of one device are.
  struct Node {
    std::string folder;
    std::string gpu_id;  // KFD's name for it
    std::string pci_folder;
    std::string hwmon_folder;
    bool is_partition = false;
    bool is_integrated = false;
  };

  std::string pci_folder_of(const std::string& properties) const;
  void add_node(const std::string& folder);
  std::optional<std::vector<GpuProcess>> processes_on(const Node& node) const;

  std::string root_ = os::variable("ONWARD_AMDGPU_ROOT").value_or("");
  std::string kfd_folder_ = root_ + "/sys/class/kfd/kfd";
  std::vector<GpuDevice> devices_;
  std::map<std::string, Node> nodes_;  // by UUID
  Strings closed_files_;
};

// ROCm numbers the GPUs in the order of their nodes, which need not be that of the bus.
Amdgpu::Amdgpu() {
  const std::string topology = kfd_folder_ + "/topology/nodes";
  const size_t count = os::list_kernel_folder(topology).size();
  for (size_t number = 0; number < count; ++number) add_node(fmt::format("{}/{}", topology, number));
}

std::string Amdgpu::pci_folder_of(const std::string& properties) const {
  const uint64_t location = kfd_property(properties, "location_id");
  const std::string slot =
      fmt::format("{}/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.", root_, kfd_property(properties, "domain"),
                  location >> 8 & 0xff, location >> 3 & 0x1f);
  // A partition has its own number in place of the PCI function.
  const std::string function = slot + std::to_string(location & 7);
  return os::disk().is_folder(function) ? function : slot + "0";
}

// ROCm leaves out a GPU whose node a cgroup hides, or whose render device a container lacks. Neither takes up
// an index.
void Amdgpu::add_node(const std::string& folder) {
  const std::string properties = os::read_kernel_file(folder + "/properties");
  if (kfd_property(properties, "simd_count") == 0) return;
  const uint64_t minor = kfd_property(properties, "drm_render_minor");
  for (const std::string& file : {std::string("/dev/kfd"), fmt::format("/dev/dri/renderD{}", minor)}) {
    if (!may_open(root_ + file)) return add_unique(closed_files_, file);
  }

  Node node{folder, sysfs_text(folder + "/gpu_id"), pci_folder_of(properties)};
  const Strings sensors = os::list_kernel_folder(node.pci_folder + "/hwmon");
  node.hwmon_folder = fmt::format("{}/hwmon/{}", node.pci_folder, sensors.empty() ? "none" : sensors.front());
  // Only integrated graphics report the voltage of a northbridge.
  node.is_integrated = sysfs_text(node.hwmon_folder + "/in1_label") == "vddnb";
  const std::string mode = sysfs_text(node.pci_folder + "/current_compute_partition");
  node.is_partition = is_one_of(mode, "DPX TPX QPX CPX");

  // Some GPUs have no unique id, and the partitions of one may share theirs.
  const uint64_t unique_id = kfd_property(properties, "unique_id");
  std::string uuid = "GPU-" + to_hex(unique_id);
  if (unique_id == 0 || node.is_partition || nodes_.contains(uuid)) uuid += fmt::format("-renderD{}", minor);
  devices_.push_back({static_cast<uint32_t>(devices_.size()), uuid,
                      amd_model(node.pci_folder, properties) + (node.is_partition ? " " + mode : ""),
                      node.is_integrated});
  nodes_.emplace(std::move(uuid), std::move(node));
}

std::optional<std::vector<GpuProcess>> Amdgpu::processes_on(const Node& node) const {
  // Each process of ROCm opens every GPU, so one counts only where it holds more than a little memory.
  constexpr uint64_t kLeastBytes = 16 * kMiB;
  const std::string folder = kfd_folder_ + "/proc";
  if (!os::disk().is_folder(folder)) return std::nullopt;
  std::vector<GpuProcess> processes;
  for (const std::string& name : os::list_kernel_folder(folder)) {
    const auto pid = parse_unsigned(name);
    const auto bytes = sysfs_number(fmt::format("{}/{}/vram_{}", folder, name, node.gpu_id));
    if (pid && bytes >= kLeastBytes) processes.push_back({static_cast<uint32_t>(*pid), bytes});
  }
  return processes;
}

GpuReading Amdgpu::read(const std::string& uuid) {
  const auto found = nodes_.find(uuid);
  // When a GPU goes, later nodes move up, and then their indexes no longer select them either.
  if (found == nodes_.end() || sysfs_text(found->second.folder + "/gpu_id") != found->second.gpu_id) {
    return {.is_lost = true};
  }
  const Node& node = found->second;
  const auto of_card = [&](const char* file) { return sysfs_number(node.pci_folder + "/" + file); };
  const auto of_sensor = [&](const char* file, uint64_t unit) {
    return sysfs_number(node.hwmon_folder + "/" + file, unit);
  };

  GpuReading reading{.processes = processes_on(node)};
  const auto vram = node.is_partition || node.is_integrated ? std::nullopt : of_card("mem_info_vram_total");
  if (vram > 0U) {
    reading.memory_total_bytes = vram;
    reading.memory_used_bytes = of_card("mem_info_vram_used");
  } else {
    // The card's figures are those of all its partitions, or leave out what it takes of the host's memory.
    const std::string bank = os::read_kernel_file(node.folder + "/mem_banks/0/properties");
    reading.memory_total_bytes = parse_unsigned(os::labelled_value(bank, "size_in_bytes"));
    reading.memory_used_bytes = memory_held_by(reading.processes);
  }
  if (node.is_partition) return reading;

  reading.utilization_percent = of_card("gpu_busy_percent");
  reading.memory_utilization_percent = of_card("mem_busy_percent");
  // An MI300 has only the second of each pair: the power of this instant, and the hottest spot.
  reading.power_mw = of_sensor("power1_average", 1000);
  if (!reading.power_mw) reading.power_mw = of_sensor("power1_input", 1000);
  reading.temperature_c = of_sensor("temp1_input", 1000);
  if (!reading.temperature_c) reading.temperature_c = of_sensor("temp2_input", 1000);
  reading.sm_clock_mhz = of_sensor("freq1_input", 1'000'000);
  reading.memory_clock_mhz = of_sensor("freq2_input", 1'000'000);
  return reading;
}

}  // namespace

std::unique_ptr<GpuProvider> open_amdgpu() {
  auto provider = std::make_unique<Amdgpu>();
  const std::vector<GpuDevice>& devices = provider->devices();
  if (devices.empty() && provider->closed_files().empty()) return nullptr;
  if (devices.empty()) {
    throw cannot_go_on("AMD's GPUs need {}, which this user cannot open",
                       join(provider->closed_files(), ", "));
  }
  // Many a machine has such graphics beside an NVIDIA GPU whose driver is not loaded.
  const bool is_asked_for = os::variable("ROCR_VISIBLE_DEVICES") || os::variable("HIP_VISIBLE_DEVICES");
  if (!is_asked_for && std::ranges::all_of(devices, &GpuDevice::is_integrated)) {
    throw cannot_go_on("AMD's integrated GPU is used only if ROCR_VISIBLE_DEVICES names it");
  }
  return provider;
}

}  // namespace onward
