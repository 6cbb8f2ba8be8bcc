#include "analysis/traces.h"

#include <algorithm>

#include "formats/lines.h"

namespace onward {
namespace {

constexpr size_t kMaxSuperseded = 20;

bool has_step(const Series::Point& point) { return std::isfinite(point.step); }

class UsageReader {
 public:
  explicit UsageReader(const RunFolder& run) : run_(run) {}

  void add(const Attempt& attempt) {
    const std::vector<AttemptFiles> nodes = run_.files_of_nodes(attempt);
    for (uint32_t node = 0; node < nodes.size(); ++node) {
      node_ = nodes.size() > 1 ? std::optional(node) : std::nullopt;
      add_node(attempt, nodes[node]);
    }
    elapsed_s_ += to_seconds(attempt.result.duration());
  }

  std::vector<Trace> take() { return std::move(traces_); }

 private:
  void add_node(const Attempt& attempt, const AttemptFiles& files) {
    Series::Point earlier{elapsed_s_, 0};
    for_each_sample(attempt, files.telemetry_file(), [&](const json::Node& line, double time) {
      // A process that is sampled just as it exits has no memory left.
      const auto memory = number_at(&line, "rss_bytes");
      if (memory > 0) add_point("rss_bytes", "", time, memory);
      const double cpu_s = number_at(&line, "cpu_s").value_or(earlier.value);
      if (time > earlier.step) {
        add_point("cpu_cores", "", time, std::max(0.0, cpu_s - earlier.value) / (time - earlier.step));
      }
      earlier = {time, cpu_s};
    });
    for_each_sample(attempt, files.gpu_telemetry_file(), [&](const json::Node& line, double time) {
      const std::vector<Gpu>& gpus = attempt.allocation().gpus;
      const auto gpu = std::ranges::find(gpus, text_at(&line, "uuid"), &Gpu::uuid);
      const std::string device = gpu == gpus.end() ? text_at(&line, "uuid") : gpu->name;
      for (const char* name : {"memory_used_bytes", "utilization_percent", "power_w"}) {
        add_point(std::string("gpu_") + name, device, time, number_at(&line, name));
      }
    });
  }

  void for_each_sample(const Attempt& attempt, const std::string& path,
                       const std::function<void(const json::Node&, double)>& visit) const {
    const double began = to_seconds(attempt.result.started_at);
    json::Document document;
    for_each_line(run_.files(), path, [&](const FileLine& line) {
      const json::Node* sample = document.parse(line.text);
      const auto time = sample ? number_at(sample, "time") : std::nullopt;
      if (time) visit(*sample, elapsed_s_ + std::max(0.0, *time - began));
    });
  }

  void add_point(const std::string& name, const std::string& device, double time,
                 std::optional<double> value) {
    if (!value) return;
    auto trace = std::ranges::find_if(traces_, [&](const Trace& each) {
      return each.name == name && each.device == device && each.node == node_;
    });
    if (trace == traces_.end()) {
      trace = traces_.insert(trace, {name, Trace::Axis::seconds, {}, 0, device, node_});
    }
    trace->points.push_back({time, *value});
  }

  const RunFolder& run_;
  double elapsed_s_ = 0;
  std::optional<uint32_t> node_;
  std::vector<Trace> traces_;
};

std::span<const Attempt> present_attempts(const Trial& trial) {
  return std::span(trial.attempts).first(trial.launches()).subspan(trial.superseded);
}

}  // namespace

std::vector<Trace> traces_of(const Samples& samples) {
  std::vector<Trace> traces;
  for (const Series& series : samples.all()) {
    Trace trace{series.name, Trace::Axis::step, series.points};
    if (!series.is_list && std::ranges::any_of(trace.points, has_step)) {
      trace.without_step = std::erase_if(trace.points, std::not_fn(has_step));
    } else {
      trace.axis = Trace::Axis::sample;
      for (size_t i = 0; i < trace.points.size(); ++i) trace.points[i].step = static_cast<double>(i + 1);
    }
    if (trace.points.size() > (trace.axis == Trace::Axis::step ? 0 : 1)) traces.push_back(std::move(trace));
  }
  return traces;
}

std::vector<Trace> traces_of(const MetricHistory& history) {
  std::vector<Trace> traces = traces_of(history.kept_samples());
  const std::span parts(history.parts());
  for (const MetricHistory::Part& part : parts.last(std::min(parts.size(), kMaxSuperseded))) {
    if (part.is_head || part.trial != parts.back().trial || part.number() <= part.trial->superseded) continue;
    for (const Series& series : part.raw.samples.all()) {
      Trace lost{series.name, Trace::Axis::step, {}, part.number()};
      std::ranges::copy_if(series.points, std::back_inserter(lost.points), [&](const Series::Point& point) {
        return has_step(point) && !history.is_kept(part, series, point.step);
      });
      if (!series.is_list && lost.points.size() > 1) traces.push_back(std::move(lost));
    }
  }
  return traces;
}

std::vector<Trace> usage_of(const RunFolder& run, const Trial& trial) {
  UsageReader reader(run);
  for (const Attempt& attempt : present_attempts(trial)) reader.add(attempt);
  return reader.take();
}

bool has_usage(const RunFolder& run, const Trial& trial) {
  return std::ranges::any_of(present_attempts(trial), [&](const Attempt& attempt) {
    return std::ranges::any_of(run.files_of_nodes(attempt), [&](const AttemptFiles& files) {
      return run.files().size(files.telemetry_file()) ||
             (!attempt.allocation().gpus.empty() && run.files().size(files.gpu_telemetry_file()));
    });
  });
}

}  // namespace onward
