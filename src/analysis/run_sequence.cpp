#include "analysis/run_sequence.h"

#include <algorithm>
#include <set>

namespace onward {
namespace {

constexpr std::string_view kDateColumns = "date Date timestamp Timestamp datetime created_at";

bool is_from_run_folder(const Row& row) { return row.conditions.context != 0; }

// A run folder's parameters are settings that somebody chose, so there `sha` may well be an algorithm.
const Strings& commit_names(bool in_run_folder) {
  static const Strings plain =
      words_of("commit Commit commit_id commit_hash commit_sha git_commit git_hash git_sha");
  static const Strings in_files = words_of(join(plain, " ") + " sha SHA");
  return in_run_folder ? plain : in_files;
}

// Returns the row's first parameter that has one of the names and a value, or null.
const Value* first_param(const Row& row, const Strings& names) {
  for (const std::string& name : names) {
    const Value* value = find_field(row.params, name);
    if (value && !value->is(Value::Kind::null)) return value;
  }
  return nullptr;
}

// Reads a time, a date that starts with its year, or the seconds or milliseconds since 1970.
std::optional<Timestamp> time_in(const Value& value) {
  const double number = value.as_number();
  if (number >= 1e9 && number < 1e10) return Timestamp(Duration(static_cast<int64_t>(number * 1e6)));
  if (number >= 1e12 && number < 1e13) return Timestamp(Duration(static_cast<int64_t>(number * 1e3)));
  std::string text = value.spelling();
  if (number >= 19700101 && number < 3e7 && text.size() == 8) text.insert(6, "-").insert(4, "-");
  for (const char* rest : {"", " 00:00:00", ":00"}) {
    if (const auto time = parse_timestamp(text + rest)) return time;
  }
  return std::nullopt;
}

// Pads each number with zeros, so that night-9 sorts before night-10.
std::string with_padded_numbers(std::string_view name) {
  constexpr size_t kDigits = 20;
  std::string padded;
  while (!name.empty()) {
    const size_t digits = std::ranges::find_if_not(name, is_digit) - name.begin();
    if (digits > 0) padded.append(kDigits - std::min(digits, kDigits), '0');
    padded += take_front(name, std::max<size_t>(digits, 1));
  }
  return padded;
}

// Returns whether the names are as a shell's pattern gives them. Most locales pass over punctuation and case.
bool is_alphabetical(const Strings& names) {
  return std::ranges::is_sorted(names) || std::ranges::is_sorted(names, {}, [](const std::string& name) {
           std::string plain = lower(name);
           std::erase_if(plain, [](char c) { return !is_letter(c) && !is_digit(c); });
           return plain;
         });
}

bool differ_only_in_numbers(const Strings& names) {
  std::set<std::string> rests;
  for (std::string name : names) {
    std::erase_if(name, is_digit);
    rests.insert(name);
  }
  return rests.size() == 1;
}

bool are_dated(const std::vector<HistoryRun>& runs) {
  return std::ranges::all_of(runs, [](const HistoryRun& run) { return run.time.has_value(); });
}

class SequenceBuilder {
 public:
  SequenceBuilder(const Dataset& data, SequenceOptions options) : data_(data), options_(std::move(options)) {
    const Strings params = names_in(data.rows, &Row::params);
    if (options_.by.empty() && data.batches.size() == 1 && contains(params, "revision") &&
        !contains(options_.key, "revision")) {
      options_.by = "revision";
    }
    const bool has_run_folders = std::ranges::any_of(data.rows, is_from_run_folder);
    for (const std::string& name : params) {
      if (contains(options_.key, name)) continue;
      const bool is_date = !has_run_folders && is_one_of(name, kDateColumns);
      const bool is_commit = contains(commit_names(has_run_folders), name);
      if (is_date) date_params_.push_back(name);
      if (is_commit) commit_params_.push_back(name);
      if (is_date || is_commit || name == options_.by) result_.run_params.push_back(name);
    }
  }

  RunSequence build() {
    if (options_.by.empty()) {
      divide_by_source();
      if (!options_.keeps_order) order_by_date_or_name();
    } else {
      divide_by_param();
    }
    return std::move(result_);
  }

 private:
  std::optional<Timestamp> time_of(const Row& row) const {
    const Value* date = first_param(row, date_params_);
    return date ? time_in(*date) : row.timestamp;
  }

  // Appends a run for each label, in the order in which the labels first appear.
  void add_runs(const std::vector<const Row*>& rows, const std::function<std::string(const Row&)>& label_of) {
    std::unordered_map<std::string, size_t> positions;
    for (const Row* row : rows) {
      const auto [entry, is_new] = positions.emplace(label_of(*row), result_.runs.size());
      if (is_new) result_.runs.push_back({data_.batches[row->batch].source, entry->first});
      HistoryRun& run = result_.runs[entry->second];
      run.rows.push_back(row);
      if (!run.time) run.time = time_of(*row);
    }
  }

  void divide_by_param() {
    std::vector<const Row*> rows;
    for (const Row& row : data_.rows) {
      if (!row.lookup(options_.by).is(Value::Kind::null)) rows.push_back(&row);
    }
    if (rows.size() < data_.rows.size()) {
      result_.warnings.push_back(fmt::format(
          "left out {} with no {}.", count_of(data_.rows.size() - rows.size(), "trial"), options_.by));
    }
    add_runs(rows, [&](const Row& row) { return row.lookup(options_.by).spelling(); });
    // A revision such as 1234567 is no number, and a run lists its revisions in order.
    if (options_.keeps_order || options_.by == "revision") return;
    const auto sort_if_all_have = [&](const auto& rank_of) {
      if (std::ranges::all_of(result_.runs,
                              [&](const HistoryRun& run) { return rank_of(run).has_value(); })) {
        std::ranges::stable_sort(result_.runs, {}, rank_of);
      }
    };
    sort_if_all_have([](const HistoryRun& run) { return parse_integer(run.label); });
    sort_if_all_have([](const HistoryRun& run) { return time_in(Value::text(run.label)); });
  }

  void divide_by_source() {
    std::vector<std::vector<const Row*>> by_batch(data_.batches.size());
    for (const Row& row : data_.rows) by_batch[row.batch].push_back(&row);
    has_several_sources_ = std::ranges::any_of(
        data_.batches, [&](const Batch& batch) { return batch.source != data_.batches.front().source; });
    for (size_t i = 0; i < by_batch.size(); ++i) {
      if (!by_batch[i].empty()) divide_batch(data_.batches[i], by_batch[i]);
    }
  }

  // A run folder is one run, although a resume may have changed its commit. A table may hold many.
  void divide_batch(const Batch& batch, const std::vector<const Row*>& rows) {
    const bool is_file = !batch.is_part_of_history &&
                         std::ranges::none_of(rows, [](const Row* row) { return is_from_run_folder(*row); });
    const auto day_of = [&](const Row& row) -> std::string {
      if (const auto time = time_of(row)) return is_file ? format_timestamp(*time).substr(0, 10) : "";
      // A day that cannot be read, such as 01/02/2026, still tells the runs apart.
      const bool are_days = !date_params_.empty() && lower(date_params_.front()) == "date";
      const Value* date = are_days ? first_param(row, date_params_) : nullptr;
      return date ? date->spelling() : "";
    };
    const auto commit_in = [&](const Row& row) {
      const Value* commit = first_param(row, commit_params_);
      return commit ? commit->spelling() : is_file ? row.conditions.commit : "";
    };
    // One night's results may span two days, so they need a third to be a history.
    const bool has_days = has_values(rows, day_of, 3);
    const bool has_commits = has_values(rows, commit_in, 2);
    if (has_days || has_commits) {
      const std::string prefix = has_several_sources_ ? batch.source + " " : "";
      return add_runs(rows, [&](const Row& row) {
        return prefix +
               std::string(trim((has_days ? day_of(row) : "") + " " + (has_commits ? commit_in(row) : "")));
      });
    }
    HistoryRun& run = result_.runs.emplace_back(HistoryRun{batch.source, batch.source, batch.time, rows});
    if (const Value* date = first_param(*rows.front(), date_params_); date && time_in(*date))
      run.time = time_in(*date);
    if (batch.is_part_of_history && batch.time) {
      run.label = (has_several_sources_ ? batch.source + " " : "") + format_timestamp(*batch.time);
    }
  }

  // Returns whether the rows have at least `count` different texts that are not empty.
  static bool has_values(const std::vector<const Row*>& rows,
                         const std::function<std::string(const Row&)>& text_of, size_t count) {
    Strings seen{""};
    for (size_t i = 0; i < rows.size() && seen.size() <= count; ++i) add_unique(seen, text_of(*rows[i]));
    return seen.size() > count;
  }

  void order_by_date_or_name() {
    std::vector<HistoryRun>& runs = result_.runs;
    Strings sources;
    for (const HistoryRun& run : runs) sources.push_back(run.source);
    const bool is_from_pattern = has_several_sources_ && is_alphabetical(sources);
    const bool is_numbered = is_from_pattern && differ_only_in_numbers(sources);
    if (is_numbered) {
      std::ranges::stable_sort(runs, {},
                               [](const HistoryRun& run) { return with_padded_numbers(run.source); });
    }
    if (are_dated(runs)) {
      std::ranges::stable_sort(runs, {}, &HistoryRun::time);
    } else if (runs.size() > 1) {
      const std::string order = is_numbered ? "by the numbers in their names" : "as given";
      const std::string text =
          fmt::format("{} has no date that starts with its year, so the runs are ordered {}, from {} to {}.",
                      std::ranges::find(runs, std::optional<Timestamp>(), &HistoryRun::time)->label, order,
                      runs.front().label, runs.back().label);
      if (is_from_pattern && !is_numbered) {
        result_.warnings.push_back(
            text + " That order is alphabetical: if it is not that of time, list them oldest first.");
      } else {
        result_.notes.push_back(text);
      }
    }
  }

  const Dataset& data_;
  SequenceOptions options_;
  Strings date_params_;
  Strings commit_params_;
  bool has_several_sources_ = false;
  RunSequence result_;
};

}  // namespace

RunSequence sequence_of(const Dataset& data, const SequenceOptions& options) {
  return SequenceBuilder(data, options).build();
}

Strings date_and_commit_columns() {
  Strings names = words_of(kDateColumns);
  std::ranges::copy(commit_names(false), std::back_inserter(names));
  return names;
}

std::string commit_of(const Row& row) {
  const Value* commit = first_param(row, commit_names(is_from_run_folder(row)));
  return commit ? commit->spelling() : row.conditions.commit;
}

}  // namespace onward
