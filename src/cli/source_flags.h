#pragma once

#include "analysis/dataset.h"
#include "cli/options.h"

namespace onward {

// What the commands that read sources share.
class SourceFlags {
 public:
  Option where_option() { return {"--where", "EXPR", "Only the rows for which EXPR holds", &where_}; }
  Option all_option() { return {"--all", "", "Also the trials that an edit took out of the spec", &all_}; }
  Option key_option(std::string help) { return {"--key", "A,B", std::move(help), &key_}; }
  Option require_option() {
    return {"--require", "A,B|EXPR", "An ok row counts as failed unless it has these metrics, or EXPR holds",
            &requirements_};
  }
  Option discard_option() {
    return {"--discard", "N", "Drop the first N samples of the metric in each trial", &discard_};
  }
  static Option argument(Strings& target) {
    return {"SOURCE", "", "Run folders, their specs, or results files of other tools", &target};
  }

  Strings key() const { return list_flag(key_); }
  // `metrics` may carry a direction. `by` is a parameter beside the key.
  ReadOptions read_options(const Strings& metrics = {}, const std::string& by = "") const;

  // Reads, and applies --where.
  Dataset read(const std::vector<Source>& sources, const ReadOptions& options) const;
  // The same, telling the notes and warnings.
  Dataset load(const Strings& arguments, const ReadOptions& options) const;
  // The same, for a command that needs at least one row.
  Dataset load_some(const Strings& arguments, const ReadOptions& options) const;

  // For rows that turn out to be none.
  void note_no_rows() const;
  Error no_rows_in(const Strings& arguments) const;

 private:
  std::optional<std::string> where_;
  bool all_ = false;
  Strings key_;
  Strings requirements_;
  std::optional<std::string> discard_;
};

void tell_notes_and_warnings(const Dataset& data);

}  // namespace onward
