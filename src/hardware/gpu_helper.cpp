#include "hardware/gpu_helper.h"

#include <algorithm>

#include "base/text.h"
#include "hardware/gpu_provider.h"
#include "os/clock.h"
#include "os/line_socket.h"
#include "os/processes.h"
#include "os/terminal.h"

namespace onward {
namespace {

Fields sample_of(GpuProvider& provider, const std::string& uuid) {
  const GpuReading reading = provider.read(uuid);
  Fields sample{{"time", Value::number(to_seconds(os::time_of_day()))}, {"uuid", Value::text(uuid)}};
  const auto add = [&](const char* name, std::optional<uint64_t> value, double unit = 1) {
    if (value) sample.push_back({name, Value::number(static_cast<double>(*value) / unit)});
  };
  add("memory_used_bytes", reading.memory_used_bytes);
  add("memory_total_bytes", reading.memory_total_bytes);
  add("utilization_percent", reading.utilization_percent);
  add("memory_utilization_percent", reading.memory_utilization_percent);
  add("power_w", reading.power_mw, 1000);
  add("energy_j", reading.energy_mj, 1000);
  add("temperature_c", reading.temperature_c);
  add("sm_clock_mhz", reading.sm_clock_mhz);
  add("memory_clock_mhz", reading.memory_clock_mhz);
  add("uncorrected_ecc_errors", reading.uncorrected_ecc_errors);
  if (reading.throttle_reasons) {
    sample.push_back({"throttle_reasons", Value::list_of_text(*reading.throttle_reasons)});
  }
  if (reading.is_lost) sample.push_back({"lost", Value::boolean(true)});
  if (!reading.processes) return sample;
  std::vector<Value> processes;
  for (const auto& [pid, memory] : *reading.processes) {
    processes.push_back(
        Value::map({{"pid", Value::count(pid)}, {"memory_bytes", memory ? Value::count(*memory) : Value()}}));
  }
  sample.push_back({"processes", Value::list(std::move(processes))});
  return sample;
}

Value samples_of(GpuProvider& provider, const Fields& uuids) {
  std::vector<Fields> samples;
  for (const Field& uuid : uuids) samples.push_back(sample_of(provider, uuid.value.spelling()));
  return Value::list_of_maps(samples);
}

// Appends samples of some GPUs to one attempt's telemetry file.
class Recording {
 public:
  Recording(GpuProvider& provider, const Fields& request)
      : provider_(provider),
        file_(os::open_to_append(find_field(request, "file")->spelling())),
        interval_(find_field(request, "interval_us")->as_integer().value_or(0)),
        uuids_(find_field(request, "uuids")->children()) {}

  Value sample() {
    Value samples = samples_of(provider_, uuids_);
    std::string lines;
    for (const Field& sample : samples.children()) lines += sample.value.to_json() + "\n";
    os::write_all(file_.get(), lines);
    due_ = next_tick(due_, interval_, os::now());
    return samples;
  }

  Instant due() const { return due_; }

 private:
  GpuProvider& provider_;
  os::Fd file_;
  Duration interval_;
  Fields uuids_;
  Instant due_ = os::now();
};

}  // namespace

int list_gpus() {
  Fields answer;
  try {
    const auto provider = open_gpu_provider();
    std::vector<Value> gpus;
    for (const GpuDevice& device : provider->devices()) {
      Fields gpu = sample_of(*provider, device.uuid);
      gpu.push_back({"index", Value::count(device.index)});
      gpu.push_back({"model", Value::text(device.model)});
      if (device.is_integrated) gpu.push_back({"integrated", Value::boolean(true)});
      gpus.push_back(Value::map(std::move(gpu)));
    }
    answer = {{"vendor", Value::text(std::string(kGpuVendorNames[static_cast<size_t>(provider->vendor())]))},
              {"gpus", Value::list(std::move(gpus))}};
  } catch (const Error& error) {
    answer = {{"problem", Value::text(error.what())}};
  }
  // The answer gets a line of its own, because NVML prints some of its warnings to stdout.
  os::write_out("\n" + to_json(answer));
  return 0;
}

int watch_gpus() {
  os::set_process_name("onward");
  try {
    os::LineSocket worker(os::take_standard_input());
    const auto provider = open_gpu_provider();
    for (std::optional<Recording> recording; worker.connected();) {
      if (const auto line = worker.receive(recording ? recording->due() : kNever)) {
        const Fields request = unpack_params(*line);
        if (const Value* uuids = find_field(request, "once")) {
          worker.send(samples_of(*provider, uuids->children()).to_json());
          continue;
        }
        if (!request.empty()) recording.emplace(*provider, request);
        worker.send(recording ? recording->sample().to_json() : "[]");
        if (request.empty()) recording.reset();
      } else if (recording && worker.connected()) {
        recording->sample();
      }
    }
    return 0;
  } catch (const Error& error) {
    return static_cast<int>(error.code());
  }
}

std::string describe_occupation(const Fields& sample) {
  // An idle GPU shows a little in use on some drivers, such as 283 MiB of an MI300X's 192 GiB.
  const Value* total = find_field(sample, "memory_total_bytes");
  const double idle_bytes = std::max<double>(256 * kMiB, total ? total->as_number() / 500 : 0);
  const Value* used = find_field(sample, "memory_used_bytes");
  Strings pids;
  if (const Value* processes = find_field(sample, "processes")) {
    for (const Field& process : processes->children()) {
      pids.push_back(find_field(process.value.children(), "pid")->spelling());
    }
  }
  if (pids.empty() && !(used && used->as_number() > idle_bytes)) return "";
  return (used ? format_bytes(used->as_number()) + " " : "") + "in use" +
         (pids.empty() ? "" : " by pid " + join(pids, ", "));
}

}  // namespace onward
