#include "analysis/run_sequence.h"

#include <algorithm>
#include <set>

namespace onward {
namespace {

constexpr std::string_view kDateColumns = "date Date DATE timestamp Timestamp datetime created_at";

bool is_from_run_folder(const Row& row) { return row.conditions.context != 0; }

// A run folder's parameters are settings that somebody chose, so there `sha` may well be an algorithm.
const Strings& commit_names(bool in_run_folder) {
  static const Strings plain =
      words_of("commit Commit COMMIT commit_id commit_hash commit_sha git_commit git_hash git_rev git_sha");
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
    std::ranges::copy(left_out_.lines(), std::back_inserter(result_.warnings));
    return std::move(result_);
  }

 private:
  std::optional<Timestamp> time_of(const Row& row) const {
    const Value* date = first_param(row, date_params_);
    return date ? time_in(*date) : row.timestamp;
  }

  // Appends a run for each label, in the order in which the labels first appear. `what` says what they are.
  void add_runs(const std::vector<const Row*>& rows, const std::string& prefix, const std::string& what,
                const std::function<std::string(const Row&)>& label_of) {
    std::unordered_map<std::string, size_t> positions;
    for (const Row* row : rows) {
      const std::string& source = data_.batches[row->batch].source;
      const std::string label = label_of(*row);
      if (label.empty()) {
        left_out_.add(what, fmt::format("a trial in {} has no {}, and is left out.", source, what));
        continue;
      }
      const auto [entry, is_new] = positions.emplace(label, result_.runs.size());
      if (is_new) result_.runs.push_back({source, prefix + label});
      HistoryRun& run = result_.runs[entry->second];
      run.rows.push_back(row);
      if (!run.time) run.time = time_of(*row);
    }
  }

  void divide_by_param() {
    std::vector<const Row*> rows;
    for (const Row& row : data_.rows) rows.push_back(&row);
    add_runs(rows, "", options_.by, [&](const Row& row) {
      const Value value = row.lookup(options_.by);
      return value.is(Value::Kind::null) ? "" : value.spelling();
    });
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

  // Returns the row's day in UTC. One that cannot be read, such as 01/02/2026, still tells the runs apart.
  std::string day_of(const Row& row) const {
    if (const auto time = time_of(row)) return format_timestamp(*time).substr(0, 10);
    const Value* date = first_param(row, date_params_);
    return date && lower(date_params_.front()) == "date" ? date->spelling() : "";
  }

  // A run folder is one run, although a resume may have changed its day and its commit. A table may hold
  // many.
  void divide_batch(const Batch& batch, const std::vector<const Row*>& rows) {
    const bool is_table = !batch.is_part_of_history &&
                          std::ranges::none_of(rows, [](const Row* row) { return is_from_run_folder(*row); });
    const auto commit_in = [&](const Row& row) {
      const Value* commit = first_param(row, commit_params_);
      return commit ? commit->spelling() : is_table ? row.conditions.commit : "";
    };
    std::map<std::string, std::set<std::string>> commits_by_day;
    std::set<std::string> commits;
    for (const Row* row : rows) {
      std::set<std::string>& of_its_day = commits_by_day[is_table ? day_of(*row) : ""];
      if (const std::string commit = commit_in(*row); !commit.empty()) {
        of_its_day.insert(*commits.insert(commit).first);
      }
    }
    commits_by_day.erase("");
    const std::string prefix = has_several_sources_ ? batch.source + " " : "";
    // One night's results may span two days, so they need a third to be a history.
    if (commits_by_day.size() > 2) {
      add_runs(rows, prefix, "date", [&](const Row& row) {
        const std::string day = day_of(row);
        const bool has_commits = !day.empty() && commits_by_day.at(day).size() > 1;
        return has_commits ? day + " " + short_commit(commit_in(row)) : day;
      });
    } else if (commits.size() > 1) {
      add_runs(rows, prefix, "commit", [&](const Row& row) { return short_commit(commit_in(row)); });
    } else {
      const std::string label =
          batch.is_part_of_history && batch.time ? prefix + format_timestamp(*batch.time) : batch.source;
      const bool has_date = first_param(*rows.front(), date_params_) != nullptr;
      result_.runs.push_back({batch.source, label, has_date ? time_of(*rows.front()) : batch.time, rows});
    }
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
    const size_t dated =
        std::ranges::count_if(runs, [](const HistoryRun& run) { return run.time.has_value(); });
    if (dated == runs.size()) std::ranges::stable_sort(runs, {}, &HistoryRun::time);
    if (dated == runs.size() || runs.size() < 2) return;
    const std::string order = fmt::format("so the runs are ordered {}, from {} to {}.",
                                          is_numbered ? "by the numbers in their names" : "as given",
                                          runs.front().label, runs.back().label);
    if (dated > 0 || !date_params_.empty()) {
      const auto undated = std::ranges::find(runs, std::optional<Timestamp>(), &HistoryRun::time);
      result_.warnings.push_back(fmt::format("'{}' has no date like 2026-01-31, {}", undated->label, order));
    } else if (is_from_pattern && !is_numbered) {
      result_.warnings.push_back(
          fmt::format("there are no dates, {} That order is alphabetical: if it is not that of time, list "
                      "them oldest first.",
                      order));
    } else {
      result_.notes.push_back("there are no dates, " + order);
    }
  }

  const Dataset& data_;
  SequenceOptions options_;
  Strings date_params_;
  Strings commit_params_;
  bool has_several_sources_ = false;
  Warnings left_out_;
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

std::string short_commit(const std::string& commit) {
  const bool is_hash =
      commit.size() >= 40 && commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? commit.substr(0, 10) : commit;
}

std::string commit_of(const Row& row) {
  const Value* commit = first_param(row, commit_names(is_from_run_folder(row)));
  return commit ? commit->spelling() : row.conditions.commit;
}

}  // namespace onward
