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

TextStyle tint_of(Status status) {
  if (status == Status::ok) return TextStyle::good;
  if (status == Status::running) return TextStyle::active;
  return is_failure(status) ? TextStyle::bad : status == Status::oom ? TextStyle::warning : TextStyle::dim;
}

std::string repeated(std::string_view glyph, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += glyph;
  return text;
}

std::string describe_metric(const Spec& spec, const std::string& name, double value) {
  return printable(name + " " + format_quantity(value, MetricCatalog(spec).unit_of(name)));
}

// They wrap, since on a narrow terminal the failures would be the first to be cut off.
void add_counts(const DashboardCounts& headcount, size_t running, size_t width, std::vector<Line>& lines) {
  StatusCounts counts = headcount.finished;
  counts[Status::running] = running;
  counts[Status::pending] = headcount.goal - std::min(headcount.goal, counts.total());
  size_t used = width;
  counts.for_each_present([&](Status status, uint64_t count) {
    const std::string text = fmt::format("{} {}", with_commas(count), name_of(status));
    if (used + text.size() > width) {
      lines.emplace_back();
      used = 0;
    }
    lines.back().insert(lines.back().end(), {{lines.back().empty() ? "" : "  "}, {text, tint_of(status)}});
    used += text.size() + 2;
  });
}

// Its columns: id, parameters, time, step, metric, memory, place, last output.
Strings running_row(const State& state, const Spec& spec, const Trial& trial, const LiveProgress& live) {
  const Attempt& attempt = trial.attempts.back();
  const std::string label = trial_label(trial.def.with_params(trial.params_of(attempt)));
  const std::string id = short_id(trial.def.id);
  const std::string length = attempt.budget.steps > 0 ? fmt::format("/{}", attempt.budget.steps) : "";
  Strings memory;
  if (live.rss_bytes) memory.push_back(format_bytes(*live.rss_bytes));
  if (live.gpu_memory_bytes) memory.push_back("GPU " + format_bytes(*live.gpu_memory_bytes));
  return {id,
          std::string(trim(label.substr(id.size()))),
          whole_seconds(attempt.duration_at(os::time_of_day())),
          live.step ? fmt::format("step {}{}", spell_number(*live.step), length) : "",
          live.metric ? describe_metric(spec, live.metric->name, live.metric->value.as_number()) : "",
          join(memory, ", "),
          printable(state.worker_of(attempt).node),
          printable(live.last_output)};
}

// The parameters, and then the lesser columns, give way so that the figures stay in sight.
void add_running(const std::vector<Strings>& rows, size_t width, std::vector<Line>& lines) {
  constexpr std::array kTints{TextStyle::active, TextStyle::plain, TextStyle::dim, TextStyle::plain,
                              TextStyle::bold,   TextStyle::plain, TextStyle::dim, TextStyle::dim};
  enum Column : size_t { kId, kParams, kTime, kPlace = 6 };
  constexpr size_t kNarrowestParams = 10;
  std::array<size_t, kTints.size()> widths{};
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
                  {{"  "}, {text, kTints[i]}, {std::string(widths[i] - display_width(text), ' ')}});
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
                     {std::string(name_of(trial.status)), tint_of(trial.status)},
                     {" " + trial_label(trial.def)}});
    lines.push_back({{"    " + printable(trial.evidence()), TextStyle::dim}});
  }
}

}  // namespace

Line Dashboard::progress_line(const State& state, const DashboardCounts& headcount, const WorkDone& done,
                              size_t width) {
  const Timestamp now = os::time_of_day();
  const Duration elapsed = now - state.starts().back().record.at;
  const auto goal = static_cast<double>(headcount.goal);
  const double work = std::min(goal, static_cast<double>(headcount.finished.total()) + done.unfinished);
  // Only on progress, so that between two ends the time left counts down.
  if (done.since_start != std::exchange(work_seen_, done.since_start) && done.since_start > 0) {
    constexpr double kMaxSeconds = 1e9;
    const double left_s = std::min(to_seconds(elapsed) * (goal - work) / done.since_start, kMaxSeconds);
    expected_end_ = now + Duration(std::llround(left_s * 1e6));
  }
  const std::string fraction = fmt::format("{}/{}{}", with_commas(headcount.finished.total()),
                                           headcount.is_exact ? "" : "≤", with_commas(headcount.goal));
  std::string times;
  if (headcount.is_live && expected_end_ > now) {
    times = fmt::format(" · {} {} left", headcount.is_exact ? "about" : "at most",
                        whole_seconds(expected_end_.value_or(now) - now));
  }
  if (headcount.is_live && width >= 60) times += fmt::format(" · {} elapsed", whole_seconds(elapsed));
  // By the terminal alone, so that the bar keeps its length as the words change.
  const size_t bar = width < 36 ? 0 : std::min<size_t>(width / 3, 40);
  const auto filled = static_cast<size_t>(goal > 0 ? static_cast<double>(bar) * work / goal : 0);
  return {{repeated("█", filled), TextStyle::good},
          {repeated("░", bar - filled), TextStyle::dim},
          {(bar > 0 ? " " : "") + fraction, TextStyle::bold},
          {times}};
}

std::optional<Line> Dashboard::best_line(const RunFolder& run, const Spec& spec) {
  const std::optional<Objective> objective = objective_of(spec);
  if (objective) leader_.catch_up(run, spec, *objective, std::chrono::milliseconds(10));
  const std::optional<LiveRanking::Entry>& best = leader_.best();
  if (!objective || !best) return std::nullopt;
  return Line{{leader_.has_read_all() ? "Best so far  " : "Best of those read so far  ", TextStyle::bold},
              {printable(describe_score(best->standing, *objective, MetricCatalog(spec))), TextStyle::good},
              {"  " + trial_label(best->trial)}};
}

std::vector<Line> Dashboard::lines(const RunFolder& run, const Spec& spec, const DashboardCounts& headcount,
                                   const LiveRegion& room) {
  const State& state = run.state();
  const std::vector<const Trial*> running = state.running();
  const std::string objective = objective_of(spec).value_or(Objective()).metric;
  const MetricRule* rule = spec.scenarios.front().analysis.rule_for(objective);
  std::vector<Strings> rows;
  std::map<TrialId, double> steps;
  for (const Trial* trial : std::span(running).first(std::min(running.size(), kMaxRunningShown))) {
    const LiveProgress live = live_progress_of(run, trial->attempts.back(), rule ? rule->from : objective);
    if (live.step) steps[trial->def.id] = *live.step;
    rows.push_back(running_row(state, spec, *trial, live));
  }

  std::vector<Line> lines{progress_line(state, headcount, work_done(state, steps), room.width())};
  add_counts(headcount, running.size(), room.width(), lines);
  if (auto best = best_line(run, spec)) lines.push_back(std::move(*best));
  for (const std::string& note : headcount.notes) lines.push_back({{note, TextStyle::dim}});

  // On a low terminal, failures get up to half of what is left.
  const size_t left = room.height() - std::min(room.height(), lines.size());
  const size_t for_failures = rows.empty() ? left : left / 2;
  const size_t failures = std::min(
      {headcount.bad_endings.size(), kMaxFailuresShown, (std::max<size_t>(for_failures, 1) - 1) / 2});
  const size_t for_running = left - (failures > 0 ? 1 + 2 * failures : 0);
  if (!rows.empty() && for_running >= 2) {
    rows.resize(std::min(rows.size(), for_running - 1));
    lines.push_back(
        {{rows.size() < running.size() ? fmt::format("Running, {} of {}", rows.size(), running.size())
                                       : "Running",
          TextStyle::bold}});
    add_running(rows, room.width(), lines);
  }
  add_failures(state, headcount.bad_endings, failures, lines);
  return lines;
}

}  // namespace onward
