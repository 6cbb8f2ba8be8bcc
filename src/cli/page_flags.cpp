#include "cli/page_flags.h"

#include <set>

#include "base/path.h"
#include "base/shell_quote.h"
#include "cli/history_flags.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "os/clock.h"

namespace onward {
namespace {

std::string title_of(const Strings& sources) {
  Strings names;
  for (const std::string& source : sources) {
    const std::string path = os::absolute_path(source);
    add_unique(names, os::disk().is_folder(path) ? file_name_of(path) : stem_of(path));
  }
  return names.size() > 3 ? fmt::format("{} and {} more", names.front(), names.size() - 1)
                          : join(names, ", ");
}

}  // namespace

std::vector<Option> PageFlags::options(std::initializer_list<Option> own) {
  std::vector<Option> all{SourceFlags::argument(sources_)};
  all.insert(all.end(), own);
  all.insert(
      all.end(),
      {{"--title", "TEXT", "The page's heading (default: the sources' names)", &title_},
       {"--metric", "NAME:min|max", "What to rank by, to compare and to follow (default: the objective)",
        &metrics_},
       {"--against", "OLD", "Also judge the results against these, as 'compare' does", &against_},
       {"--threshold", "SHARE", "The least change that counts (default: 5% for --against, none in a history)",
        &threshold_},
       {"--by", "PARAM", "Show speedups between this parameter's values", &by_},
       {"--baseline", "VALUE", "The value of --by that the others are measured against", &baseline_},
       flags_.key_option("What pairs rows, for speedups, a history and --against (default: all that varies)"),
       flags_.discard_option(),
       flags_.derive_option(),
       flags_.where_option()});
  return all;
}

Strings PageFlags::paths() const {
  Strings paths = sources_;
  if (against_) paths.push_back(*against_);
  for (const Source& source : locate_sources(paths)) add_unique(paths, source.path);
  return paths;
}

ReportData PageFlags::read(FollowedRuns* followed) const {
  if (by_.has_value() != baseline_.has_value()) {
    throw bad_input("give both --by and --baseline, as in: --by backend --baseline eager");
  }
  if (threshold_) parse_threshold(*threshold_);
  ReadOptions options = flags_.read_options(list_flag(metrics_), by_.value_or(""));
  options.followed = followed;
  ReportData report;
  ReadOptions keeping = options;
  keeping.keep_runs = true;
  keeping.on_record = [&](const Source& /*source*/, const Row& row, const Samples& samples) {
    if (row.has_curves) report.foreign_samples.emplace(std::pair(row.batch, row.trial), samples);
  };
  report.data = flags_.read(locate_sources(sources_), keeping);
  report.data.notes = folded_by_file(report.data.notes);
  report.title = title_ ? *title_ : title_of(sources_);
  report.time = os::time_of_day();
  report.objective = default_objective(report.data);
  try {
    if (report.data.rows.empty()) throw flags_.no_rows_in(sources_);
    answer_questions(report, options);
  } catch (const Error& error) {
    // What they are about may be yet to come.
    if (!report.is_live()) throw;
    report.data.warnings.add("unanswered", fmt::format("so far, {}", error.what()));
  }
  return report;
}

void PageFlags::add_speedups(ReportData& report) const {
  const Dataset& data = report.data;
  if (by_ && baseline_) {
    const Objective objective = report.objective ? *report.objective : Objective{usual_timing(data)};
    const SpeedupQuestion question{objective.metric, objective.goal, *by_, *baseline_, flags_.key()};
    report.speedups.push_back({question, compute_speedups(data, question)});
  } else {
    add_default_speedups(report, flags_.key());
  }
  if (report.speedups.empty() || report.is_objective_named) return;
  const std::string& metric = report.speedups.front().question.metric;
  if (const auto usual = usual_speedup_metric(data); usual && *usual != metric) {
    report.data.notes.push_back(
        report.speedup_note = fmt::format(
            "the speedups compare {}. 'onward speedup' compares {}, unless it is given --metric {}.", metric,
            *usual, shell_quote(metric)));
  }
}

void PageFlags::add_history(ReportData& report, const ReadOptions& options) const {
  const std::vector<Source> sources = locate_sources(sources_);
  // The other views take the rows of a table's dates for repeats, so files are read again for this one.
  const bool has_files = !std::ranges::all_of(sources, &Source::is_run);
  const Dataset dated = has_files ? flags_.read(sources, with_dates_and_commits(options)) : Dataset();
  Strings key = flags_.key();
  if (by_ && !key.empty()) add_unique(key, *by_);
  const Dataset& used = has_files ? dated : report.data;
  if (sequence_of(used, {.key = key}).runs.size() < 2) return;
  try {
    report.history = find_history(used, history_question(used, list_flag(metrics_), key, threshold_));
  } catch (const Error& error) {
    // The user did not ask for a history, so sources that form none are no error.
    if (!key.empty()) report.data.notes.push_back(fmt::format("there is no history: {}", error.what()));
  }
}

void PageFlags::answer_questions(ReportData& report, const ReadOptions& options) const {
  const Dataset& data = report.data;
  const Strings metrics = list_flag(metrics_);
  for (const std::string& metric : metrics) objective_named(metric, data);
  if (!metrics.empty()) {
    report.objective = objective_named(metrics.front(), data);
    report.is_objective_named = true;
  }
  for (const std::string& name : flags_.key()) check_key_name("--key", name, {&data});

  add_speedups(report);
  add_history(report, options);
  if (!flags_.key().empty() && report.speedups.empty() && !report.history && !against_) {
    report.data.warnings.add("key",
                             "--key has no effect, since there are no speedups, history or --against.");
  }
  if (threshold_ && !against_ && !report.history) {
    throw bad_input("--threshold needs --against or several runs, to say what to compare with.");
  }
  if (against_) add_comparison(report, *against_, options);
}

void PageFlags::add_comparison(ReportData& report, const std::string& old, const ReadOptions& options) const {
  const std::vector<Source> old_sources = locate_sources({old});
  const Dataset before = flags_.read(old_sources, options);
  if (before.rows.empty()) throw bad_input("--against: there are no trials in {}.", old);
  // The page may show the old results too, but they do not count on the new side.
  std::vector<Source> new_sources = locate_sources(sources_);
  std::set<std::string> old_paths;
  for (const Source& source : old_sources) old_paths.insert(os::absolute_path(source.path));
  const size_t repeated = std::erase_if(
      new_sources, [&](const Source& source) { return old_paths.contains(os::absolute_path(source.path)); });
  const bool reads_again = repeated > 0 && !new_sources.empty();
  const Dataset others = reads_again ? flags_.read(new_sources, options) : Dataset();
  const Dataset& after = reads_again ? others : report.data;
  report.baseline_name = old;
  report.comparison = compare(before, after, objectives_to_compare(list_flag(metrics_), before, after),
                              flags_.key(), parse_threshold(threshold_.value_or("5%")));
  report.data.warnings.add(before.warnings);
  for (const std::string& alert : report.comparison->alerts) report.data.warnings.add(alert, alert);
}

}  // namespace onward
