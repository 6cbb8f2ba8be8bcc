#include "report/html/page_overview.h"

#include <algorithm>
#include <set>

#include "analysis/importance.h"
#include "analysis/measurement_warnings.h"
#include "analysis/traces.h"
#include "base/unicode.h"
#include "base/version.h"
#include "diagnosis/likeness.h"
#include "report/html/page_changes.h"
#include "report/html/page_history.h"
#include "report/html/page_runs.h"
#include "report/html/page_services.h"
#include "report/labels.h"
#include "report/winner.h"

namespace onward {
namespace {

constexpr size_t kMaxMetricsOnPage = 100;
constexpr size_t kMaxValueWidth = 1000;

// Returns a hash that is equal for trials that ended badly in the same way.
std::string likeness_of(const ReportData& report, const Row& row) {
  const Trial* trial = report.trial_of(row);
  return to_hex(hash_bytes(trial ? failure_likeness(*trial) : row.evidence, static_cast<int>(row.status)));
}

// A row tells only of its trial's result. A trial that has none, or that was restarted, may have other
// curves.
bool has_curves(const ReportData& report, const Row& row) {
  const Trial* trial = report.trial_of(row);
  if (row.has_curves || !trial || !trial->latest()) return row.has_curves;
  const bool has_result = row.timestamp.has_value();
  if (has_result && trial->launches() == 1) return false;
  const RunView& view = *report.run_of(row);
  Warnings ignored_warnings;
  const MetricHistory history(view.run(), *trial, view.keys_for(row.scenario), ignored_warnings);
  return std::ranges::any_of(traces_of(history), [](const Trace& trace) { return trace.points.size() > 1; });
}

class OverviewWriter {
 public:
  explicit OverviewWriter(const ReportData& report)
      : report_(report), data_(report.data), groups_(group_rows(data_, Batches::apart)) {
    choose_metrics();
  }

  std::string write() {
    out_.begin_object().key("title").string(report_.title).key("version").string(version());
    out_.key("time").number(to_seconds(report_.time));
    out_.key("is_tuning").boolean(report_.is_tuning());
    if (report_.objective) out_.key("aim").string(report_.objective->metric);
    Value::list_of_text(other_aims_).write_json(out_.key("other_aims"));
    write_list("metrics", metrics_, &OverviewWriter::write_metric);
    write_list("trials", data_.rows, &OverviewWriter::write_trial);
    write_list("cells", groups_, &OverviewWriter::write_cell);
    write_text_params();
    write_ranked_cells();
    if (report_.objective && report_.is_tuning()) write_importances(*report_.objective);
    out_.key("ranking").begin_array();
    for (const size_t position : report_.row_order()) out_.integer(static_cast<int64_t>(position));
    out_.end_array();
    write_changes(report_, out_);
    if (report_.history) write_run_history(*report_.history, out_.key("history"));
    write_runs(report_, out_);
    write_services(report_, out_);
    write_notes();
    out_.end_object();
    return valid_utf8(text_);
  }

 private:
  void choose_metrics() {
    const Strings all = names_in(data_.rows, &Row::metrics);
    if (report_.objective) metrics_.push_back(report_.objective->metric);
    for (const Objective& other : report_.other_objectives()) {
      other_aims_.push_back(metrics_.emplace_back(other.metric));
    }
    for (const Strings& names : {data_.catalog.with_goals(), by_interest(all), all}) {
      for (const std::string& name : names) {
        if (metrics_.size() < kMaxMetricsOnPage && contains(all, name)) add_unique(metrics_, name);
      }
    }
    if (all.size() <= metrics_.size()) return;
    notes_.push_back(fmt::format("the page has {} of the {} metrics; 'onward results' has them all.",
                                 metrics_.size(), with_commas(all.size())));
  }

  template <class Item>
  void write_list(std::string_view key, const std::vector<Item>& items,
                  void (OverviewWriter::*write_item)(const Item&)) {
    out_.key(key).begin_array();
    for (const Item& item : items) {
      out_.begin_object();
      (this->*write_item)(item);
      out_.end_object();
    }
    out_.end_array();
  }

  void write_metric(const std::string& name) {
    const bool is_objective = report_.objective && report_.objective->metric == name;
    out_.key("name").string(name).key("unit").string(data_.catalog.unit_of(name));
    out_.key("is_incidental").boolean(data_.catalog.is_incidental(name));
    if (const auto goal = is_objective ? report_.objective->goal : data_.catalog.goal_of(name)) {
      out_.key("goal").string(*goal == Goal::min ? "min" : "max");
    }
  }

  void write_trial(const Row& row) {
    out_.key("key").string(report_.key_of(row)).key("batch").integer(row.batch);
    for (const char* name : {"scenario", "repeat", "status", "attempts", "evidence", "host",
                             "accelerator_model", "exit_code", "signal", "feasible"}) {
      if (const Value value = row.field(name); !value.is(Value::Kind::null)) value.write_json(out_.key(name));
    }
    out_.key("params").raw(to_json(spelled(row.params))).key("metrics").begin_object();
    for (const auto& [name, value] : row.metrics) {
      if (!contains(metrics_, name)) continue;
      out_.key(name);
      value.is(Value::Kind::number) ? out_.number(value.as_number())
                                    : out_.string(shortened(valid_utf8(value.spelling()), kMaxValueWidth));
    }
    out_.end_object();
    write_null_params(row);
    const Trial* trial = report_.trial_of(row);
    if (row.is_member) out_.key("is_member").boolean(true);
    if (has_curves(report_, row)) out_.key("has_curves").boolean(true);
    if (trial && has_usage(report_.run_of(row)->run(), *trial)) out_.key("has_usage").boolean(true);
    if (is_bad_ending(row.status)) out_.key("likeness").string(likeness_of(report_, row));
  }

  void write_null_params(const Row& row) {
    Strings names;
    for (const auto& [name, value] : row.params) {
      if (value.is(Value::Kind::null)) names.push_back(name);
    }
    if (!names.empty()) Value::list_of_text(names).write_json(out_.key("null_params"));
  }

  void write_text_params() {
    std::set<std::string> names;
    for (const Row& row : data_.rows) {
      for (const auto& [name, value] : row.params) {
        if (value.is(Value::Kind::text)) names.insert(name);
      }
    }
    Value::list_of_text({names.begin(), names.end()}).write_json(out_.key("text_params"));
  }

  void write_cell(const Group& group) {
    out_.key("rows").begin_array();
    for (const Row* row : group.rows) out_.integer(row - data_.rows.data());
    out_.end_array().key("statistics").begin_object();
    for (const std::string& metric : metrics_) {
      const std::vector<double> values = group.observations(metric);
      // The page finds a lone value in its row.
      if (values.size() < 2) continue;
      out_.key(metric).begin_object();
      write_statistics(group.statistics(metric).value_or(Statistics()));
      out_.end_object();
    }
    out_.end_object();
  }

  void write_ranked_cells() {
    const std::vector<RankedCell> cells = report_.ranked_cells();
    write_list("standings", cells, &OverviewWriter::write_ranked_cell);
    Strings warnings;
    if (report_.objective && !cells.empty()) {
      warnings =
          winner_warnings(cells, *report_.objective, data_.catalog, [&](size_t i) { return data_.rows[i]; });
      if (auto warning = outdated_winner_warning(cells, *report_.objective, data_)) {
        warnings.push_back(std::move(*warning));
      }
      if (data_.catalog.scenario_objectives().size() > 1) {
        const Strings others = notes_about(find_best_trial(data_, report_.chosen_objective(), {}, {}), data_);
        notes_.insert(notes_.end(), others.begin(), others.end());
      }
    }
    Value::list_of_text(warnings).write_json(out_.key("doubts_about_winner"));
  }

  void write_ranked_cell(const RankedCell& cell) {
    out_.key("rows").begin_array();
    for (const size_t position : cell.rows) out_.integer(static_cast<int64_t>(position));
    out_.end_array();
    write_statistics(cell.statistics);
    out_.key("left_out").begin_object();
    cell.left_out.for_each_present([&](Status status, uint64_t count) {
      out_.key(name_of(status)).integer(static_cast<int64_t>(count));
    });
    out_.end_object();
    if (cell.is_confirmed) out_.key("is_confirmed").boolean(true);
    if (cell.other_means.empty()) return;
    out_.key("is_on_front").boolean(cell.is_on_front).key("other_means").begin_array();
    for (const double mean : cell.other_means) out_.number(mean);
    out_.end_array();
  }

  void write_importances(const Objective& objective) {
    Importances found;
    try {
      found = find_importances(data_, objective);
    } catch (const Error&) {
      return;  // The run has nothing to compare yet, or it is one of PBT.
    }
    out_.key("importance").begin_object();
    Value::list_of_text(found.warnings).write_json(out_.key("warnings"));
    write_list("entries", found.entries, &OverviewWriter::write_importance);
    out_.end_object();
  }

  void write_importance(const Importances::Entry& entry) {
    out_.key("param").string(entry.param).key("share").number(entry.share);
  }

  void write_statistics(const Statistics& found) {
    out_.key("n").integer(static_cast<int64_t>(found.n));
    out_.key("mean").number(found.mean).key("margin").number(found.margin().value_or(0));
  }

  void write_notes() {
    const Strings lead = report_.objective ? Strings{report_.objective->metric} : Strings();
    for (const Strings& lines :
         {data_.notes, data_.warnings.lines(), measurement_warnings(groups_, lead, data_.catalog),
          origin_warnings(groups_)}) {
      notes_.insert(notes_.end(), lines.begin(), lines.end());
    }
    Value::list_of_text(notes_).write_json(out_.key("notes"));
  }

  const ReportData& report_;
  const Dataset& data_;
  std::vector<Group> groups_;
  Strings metrics_;
  Strings other_aims_;
  Strings notes_;
  std::string text_;
  json::Writer out_{text_};
};

}  // namespace

std::string overview_json(const ReportData& report) { return OverviewWriter(report).write(); }

}  // namespace onward
