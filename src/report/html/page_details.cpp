#include "report/html/page_details.h"

#include <algorithm>

#include "analysis/thinning.h"
#include "analysis/traces.h"
#include "base/unicode.h"
#include "report/html/log_tail.h"
#include "report/html/page_runs.h"

namespace onward {
namespace {

constexpr size_t kMaxPointsInATrace = 1000;
constexpr size_t kMaxTraces = 200;
constexpr std::array<std::string_view, 3> kAxisNames{"step", "sample", "seconds"};

// Returns how many digits a chart can show: five, and more if the values differ only in later digits.
int digits_for(const std::vector<Series::Point>& points, double Series::Point::*coordinate) {
  double low = NAN;
  double high = NAN;
  for (const Series::Point& point : points) {
    if (!std::isfinite(point.*coordinate)) continue;
    low = std::fmin(low, point.*coordinate);
    high = std::fmax(high, point.*coordinate);
  }
  const double hidden = high > low ? std::log10(std::max(std::abs(low), std::abs(high)) / (high - low)) : 12;
  return 5 + static_cast<int>(std::clamp(hidden, 0.0, 12.0));
}

void write_coordinates(const std::vector<Series::Point>& points, double Series::Point::*coordinate,
                       json::Writer& out) {
  const int digits = digits_for(points, coordinate);
  out.begin_array();
  for (const Series::Point& point : points) {
    const double number = point.*coordinate;
    const bool is_exact = !std::isfinite(number) || number == std::trunc(number);
    is_exact ? out.number(number) : out.raw(fmt::format("{:.{}g}", number, digits));
  }
  out.end_array();
}

// Returns the most points for any one trace. Short traces keep all of theirs, and long ones share the rest.
size_t points_for_each(const std::vector<Trace>& traces, size_t points) {
  std::vector<size_t> sizes;
  for (const Trace& trace : traces) sizes.push_back(trace.points.size());
  std::ranges::sort(sizes);
  size_t sharing = sizes.size();
  for (const size_t size : sizes) {
    if (size * sharing > points) return std::min(points / sharing, kMaxPointsInATrace);
    points -= size;
    --sharing;
  }
  return kMaxPointsInATrace;
}

void write_traces(std::vector<Trace> traces, const std::optional<Objective>& objective, size_t points,
                  json::Writer& out) {
  std::stable_partition(traces.begin(), traces.end(),
                        [&](const Trace& trace) { return objective && trace.name == objective->metric; });
  const size_t count = std::min({traces.size(), points / kMinPoints, kMaxTraces});
  out.key("traces_left_out").integer(static_cast<int64_t>(traces.size() - count));
  traces.resize(count);
  const size_t most = points_for_each(traces, points);
  out.key("traces").begin_array();
  for (const Trace& trace : traces) {
    out.begin_object().key("name").string(trace.name);
    out.key("axis").string(kAxisNames[static_cast<size_t>(trace.axis)]);
    out.key("samples").integer(static_cast<int64_t>(trace.points.size()));
    if (trace.superseded_attempt > 0) out.key("superseded_attempt").integer(trace.superseded_attempt);
    if (trace.without_step > 0) out.key("without_step").integer(static_cast<int64_t>(trace.without_step));
    if (!trace.device.empty()) out.key("device").string(trace.device);
    if (trace.node) out.key("node").integer(*trace.node);
    const std::vector<Series::Point> kept = thinned(trace.points, most);
    write_coordinates(kept, &Series::Point::step, out.key("x"));
    write_coordinates(kept, &Series::Point::value, out.key("y"));
    out.end_object();
  }
  out.end_array();
}

struct LogFile {
  size_t attempt = 0;
  uint32_t rank = 0;
  std::string_view stream;
  SavedLog saved;
};

// Returns a trial's logs, starting with the one that is most likely to explain how it ended.
std::vector<LogFile> log_files_of(const RunFolder& run, const Trial& trial) {
  std::vector<LogFile> found;
  for (size_t number = trial.launches(); number > 0; --number) {
    const auto add = [&](uint32_t rank, std::string_view stream, const std::string& path) {
      const auto saved = find_saved_log(run, path);
      if (saved && saved->size > 0) found.push_back({number, rank, stream, *saved});
    };
    const Attempt& attempt = trial.attempts[number - 1];
    const uint32_t ranks = attempt.allocation().needs.world_size();
    for (uint32_t i = 0; i < ranks; ++i) {
      const uint32_t rank = (attempt.result.rank + i) % ranks;
      const AttemptFiles files = run.files_of(attempt).rank(rank);
      std::array logs{std::pair("stdout", files.stdout_file()), std::pair("stderr", files.stderr_file())};
      if (is_bad_ending(attempt.status)) std::ranges::reverse(logs);
      for (const auto& [stream, path] : logs) add(rank, stream, path);
    }
    add(0, "hooks", run.files_of(attempt).hooks_file());
  }
  return found;
}

void write_logs(const RunFolder& run, const Trial& trial, const DetailLimits& limits, json::Writer& out) {
  std::vector<LogFile> logs = limits.logs > 0 ? log_files_of(run, trial) : std::vector<LogFile>();
  const size_t count = std::min(logs.size(), limits.logs);
  out.key("logs_left_out").integer(static_cast<int64_t>(logs.size() - count)).key("logs").begin_array();
  for (const LogFile& log : std::span(logs).first(count)) {
    out.begin_object().key("attempt").integer(static_cast<int64_t>(log.attempt));
    out.key("rank").integer(log.rank).key("stream").string(log.stream);
    write_log_tail(run, log.saved, limits.log_bytes, out);
    out.end_object();
  }
  out.end_array();
}

void write_history(const RunFolder& run, const Trial& trial, const MetricHistory& history,
                   json::Writer& out) {
  out.key("history").begin_array();
  for (Fields& attempt : history_of(run, trial, history)) {
    std::erase_if(attempt, [](const Field& field) {
      return field.value.is(Value::Kind::null) ||
             is_one_of(field.name,
                       "files params metrics resources accelerator_model git_commit git_dirty restore_code "
                       "started_warm");
    });
    const Attempt& ran = trial.attempts[find_field(attempt, "attempt")->as_integer().value_or(1) - 1];
    attempt.push_back({"duration_s", Value::number(to_seconds(ran.result.duration()))});
    attempt.push_back({"gpus", Value::list_of_text(names_of(ran.allocation().gpus))});
    out.raw(to_json(attempt));
  }
  out.end_array();
}

void write_code(const RunFolder& run, const GitState& git, json::Writer& out) {
  if (!git.git_commit) return;
  out.key("code").begin_object().key("commit").string(*git.git_commit);
  out.key("is_dirty").boolean(git.git_dirty == true);
  if (!git.git_diff.empty()) out.key("diff").string(run.layout().diff_file(git.git_diff));
  if (git.snapshot > 0) out.key("snapshot").string(run.layout().snapshot_dir(git.snapshot));
  out.end_object();
}

}  // namespace

std::string DetailsWriter::command_of(const RunFolder& run, const Row& row) {
  const std::lock_guard lock(mutex_);
  return repeat_command(run, row, specs_[row.batch]);
}

std::string DetailsWriter::json_of(const Row& row, const DetailLimits& limits) {
  std::string text;
  json::Writer out(text);
  out.begin_object();
  std::vector<Trace> traces;
  const RunView* view = report_.run_of(row);
  if (view) out.key("command").string(command_of(view->run(), row));
  if (const Trial* trial = report_.trial_of(row)) {
    const RunFolder& run = view->run();
    Warnings ignored_warnings;
    const MetricHistory history(run, *trial, view->keys_for(row.scenario), ignored_warnings);
    write_history(run, *trial, history, out);
    write_logs(run, *trial, limits, out);
    if (trial->latest()) write_code(run, run.state().git_of(*trial, *trial->latest()), out);
    traces = traces_of(history);
    std::ranges::move(usage_of(run, *trial), std::back_inserter(traces));
    if (!trial->checkpoints.empty() &&
        run.files().inspect(run.layout().path_of(*trial->checkpoints.back()))) {
      out.key("checkpoint").string(run.layout().path_of(*trial->checkpoints.back()));
    }
    out.key("schedule").begin_array();
    for (const Stage& stage : schedule_of(run.state(), *trial)) {
      out.begin_object().key("from_step").integer(stage.from_step);
      out.key("trial").string(report_.key_of(stage.trial->def.id, row.batch));
      out.key("params").raw(to_json(spelled(unpack_params(stage.params)))).end_object();
    }
    out.end_array();
  } else if (const auto found = report_.foreign_samples.find({row.batch, row.trial});
             found != report_.foreign_samples.end()) {
    traces = traces_of(found->second);
  }
  write_traces(std::move(traces), report_.objective, limits.points, out);
  out.end_object();
  return valid_utf8(text);
}

}  // namespace onward
