#include "analysis/dataset.h"

#include <algorithm>

#include "analysis/best_checkpoints.h"
#include "analysis/requirements.h"
#include "formats/name_parts.h"
#include "formats/readers.h"
#include "formats/tensorboard_events.h"
#include "os/parallel.h"
#include "spec/identity.h"

namespace onward {
namespace {

// Returns the attempts that overlapped in time with another on the same host, sorted by address.
std::vector<const Attempt*> concurrent_attempts(const State& state) {
  // Hosts may share a name, but not a boot id.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Attempt*>> by_host;
  for (const Trial& trial : state.trials()) {
    for (const Attempt& attempt : trial.attempts) {
      if (!attempt.result.wall) continue;
      const WorkerAdded& worker = state.worker_of(attempt);
      by_host[{worker.host(), worker.process.boot}].push_back(&attempt);
    }
  }
  const auto end_of = [](const Attempt* attempt) {
    return attempt->result.started_at + attempt->result.wall.value_or(Duration());
  };
  std::vector<const Attempt*> found;
  for (auto& [host, attempts] : by_host) {
    std::ranges::sort(attempts, {}, [](const Attempt* attempt) { return attempt->result.started_at; });
    const Attempt* last_to_end = nullptr;
    for (const Attempt* attempt : attempts) {
      if (last_to_end && last_to_end->worker != attempt->worker &&
          attempt->result.started_at < end_of(last_to_end)) {
        found.insert(found.end(), {attempt, last_to_end});
      }
      if (!last_to_end || end_of(attempt) > end_of(last_to_end)) last_to_end = attempt;
    }
  }
  std::ranges::sort(found);
  return found;
}

void apply_discard(const ReadOptions& options, AnalysisKeys& keys) {
  if (!options.discard) return;
  for (const std::string& metric : inputs_of(options.roles.metrics, options.formulas)) {
    // A formula's input may be a parameter.
    const bool is_optional = !keys.rule_for(metric) && !contains(options.roles.metrics, metric);
    MetricRule& rule = keys.rule(metric);
    rule.is_optional = rule.is_optional || is_optional;
    rule.discard = *options.discard;
    rule.reduce = rule.reduce.value_or(Reduce::mean);
  }
}

void add_run(const Source& source, const ReadOptions& options, Dataset& data) {
  FollowedRun* followed = options.followed ? &options.followed->free_copy_of(source.path) : nullptr;
  const auto opened = followed ? followed->read(source.spec)
                               : std::make_shared<RunView>(source.path, source.spec, options.keep_runs);
  RunView& view = *opened;
  Spec* spec = view.spec();
  if (!spec) return;
  view.state().trials().unpack_all();
  for (Scenario& scenario : spec->scenarios) {
    apply_discard(options, scenario.analysis);
    data.catalog.add(scenario);
  }
  data.batches.push_back({view.run().name(), view.state().starts().front().record.at});
  if (options.keep_runs) data.batches.back().run = opened;
  if (data.rows.empty()) data.rows.reserve(view.state().trials().size());
  const size_t first = data.rows.size();
  std::vector<std::pair<const Trial*, const AnalysisKeys*>> trials;
  view.for_each(options.all, [&](TrialRef ref) {
    data.rows.emplace_back(bare_row(view.run(), ref, data.warnings)).batch = data.batches.size() - 1;
    trials.emplace_back(ref.trial, &ref.analysis_keys());
    if (options.on_trial) options.on_trial(view, ref);
  });

  const auto concurrent = concurrent_attempts(view.state());
  const size_t share = trials.size() / 256 + 1;
  std::vector<Warnings> warnings((trials.size() + share - 1) / share);
  os::in_parallel(warnings.size(), [&](size_t part) {
    for (size_t i = part * share; i < std::min(trials.size(), (part + 1) * share); ++i) {
      const auto [trial, keys] = trials[i];
      Row& row = data.rows[first + i];
      followed ? followed->add_metrics(trial, *keys, row, warnings[part])
               : add_metrics(view.run(), trial, *keys, row, warnings[part]);
      if (options.finds_checkpoints) add_checkpoint(view.run(), trial, *keys, row);
      row.conditions.ran_concurrently = trial && std::ranges::binary_search(concurrent, trial->latest());
    }
  });
  for (const Warnings& part : warnings) data.warnings.add(part);
}

void add_file(const Source& source, const ReadOptions& options, Dataset& data) {
  ResultsFile reading = os::disk().is_folder(source.path) || is_event_file(source.path)
                            ? read_tensorboard_runs(source.path)
                            : read_results_file(read_results_text(source.path), source.path, options.roles);
  data.notes.insert(data.notes.end(), reading.notes.begin(), reading.notes.end());
  for (const std::string& warning : reading.warnings) data.warnings.add(warning, warning);
  for (const std::string& advice : reading.sparse_row_warnings) {
    if (options.requirements.empty()) data.warnings.add(advice, advice);
  }
  data.catalog.add(reading);
  AnalysisKeys keys;
  apply_discard(options, keys);

  std::map<std::optional<Timestamp>, uint32_t> batches;
  std::unordered_map<uint64_t, uint32_t> repeats;
  for (Record& record : reading.records) {
    const auto [batch, is_new] =
        batches.emplace(reading.is_history ? record.timestamp : std::nullopt, data.batches.size());
    if (is_new) data.batches.push_back({source.path, record.timestamp, reading.is_history});
    const uint64_t cell =
        Hasher().add(cell_hash(record.scenario, params_hash(record.params))).add(batch->second).digest();
    const uint32_t repeat = repeats[cell]++;
    if (reading.has_name_parts) add_name_parts(record.params);
    Row& row = data.rows.emplace_back(Row{.trial = trial_id(0, cell, repeat),
                                          .scenario = std::move(record.scenario),
                                          .params = std::move(record.params),
                                          .repeat = repeat,
                                          .status = record.status,
                                          .attempts = 1,
                                          .exit_code = record.exit_code,
                                          .evidence = std::move(record.evidence),
                                          .host = std::move(record.host),
                                          .accelerator_model = std::move(record.accelerator_model),
                                          .timestamp = record.timestamp,
                                          .feasible = record.feasible,
                                          .batch = batch->second,
                                          .conditions = {.commit = std::move(record.commit),
                                                         .started_warm = record.started_warm,
                                                         .throttling = std::move(record.throttling)},
                                          .aggregates = std::move(record.aggregates)});
    add_figures(record.samples, keys, row, data.warnings);
    if (options.on_record) options.on_record(source, row, record.samples);
  }
}

}  // namespace

Dataset Dataset::read(const std::vector<Source>& sources, const ReadOptions& options) {
  Dataset data;
  for (const Source& source : sources) {
    source.is_run ? add_run(source, options, data) : add_file(source, options, data);
  }
  apply_formulas(options.formulas, data.rows, data.warnings);
  apply_requirements(options.requirements, data.rows);
  if (sources.size() == 1) return data;
  for (Row& row : data.rows) row.source = data.batches[row.batch].source;
  return data;
}

}  // namespace onward
