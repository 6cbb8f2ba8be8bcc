#include "formats/column_roles.h"

#include <algorithm>
#include <set>

#include "base/pattern.h"
#include "base/units.h"
#include "formats/cell_values.h"

namespace onward {
namespace {

constexpr std::string_view kRowFields =
    "trial scenario repeat status attempts exit_code signal evidence host accelerator_model timestamp source "
    "in_spec step";

// A tool whose columns are fixed, so that nothing needs to be guessed. Its other columns of numbers are
// metrics.
struct KnownTool {
  std::string_view signature;  // columns that each of its tables has
  Pattern params;
  Pattern ignored;
};

const KnownTool* tool_that_wrote(const CsvTable& table) {
  // These are Optuna's trials_dataframe, JMH's CSV and JSON, and GNU parallel's joblog.
  static const std::array<KnownTool, 4> tools{
      {{"number state", Pattern("^params_"), Pattern("^(number$|datetime_|system_attrs_)")},
       {"Benchmark Mode Score", Pattern("^(Param: |(Benchmark|Mode|Threads|Unit)$)"), Pattern("^$")},
       {"jmhVersion primaryMetric.score",
        Pattern(R"(^(params\.|(benchmark|mode|threads|primaryMetric.scoreUnit)$))"),
        Pattern("^(jmhVersion|jdkVersion|forks|warmup|measurement)")},
       {"Seq JobRuntime Exitval", Pattern("^Command$"), Pattern("^(Seq|Starttime)$")}}};
  const auto found = std::ranges::find_if(tools, [&](const KnownTool& tool) {
    return std::ranges::all_of(split_words(tool.signature),
                               [&](std::string_view name) { return contains(table.columns, name); }) &&
           std::ranges::any_of(table.columns,
                               [&](const std::string& name) { return tool.params.is_in(name); });
  });
  return found == tools.end() ? nullptr : &*found;
}

bool names_measurement(const std::string& column) {
  static const Pattern measure(
      R"((?i)^metrics?[._/]|^epoch$|time($|[^a-z])|iterations|loss|mem|acc(uracy|$)|score|latency|throughput|flops|per.s|/s|bytes|[_ (\[]([mun]?s|sec\w*|[kmg]i?b)\W?$)");
  return measure.is_in(column);
}

// Guesses the role of each column of one table, from its name and its cells.
class RoleGuesser {
 public:
  explicit RoleGuesser(const CsvTable& table)
      : table_(table),
        tool_(tool_that_wrote(table)),
        is_onward_table_(is_onward_table(table)),
        repeat_(std::ranges::find(table.columns, "repeat") - table.columns.begin()) {
    for (size_t i = table.columns.size(); i-- > 0 && last_numeric_ == 0;) {
      if (is_numeric(i) && !role_by_name(i)) last_numeric_ = i;
    }
  }

  ColumnRole role_of(size_t column, const NamedColumns& named) const {
    const std::string& name = table_.columns[column];
    if (contains(named.metrics, name)) return ColumnRole::metric;
    if (is_onward_table_) {
      if (is_one_of(name, "status exit_code")) {
        return name == "status" ? ColumnRole::status : ColumnRole::exit_code;
      }
      if (is_one_of(name, "checkpoint trial.checkpoint") && column > repeat_ && !is_numeric(column)) {
        return ColumnRole::ignored;
      }
      // In Onward's own CSV, the parameters stand between `scenario` and `repeat`.
      return is_one_of(name, kRowFields) ? ColumnRole::field
             : column < repeat_          ? ColumnRole::param
                                         : ColumnRole::metric;
    }
    if (contains(named.params, name)) return ColumnRole::param;
    if (const auto role = role_by_name(column)) return *role;
    if (names_repeat(name)) return ColumnRole::field;
    if (!is_numeric(column)) return tool_ ? ColumnRole::ignored : ColumnRole::param;
    return !tool_ && is_setting(column, named.has_all_params) ? ColumnRole::param : ColumnRole::metric;
  }

 private:
  // Returns the role of a column with a known meaning. Where its name has other uses too, its cells must
  // agree.
  std::optional<ColumnRole> role_by_name(size_t column) const {
    static const Pattern exit_code(R"((?i)^((exit|return|ret)[_ ]?code|exit[_ ]?(status|val|value)|rc)$)");
    static const Pattern time_name(R"((?i)time|date|start|end|_at$)");
    static const Pattern saved_index(R"(^Unnamed: 0(\.\d+)?$)");
    const std::string& name = table_.columns[column];
    const std::string lowered = lower(name);
    if (tool_ ? tool_->params.is_in(name) : names_param(name)) return ColumnRole::param;
    if (tool_ && tool_->ignored.is_in(name)) return ColumnRole::ignored;
    if (exit_code.is_in(name)) return ColumnRole::exit_code;
    if (lowered == "status") return ColumnRole::status;
    if (is_one_of(lowered, kRowFields) || (names_error(name) && !is_numeric(column))) {
      return ColumnRole::field;
    }
    const auto is_status = [](const Value& cell) { return status_in_word(cell.spelling()).has_value(); };
    const auto is_truth = [](const Value& cell) { return cell.is(Value::Kind::boolean); };
    const auto is_time_of_day = [](const Value& cell) {
      return contains(cell.spelling(), ":") && parse_timestamp(cell.spelling());
    };
    if ((is_one_of(lowered, "state result outcome") && holds_mostly(column, is_status)) ||
        (is_one_of(lowered, "success succeeded passed ok") && holds_mostly(column, is_truth))) {
      return ColumnRole::status;
    }
    if (is_one_of(lowered, "failed crashed oom timed_out has_error is_error error_occurred") &&
        holds_mostly(column, is_truth)) {
      return ColumnRole::failure_flag;
    }
    if ((saved_index.is_in(name) && is_numeric(column)) ||
        (!names_repeat(name) && time_name.is_in(name) && holds_mostly(column, is_time_of_day))) {
      return ColumnRole::ignored;
    }
    return std::nullopt;
  }

  template <class Test>
  bool holds_mostly(size_t column, Test test) const {
    int64_t majority = 0;
    for (const CsvRow& row : table_.rows) {
      if (const Value& cell = cell_at(row, column); !cell.is(Value::Kind::null)) {
        majority += test(cell) ? 1 : -1;
      }
    }
    return majority > 0;
  }

  bool is_numeric(size_t column) const {
    size_t numbers = 0;
    size_t grouped = 0;
    size_t others = 0;
    bool has_oom = false;
    for (const CsvRow& row : table_.rows) {
      const Value cell = as_measurement(cell_at(row, column));
      const Value* first = &cell;
      while (first->is(Value::Kind::list) && !first->children().empty()) {
        first = &first->children().front().value;
      }
      const bool is_number = first->is(Value::Kind::number);
      if (!is_unknown(cell_at(row, column))) {
        ++(is_number ? numbers : grouped_number_in(cell_at(row, column).spelling()) ? grouped : others);
      }
      has_oom = has_oom || lower(cell_at(row, column).spelling()) == "oom";
    }
    // With no other sign of numbers, "128,256" may as well be a list.
    (numbers > 0 || names_measurement(table_.columns[column]) ? numbers : others) += grouped;
    return numbers >= others && (numbers > 0 || has_oom);
  }

  // Settings are whole or take few values, and are known even for a trial that failed.
  bool is_setting(size_t column, bool must_repeat) const {
    static const Pattern setting(
        R"((?i)(^|[_ .])(batch|size|lr|learning.rate|gpus|threads|workers|rank|length|layers)$)");
    const std::string& name = table_.columns[column];
    if (names_measurement(name)) return false;
    if (setting.is_in(name)) return true;
    if (column == last_numeric_) return false;
    std::set<std::string> distinct;
    bool is_whole = true;
    bool has_failures = false;
    bool outlasts_failure = false;
    for (const CsvRow& row : table_.rows) {
      const Value& cell = cell_at(row, column);
      const bool failed = is_unknown(cell_at(row, last_numeric_));
      has_failures = has_failures || failed;
      if (is_unknown(cell)) continue;
      if (cell.is(Value::Kind::list)) return false;
      outlasts_failure = outlasts_failure || failed;
      is_whole = is_whole && cell.as_integer();
      distinct.insert(cell.canonical());
    }
    return (!has_failures || outlasts_failure) &&
           (((is_whole || column == 0) && !must_repeat) || 2 * distinct.size() <= table_.rows.size());
  }

  const CsvTable& table_;
  const KnownTool* tool_;
  bool is_onward_table_;
  size_t repeat_;
  size_t last_numeric_ = 0;
};

}  // namespace

std::vector<ColumnRole> guess_roles(const CsvTable& table, const NamedColumns& named) {
  const RoleGuesser guesser(table);
  std::vector<ColumnRole> roles;
  for (size_t i = 0; i < table.columns.size(); ++i) roles.push_back(guesser.role_of(i, named));
  return roles;
}

bool is_onward_table(const CsvTable& table) {
  return table.columns.size() > 2 && table.columns[0] == "trial" && table.columns[1] == "scenario";
}

bool names_repeat(const std::string& column) {
  return is_one_of(lower(column), "trial repeat run rep iteration seed date");
}

bool names_commit(std::string_view name) {
  return is_one_of(lower(name),
                   "commit commit_id commit_sha commit_hash git_commit git_sha git_hash git_rev");
}

bool names_error(const std::string& column) {
  return is_one_of(lower(column),
                   "error errors error_message error_messages error_msg error.message error.type "
                   "exception exception.message exception.type");
}

bool names_param(const std::string& column) {
  static const Pattern prefix(R"((?i)^((params?|parameters?|hparams?)([._/]|: )|config[./]))");
  // These count a model's weights.
  static const Pattern size_of_model(
      R"((?i)^[a-z]+_(count|total|num|size|bytes|[mb]|[kmg]i?b|[mb]illions?|trainable|norm)$)");
  return prefix.is_in(column) && !size_of_model.is_in(column);
}

bool names_unit(const std::string& column) {
  static const Pattern unit(R"((?i)(^|[_. ]|score)units?$)");
  return unit.is_in(column);
}

}  // namespace onward
