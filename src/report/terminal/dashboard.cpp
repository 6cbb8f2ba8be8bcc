#include "report/terminal/dashboard.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/number.h"
#include "base/unicode.h"
#include "os/clock.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"
#include "report/winner.h"

namespace onward {
namespace {

constexpr size_t kMaxRunningShown = 16;
constexpr size_t kMaxFailuresShown = 3;

std::string whole_seconds(Duration span) {
  return format_span(std::chrono::ceil<std::chrono::seconds>(std::max(span, Duration(1))));
}

TextStyle style_of(Status status) {
  if (status == Status::ok) return TextStyle::good;
  if (status == Status::running) return TextStyle::active;
  return is_failure(status) ? TextStyle::bad : status == Status::oom ? TextStyle::warning : TextStyle::dim;
}

std::string repeated(std::string_view glyph, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += glyph;
  return text;
}

// The counts wrap, since on a narrow terminal the failures would be the first to be cut off.
void add_counts(const DashboardCounts& counts, size_t running, size_t width, std::vector<Line>& lines) {
  StatusCounts all = counts.finished;
  all[Status::running] = running;
  all[Status::pending] = counts.goal - std::min(counts.goal, all.total());
  size_t used = width;
  all.for_each_present([&](Status status, uint64_t count) {
    const std::string text = fmt::format("{} {}", with_commas(count), name_of(status));
    if (used + text.size() > width) {
      lines.emplace_back();
      used = 0;
    }
    lines.back().insert(lines.back().end(), {{lines.back().empty() ? "" : "  "}, {text, style_of(status)}});
    used += text.size() + 2;
  });
}

// Returns these columns: id, parameters, time, step, metric, memory, place, last output.
Strings running_row(const State& state, const Spec& spec, const Trial& trial, const LiveProgress& live) {
  const Attempt& attempt = trial.attempts.back();
  const std::string label = trial_label(trial.def.with_params(trial.params_of(attempt)));
  const std::string id = short_id(trial.def.id);
  Strings memory;
  if (live.rss_bytes) memory.push_back(format_bytes(*live.rss_bytes));
  if (live.gpu_memory_bytes) memory.push_back("GPU " + format_bytes(*live.gpu_memory_bytes));
  return {id,
          std::string(trim(label.substr(id.size()))),
          whole_seconds(attempt.duration_at(os::time_of_day())),
          live.describe_step(attempt),
          live.describe_metric(spec),
          join(memory, ", "),
          printable(state.worker_of(attempt).node),
          printable(live.last_output)};
}

// The parameters, and then the lesser columns, give way so that the figures stay in sight.
void add_running(const std::vector<Strings>& rows, size_t width, std::vector<Line>& lines) {
  constexpr std::array kColumnStyles{TextStyle::active, TextStyle::plain, TextStyle::dim, TextStyle::plain,
                                     TextStyle::bold,   TextStyle::plain, TextStyle::dim, TextStyle::dim};
  enum Column : size_t { kId, kParams, kTime, kPlace = 6 };
  constexpr size_t kNarrowestParams = 10;
  std::array<size_t, kColumnStyles.size()> widths{};
  for (const Strings& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  size_t others = 2;
  for (size_t i = 0; i + 1 < widths.size(); ++i) others += i == kParams || widths[i] == 0 ? 0 : widths[i] + 2;
  for (const size_t dispensable : {kPlace, kTime, kId}) {
    if (others + std::min(widths[kParams], kNarrowestParams) <= width || widths[dispensable] == 0) continue;
    others -= std::exchange(widths[dispensable], 0) + 2;
  }
  widths[kParams] = std::min(widths[kParams], std::max(width - std::min(width, others), kNarrowestParams));
  for (const Strings& row : rows) {
    Line& line = lines.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string text = shortened(row[i], widths[i]);
      line.insert(line.end(),
                  {{"  "}, {text, kColumnStyles[i]}, {std::string(widths[i] - display_width(text), ' ')}});
    }
    while (trim(line.back().text).empty()) line.pop_back();
  }
}

void add_failures(const State& state, std::span<const TrialId> endings, size_t most,
                  std::vector<Line>& lines) {
  if (endings.empty() || most == 0) return;
  const std::string of_all = endings.size() > most ? fmt::format(", of {}", with_commas(endings.size())) : "";
  lines.push_back({{"Latest failures" + of_all, TextStyle::bold}});
  for (const TrialId id : endings.last(std::min(most, endings.size()))) {
    const Trial& trial = *state.find(id);
    lines.push_back({{"  "},
                     {std::string(name_of(trial.status)), style_of(trial.status)},
                     {" " + trial_label(trial.def)}});
    lines.push_back({{"    " + printable(trial.evidence()), TextStyle::dim}});
  }
}

}  // namespace

Line Dashboard::progress_line(const State& state, const DashboardCounts& counts, const WorkDone& done,
                              size_t width) {
  const Timestamp now = os::time_of_day();
  const Duration elapsed = now - state.starts().back().record.at;
  const auto goal = static_cast<double>(counts.goal);
  const double work = std::min(goal, static_cast<double>(counts.finished.total()) + done.unfinished);
  // The estimate is renewed only on progress, so that in between the time left counts down.
  if (done.since_start != std::exchange(work_seen_, done.since_start) && done.since_start > 0) {
    constexpr double kMaxSeconds = 1e9;
    const double left_s = std::min(to_seconds(elapsed) * (goal - work) / done.since_start, kMaxSeconds);
    expected_end_ = now + Duration(std::llround(left_s * 1e6));
  }
  const std::string fraction = fmt::format("{}/{}{}", with_commas(counts.finished.total()),
                                           counts.is_exact ? "" : "≤", with_commas(counts.goal));
  std::string times;
  if (counts.is_live && expected_end_ > now) {
    times = fmt::format(" · {} {} left", counts.is_exact ? "about" : "at most",
                        whole_seconds(expected_end_.value_or(now) - now));
  }
  if (counts.is_live && width >= 60) times += fmt::format(" · {} elapsed", whole_seconds(elapsed));
  // The bar's length depends only on the terminal, so that it stays the same as the text beside it changes.
  const size_t bar = width < 36 ? 0 : std::min<size_t>(width / 3, 40);
  const auto filled = static_cast<size_t>(goal > 0 ? static_cast<double>(bar) * work / goal : 0);
  return {{repeated("█", filled), TextStyle::good},
          {repeated("░", bar - filled), TextStyle::dim},
          {(bar > 0 ? " " : "") + fraction, TextStyle::bold},
          {times}};
}

std::optional<Line> Dashboard::best_line(const RunFolder& run, const Spec& spec) {
  if (objective_of(spec)) ranking_.catch_up(run, spec, std::chrono::milliseconds(10));
  const std::optional<LiveRanking::Entry>& best = ranking_.best();
  if (!best) return std::nullopt;
  return Line{{ranking_.has_read_all() ? "Best so far  " : "Best of those read so far  ", TextStyle::bold},
              {printable(describe_score(best->cell, best->objective, MetricCatalog(spec))), TextStyle::good},
              {"  " + trial_label(best->trial)}};
}

std::vector<Line> Dashboard::lines(const RunFolder& run, const Spec& spec, const DashboardCounts& counts,
                                   const LiveRegion& region) {
  const State& state = run.state();
  const std::vector<const Trial*> running = state.running();
  std::vector<Strings> rows;
  std::map<TrialId, double> steps;
  for (const Trial* trial : std::span(running).first(std::min(running.size(), kMaxRunningShown))) {
    const LiveProgress live = live_progress_of(run, trial->attempts.back(), spec);
    if (live.step) steps[trial->def.id] = *live.step;
    rows.push_back(running_row(state, spec, *trial, live));
  }

  std::vector<Line> lines{progress_line(state, counts, work_done(state, steps), region.width())};
  add_counts(counts, running.size(), region.width(), lines);
  if (auto best = best_line(run, spec)) lines.push_back(std::move(*best));
  for (const std::string& note : counts.notes) lines.push_back({{note, TextStyle::dim}});

  // On a terminal with few rows, failures get up to half of what is left.
  const size_t left = region.height() - std::min(region.height(), lines.size());
  const size_t for_failures = rows.empty() ? left : left / 2;
  const size_t failures =
      std::min({counts.bad_endings.size(), kMaxFailuresShown, (std::max<size_t>(for_failures, 1) - 1) / 2});
  const size_t for_running = left - (failures > 0 ? 1 + 2 * failures : 0);
  if (!rows.empty() && for_running >= 2) {
    rows.resize(std::min(rows.size(), for_running - 1));
    lines.push_back(
        {{rows.size() < running.size() ? fmt::format("Running, {} of {}", rows.size(), running.size())
                                       : "Running",
          TextStyle::bold}});
    add_running(rows, region.width(), lines);
  }
  add_failures(state, counts.bad_endings, failures, lines);
  return lines;
}

}  // namespace onward
