#include "formats/gpu_use.h"

#include <algorithm>
#include <utility>

namespace onward {

void GpuUse::add(const std::string& device, const GpuSample& sample) {
  Device& seen = devices_[device];
  if (sample.memory_used_bytes) seen.memory_bytes.push_back(*sample.memory_used_bytes);
  if (sample.energy_j) seen.energy_counter_j.push_back(*sample.energy_j);
  utilization_sum_ += sample.utilization_percent.value_or(0);
  utilization_samples_ += sample.utilization_percent ? 1 : 0;
  if (!sample.power_w || !sample.time_s) return;
  if (const auto last = std::exchange(seen.last_with_power, sample); last && sample.time_s > last->time_s) {
    seen.integrated_j = seen.integrated_j.value_or(0) +
                        (*sample.time_s - *last->time_s) * (*sample.power_w + *last->power_w) / 2;
  }
}

void GpuUse::add_telemetry(const json::Node& line) {
  const std::string device = text_at(&line, "uuid");
  // The first sample is from before the trial: a baseline for memory and energy, and nothing more.
  const bool is_before = !devices_.contains(device);
  is_telemetry_ = true;
  add(device, {number_at(&line, "time"), number_at(&line, "memory_used_bytes"),
               is_before ? std::nullopt : number_at(&line, "utilization_percent"),
               number_at(&line, "power_w"), number_at(&line, "energy_j")});
  const json::Node* reasons = is_before ? nullptr : line.find("throttle_reasons");
  if (!reasons) return;
  for (const json::Node& reason : *reasons) add_throttling(reason.text);
}

void GpuUse::add_throttling(std::string_view reason) {
  if (is_one_of(reason, "power_cap hardware_slowdown software_thermal hardware_thermal power_brake")) {
    add_unique(throttling_, reason);
  }
}

// A trial that is shorter than the interval has only the samples from before its start and after its end.
bool GpuUse::has_missed_trial() const {
  return is_telemetry_ && std::ranges::all_of(devices_, [](const auto& entry) {
           const std::vector<double>& memory = entry.second.memory_bytes;
           return !memory.empty() && memory.size() <= 2 && memory.back() <= memory.front();
         });
}

void GpuUse::report(Record& record) const {
  std::optional<double> peak;
  // A mean or a sum that left a device out would be wrong, so one device that cannot say makes them absent.
  double reserved = devices_.empty() ? NAN : 0;
  double energy = reserved;
  for (const auto& [name, device] : devices_) {
    const std::vector<double>& memory = device.memory_bytes;
    const std::vector<double>& counter = device.energy_counter_j;
    if (!memory.empty()) peak = std::max(peak.value_or(0), std::ranges::max(memory));
    reserved += memory.size() > 1 ? std::ranges::max(memory) - memory.front() : NAN;
    energy += counter.size() > 1 && counter.back() > counter.front() ? counter.back() - counter.front()
                                                                     : device.integrated_j.value_or(NAN);
  }
  const auto add_known = [&](std::string_view name, double value) {
    if (!std::isnan(value)) record.samples.add(name, value);
  };
  if (!has_missed_trial()) {
    add_known("gpu_memory_peak_bytes", peak.value_or(NAN));
    add_known("gpu_memory_reserved_bytes", reserved / static_cast<double>(devices_.size()));
    add_known("gpu_utilization_mean", utilization_sum_ / static_cast<double>(utilization_samples_));
  }
  add_known("gpu_energy_j", energy);
  for (const std::string& reason : throttling_) add_unique(record.throttling, reason);
}

}  // namespace onward
