#pragma once

#include "cli/source_flags.h"
#include "report/html/report_data.h"

namespace onward {

// The arguments that `report` and `serve` share: which sources to show, and what to rank and compare them by.
// Once they are parsed, any one thread at a time may call read.
class PageFlags {
 public:
  // Returns the shared options, with the command's `own` placed after the positional argument.
  std::vector<Option> options(std::initializer_list<Option> own);

  // Reads the sources, through `followed` if that is given, and computes what the flags ask for. Warnings
  // about reading are left in the result.
  ReportData read(FollowedRuns* followed = nullptr) const;
  // Returns the files and run folders that read uses.
  Strings paths() const;

 private:
  void answer_questions(ReportData& report, const ReadOptions& options) const;
  void add_speedups(ReportData& report) const;
  void add_history(ReportData& report, const ReadOptions& options) const;
  void add_comparison(ReportData& report, const std::string& old, const ReadOptions& options) const;

  Strings sources_;
  std::optional<std::string> title_;
  Strings metrics_;
  std::optional<std::string> against_;
  std::optional<std::string> threshold_;
  std::optional<std::string> by_;
  std::optional<std::string> baseline_;
  SourceFlags flags_;
};

}  // namespace onward
