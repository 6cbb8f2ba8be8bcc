#include "worker/collected_source.h"

#include "formats/divergence.h"
#include "os/clock.h"
#include "spec/spec.h"
#include "store/collected_files.h"

namespace onward {
namespace {

// After a look, it waits this many times as long as the look took.
constexpr int kWaitPerWork = 400;
constexpr Duration kMaxWaitBetweenLooks = std::chrono::seconds(5);
constexpr size_t kMaxProgressNumbers = 32;

// A 0 that hides a divergence becomes NaN, so that it cannot win.
double checked_score(const Samples& samples, const Series::Point& score) {
  if (score.value != 0) return score.value;
  Fields of_step;
  for (const Series& series : samples.all()) {
    const auto point = std::ranges::lower_bound(series.points, score.step, {}, &Series::Point::step);
    if (point != series.points.end() && point->step == score.step) {
      of_step.push_back({series.name, Value::number(point->value)});
    }
  }
  return hidden_divergence(of_step) ? NAN : 0;
}

}  // namespace

CollectedSource::CollectedSource(os::FileSystem& disk, const LaunchSpec& launch_spec, AttemptFiles files,
                                 int64_t start_step)
    : disk_(disk),
      launch_spec_(launch_spec),
      files_(std::move(files)),
      start_step_(start_step),
      is_training_(launch_spec.checkpoints.expected || !launch_spec.score.empty()) {}

void CollectedSource::read(bool is_over, const Sink& sink) {
  if (is_over && std::exchange(has_written_progress_, false)) disk_.remove(files_.progress_file());
  if (is_over ? !is_training_ : os::now() < next_read_) return;
  // The patterns are compiled only now, so that a short trial pays nothing.
  if (streams_.empty()) {
    streams_.emplace_back(files_.stdout_file(), LogStream::out, launch_spec_);
    streams_.emplace_back(files_.stderr_file(), LogStream::err, launch_spec_);
  }
  const Duration cpu_time_before = os::thread_cpu_time();
  for (StreamFollower& stream : streams_) {
    Samples samples;
    try {
      stream.read_new(disk_, is_over, !is_training_, samples);
    } catch (const Error&) {
      // The samples before the error still count.
    }
    pass_on(samples, -1, sink);
  }
  read_files(is_over, sink);
  if (!is_over) write_progress();
  next_read_ =
      os::now() + std::min(kWaitPerWork * (os::thread_cpu_time() - cpu_time_before), kMaxWaitBetweenLooks);
}

void CollectedSource::read_files(bool is_over, const Sink& sink) {
  for (const Collector& collector : launch_spec_.collect) {
    for (const std::string& path : collected_paths(disk_, files_, collector)) {
      FileFollower& follower = followers_.try_emplace({&collector, path}, path, collector).first->second;
      Samples samples;
      try {
        // A document such as trainer_state.json also holds the steps of earlier attempts.
        const bool is_document = follower.read_new(disk_, is_over, samples);
        pass_on(samples, is_document && start_step_ > 0 ? static_cast<double>(start_step_) : -1, sink);
      } catch (const Error&) {
        // The file may be half written.
      }
    }
  }
}

void CollectedSource::pass_on(const Samples& samples, double after, const Sink& sink) {
  std::map<double, std::optional<double>> scores;  // It has every step, whether or not that has a score.
  for (const Series& series : samples.all()) {
    // Keras logs these a second time, with batches and not epochs as their steps.
    if (series.points.empty() || series.name.ends_with("_vs_iterations")) continue;
    const bool is_score = series.name == launch_spec_.score;
    if (series.name == launch_spec_.objective || latest_.size() < kMaxProgressNumbers ||
        find_field(latest_, series.name)) {
      set_field(latest_, series.name, Value::number(series.points.back().value));
      has_new_numbers_ = true;
    }
    for (const Series::Point& point : series.points) {
      if (is_score && std::isnan(point.step)) sink({.score = point.value, .is_collected = true});
      if (!(point.step > after && point.step >= 0 && point.step <= kMaxSteps)) continue;
      std::optional<double>& score = scores[point.step];
      if (is_score) score = checked_score(samples, point);
    }
  }
  if (!scores.empty()) set_field(latest_, "step", Value::number(scores.rbegin()->first));
  if (!is_training_) return;
  for (auto [step, score] : scores) {
    // Of the scores at epochs 1.0 and 1.5, the first is that of step 1, however they were batched.
    if (step != std::floor(step) && std::floor(step) == std::floor(scored_step_)) score.reset();
    if (score) scored_step_ = step;
    sink({.step = static_cast<int64_t>(step), .score = score, .is_collected = true});
  }
}

void CollectedSource::write_progress() {
  if (!has_new_numbers_ || os::now() < next_progress_) return;
  next_progress_ = os::now() + std::chrono::seconds(1);
  has_new_numbers_ = false;
  has_written_progress_ = true;
  disk_.overwrite(files_.progress_file(), to_json(latest_) + "\n");
}

void CollectedSource::sync() const {
  disk_.sync(files_.stdout_file());
  disk_.sync(files_.stderr_file());
  for (const Collector& collector : launch_spec_.collect) {
    for (const std::string& path : collected_paths(disk_, files_, collector)) disk_.sync(path);
  }
}

}  // namespace onward
