#pragma once

#include "analysis/dataset.h"
#include "cli/options.h"

namespace onward {

// The flags of commands that read results from runs or other tools' files, such as --where and --key. A
// command keeps one as a member, lists the options that it supports, and then reads its sources through it.
class SourceFlags {
 public:
  Option where_option() { return {"--where", "EXPR", "Only the rows for which EXPR holds", &where_}; }
  Option all_option() { return {"--all", "", "Also the trials that an edit took out of the spec", &all_}; }
  Option key_option(std::string help) { return {"--key", "A,B", std::move(help), &key_}; }
  Option require_option() {
    return {"--require", "A,B|EXPR", "An ok row counts as failed unless it has these metrics, or EXPR holds",
            &requirements_};
  }
  Option derive_option() {
    return {"--derive", "NAME=EXPR", "Add a metric that is computed from parameters and other metrics",
            &formulas_};
  }
  Option discard_option() {
    return {"--discard", "N", "Drop the first N samples of the metric in each trial", &discard_};
  }
  static Option argument(Strings& target) {
    return {"SOURCE", "", "Run folders, their specs, or results files of other tools", &target};
  }

  Strings key() const { return list_flag(key_); }
  // Returns the options for reading. `metrics` are the values of --metric, with or without a direction, and
  // `by` is the value of --by. They tell the reader of a plain table which columns are which.
  ReadOptions read_options(const Strings& metrics = {}, const std::string& by = "") const;

  // Reads the sources, and drops the rows that fail --where.
  Dataset read(const std::vector<Source>& sources, const ReadOptions& options) const;
  // Locates and reads the sources that `arguments` name, and prints the notes and warnings.
  Dataset load(const Strings& arguments, const ReadOptions& options) const;
  // Does the same as load, and throws if there are no rows.
  Dataset load_some(const Strings& arguments, const ReadOptions& options) const;

  // Prints a note that says why there are no rows.
  void note_no_rows() const;
  // Returns the error that says the same.
  Error no_rows_in(const Strings& arguments) const;

 private:
  std::optional<std::string> where_;
  bool all_ = false;
  Strings key_;
  Strings requirements_;
  Strings formulas_;
  std::optional<std::string> discard_;
};

// Folds the lines that say the same of several files, as "FILE: TEXT", into the first of them.
Strings folded_by_file(const Strings& lines);

// Prints what was noted and warned about while the dataset was read.
void print_notes_and_warnings(const Dataset& data);

}  // namespace onward
