#include "report/tensorboard/tensorboard.h"

#include <algorithm>
#include <cmath>

#include "base/path.h"
#include "base/unicode.h"
#include "report/tensorboard/event_file.h"

namespace onward {
namespace {

double start_time(const Attempt& attempt) { return to_seconds(attempt.result.started_at); }

std::string describe_start(const MetricHistory::Part& part, const MetricHistory::Part* before) {
  const Attempt& attempt = *part.attempt;
  std::string text = fmt::format("Attempt {} started at step {}, with a world size of {}.", part.number(),
                                 attempt.start_step(), attempt.allocation().needs.world_size());
  if (!before) return text;
  const std::string& evidence = *before->attempt->result.evidence;
  // Indented, so that Markdown takes it as it is.
  return text + fmt::format(" Attempt {} was {}{}", before->number(), name_of(before->attempt->status),
                            evidence.empty() ? "." : ":\n\n    " + printable(evidence));
}

// TensorBoard keeps one point for a tag and a step, and drops what a lower step follows. So the starts go in
// the order of their steps, and those at one step become one point, which the count tells apart.
void add_restarts(const MetricHistory& history, EventFile& file) {
  struct Starts {
    double time = 0;
    uint32_t world_size = 0;
    uint32_t restarts = 0;
    Strings texts;
  };
  std::map<int64_t, Starts> by_step;
  const MetricHistory::Part* before = nullptr;
  for (const MetricHistory::Part& part : history.parts()) {
    if (part.trial != history.parts().back().trial || part.number() <= part.trial->superseded) continue;
    Starts& starts = by_step[part.attempt->start_step()];
    starts.time = start_time(*part.attempt);
    starts.world_size = part.attempt->allocation().needs.world_size();
    starts.restarts += before ? 1 : 0;
    starts.texts.push_back(describe_start(part, std::exchange(before, &part)));
  }
  uint32_t count = 0;
  for (const auto& [step, starts] : by_step) {
    // A 0 just before the spike keeps the line flat between two spikes.
    if (step > 0 && !by_step.contains(step - 1) && !by_step.contains(step - 2)) {
      file.add_scalar(starts.time, step - 1, "restarts/world_size", 0);
    }
    file.add_scalar(starts.time, step, "restarts/world_size", starts.world_size);
    if (!by_step.contains(step + 1)) file.add_scalar(starts.time, step + 1, "restarts/world_size", 0);
    file.add_scalar(starts.time, step, "restarts/count", count += starts.restarts);
    file.add_text(starts.time, step, "restarts/cause", join(starts.texts, "\n\n"));
  }
}

// Samples carry no time, so they are spread evenly over their attempt.
double time_at(const MetricHistory::Part& part, double step) {
  const auto first = static_cast<double>(part.attempt->start_step());
  const double share = (step - first) / (part.raw.samples.last_step() - first);
  return start_time(*part.attempt) + (std::isfinite(share) ? std::clamp(share, 0.0, 1.0) : 1) *
                                         to_seconds(part.attempt->result.duration());
}

void add_scalars(const Row& row, const MetricHistory& history, EventFile& file) {
  struct Point {
    double time;
    double value;
  };
  std::map<std::pair<int64_t, std::string_view>, Point> points;
  std::map<std::string_view, int64_t> samples_seen;
  for (const MetricHistory::Part& part : history.parts()) {
    for (const Series& series : part.raw.samples.all()) {
      for (const auto& [step, value] : series.points) {
        if (!history.is_kept(part, series, step) || std::abs(step) > kMaxSteps) continue;
        const int64_t sample = samples_seen[series.name]++;
        points[{std::isnan(step) ? sample : std::llround(step), series.name}] = {time_at(part, step), value};
      }
    }
  }
  for (const auto& [place, point] : points) {
    file.add_scalar(point.time, place.first, place.second, point.value);
  }
  if (!is_finished(row.status)) return;
  for (const auto& [name, value] : row.metrics) {
    if (samples_seen.contains(name) || !value.is(Value::Kind::number)) continue;
    file.add_scalar(time_at(history.parts().back(), NAN), points.empty() ? 0 : points.rbegin()->first.first,
                    name, value.as_number());
  }
}

}  // namespace

std::string tensorboard_events(const Row& row, const MetricHistory& history) {
  const double began = start_time(*history.parts().front().attempt);
  EventFile file(began);
  Fields params = row.params;
  if (!row.scenario.empty() && !find_field(params, "scenario")) {
    params.push_back({"scenario", Value::text(row.scenario)});
  }
  file.add_hparams(began, params);
  add_restarts(history, file);
  add_scalars(row, history, file);
  return file.bytes();
}

void update_event_folder(const std::string& folder, const std::string& events) {
  constexpr std::string_view kStem = "events.out.tfevents.onward.";
  os::FileSystem& disk = os::disk();
  disk.make_folders(folder);
  Strings ours = disk.list(folder);
  std::erase_if(ours, [&](const std::string& name) { return !name.starts_with(kStem); });
  if (!ours.empty()) {
    const std::string path = join_path(folder, ours.back());
    const std::string written = disk.read_all(path).value_or("");
    if (events.starts_with(written)) {
      return disk.open(path)->append(std::string_view(events).substr(written.size()));
    }
  }
  // The events go in a new file with a later name, because TensorBoard never reads a file's bytes twice.
  const int64_t number = ours.empty() ? 0 : parse_integer(ours.back().substr(kStem.size())).value_or(0);
  disk.overwrite(join_path(folder, fmt::format("{}{:06}", kStem, number + 1)), events);
  // The old file is emptied and not deleted, because the Python loader never moves on from a file that has
  // vanished.
  if (!ours.empty()) disk.overwrite(join_path(folder, ours.back()), EventFile::without_events());
}

}  // namespace onward
