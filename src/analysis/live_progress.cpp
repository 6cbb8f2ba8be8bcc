#include "analysis/live_progress.h"

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/unicode.h"
#include "os/clock.h"
#include "spec/identity.h"

namespace onward {
namespace {

// Returns the lines at the end of a file, the newest first.
Strings last_lines_of(const RunFolder& run, const std::string& path) {
  constexpr uint64_t kTailBytes = 8 * kKiB;
  const auto info = run.files().inspect(path);
  if (!info || info->kind != os::FileInfo::Kind::file) return {};
  const std::string text = as_plain_lines(
      run.files().read(path, info->size - std::min(info->size, kTailBytes), kTailBytes).value_or(""));
  Strings lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  std::ranges::reverse(lines);
  return lines;
}

// Returns the latest value of each number in a file's last JSON lines, the newest first.
Fields latest_numbers(const RunFolder& run, const std::string& path) {
  Fields numbers;
  json::Document document;
  for (const std::string& line : last_lines_of(run, path)) {
    const json::Node* object = document.parse(line);
    if (!object || object->kind != json::Kind::object) continue;
    for (const json::Node& field : *object) {
      const auto number = field.kind == json::Kind::number ? parse_number(field.text) : std::nullopt;
      if (number && !find_field(numbers, field.key)) {
        numbers.push_back({std::string(field.key), Value::number(*number)});
      }
    }
  }
  return numbers;
}

std::optional<double> number_named(const Fields& numbers, std::string_view name) {
  const Value* value = find_field(numbers, name);
  return value ? std::optional(value->as_number()) : std::nullopt;
}

}  // namespace

std::string LiveProgress::describe_step(const Attempt& attempt) const {
  const std::string length = attempt.budget.steps > 0 ? fmt::format("/{}", attempt.budget.steps) : "";
  return step ? fmt::format("step {}{}", spell_number(*step), length) : "";
}

std::string LiveProgress::describe_metric(const Spec& spec) const {
  if (!metric) return "";
  const std::string unit = MetricCatalog(spec).unit_of(metric->name);
  return printable(metric->name + " " + format_quantity(metric->value.as_number(), unit));
}

LiveProgress live_progress_of(const RunFolder& run, const Attempt& attempt, const Spec& spec) {
  const std::string objective = objective_of(spec).value_or(Objective()).metric;
  const MetricRule* rule = spec.scenarios.front().analysis.rule_for(objective);
  const std::string_view wanted = rule ? rule->from : objective;
  const AttemptFiles files = run.files_of(attempt);
  Fields numbers = latest_numbers(run, files.metrics_file());
  for (const Field& number : latest_numbers(run, files.progress_file())) {
    if (!find_field(numbers, number.name)) numbers.push_back(number);
  }
  LiveProgress live{
      .step = number_named(numbers, "step"),
      .rss_bytes = number_named(latest_numbers(run, files.telemetry_file()), "rss_bytes"),
      .gpu_memory_bytes = number_named(latest_numbers(run, files.gpu_telemetry_file()), "memory_used_bytes")};
  if (!live.step && (attempt.saves > 0 || attempt.given)) {
    live.step = static_cast<double>(std::max(attempt.highest_saved, attempt.start_step()));
  }
  std::erase_if(numbers, [](const Field& number) { return number.name == "step"; });
  const auto priority = [&](const Field& number) {
    return number.name == wanted ? 0 : number.name == "loss" ? 1 : contains(number.name, "loss") ? 2 : 3;
  };
  if (!numbers.empty()) live.metric = *std::ranges::min_element(numbers, {}, priority);
  for (const std::string& log : {files.stdout_file(), files.stderr_file()}) {
    const Strings lines = live.metric || !live.last_output.empty() ? Strings() : last_lines_of(run, log);
    if (!lines.empty()) live.last_output = lines.front();
  }
  return live;
}

WorkDone work_done(const State& state, const std::map<TrialId, double>& steps) {
  WorkDone done;
  const auto is_of_this_start = [&](const Attempt& attempt) {
    return attempt.start + 1 == state.starts().size();
  };
  for (const Trial& trial : state.trials().unpacked()) {
    if (trial.attempts.empty()) continue;
    const auto length = static_cast<double>(trial.attempts.back().budget.steps);
    const auto share_at = [&](double step) {
      return length > 0 && step > 0 ? std::min(step / length, 1.0) : 0;
    };
    const auto running = trial.status == Status::running ? steps.find(trial.def.id) : steps.end();
    const double saved = trial.checkpoints.empty() ? 0 : static_cast<double>(trial.checkpoints.back()->step);
    // A trial that failed part-way counts only as far as it got, or it would make the rest look quick.
    const double share = is_finished(trial.status) && !(length > 0 && is_bad_ending(trial.status))
                             ? 1
                             : share_at(running == steps.end() ? saved : running->second);
    if (!is_finished(trial.status)) done.unfinished += share;
    const auto first = std::ranges::find_if(trial.attempts, is_of_this_start);
    if (first != trial.attempts.end()) {
      done.since_start += std::max(0.0, share - share_at(static_cast<double>(first->start_step())));
    }
  }
  return done;
}

void LiveRanking::catch_up(const RunFolder& run, const Spec& spec, Duration budget) {
  const Instant until = os::now() + budget;
  const TrialTable& trials = run.state().trials();
  if (!leaderboard_ || starts_ != run.state().starts().size()) {
    // A finished trial's result can change only at a new start, so only then is the ranking built afresh.
    *this = {};
    leaderboard_.emplace(MetricCatalog(spec));
    starts_ = run.state().starts().size();
  }
  bool has_new_rows = false;
  is_read_.resize(trials.size());
  has_read_all_ = true;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (is_read_[i]) continue;
    const Trial& trial = trials.peek_at(i);
    if (trial.status != Status::ok && trial.status != Status::stopped) continue;
    if (os::now() > until) {
      has_read_all_ = false;
      break;
    }
    is_read_[i] = true;
    const Scenario* scenario = spec.find_scenario(trial.def.scenario);
    if (!scenario || trial.def.id != trial_id(*scenario, unpack_params(trial.def.params), trial.def.repeat)) {
      continue;
    }
    Warnings ignored_warnings;
    Row row = row_of(run, {nullptr, &trial, &scenario->analysis}, ignored_warnings);
    row.is_member = scenario->pbt.has_value();
    row.is_confirming = scenario->is_confirming(row.repeat);
    leaderboard_->add(row, i);
    has_new_rows = true;
  }
  const Ranking* overall = has_new_rows ? leaderboard_->overall() : nullptr;
  if (!overall) return;
  for (const RankedCell& winner : overall->best_cells(1)) {
    best_ = {trials[winner.rows.front()].present_def(), overall->objective(), winner};
  }
}

}  // namespace onward
