#pragma once

#include "cli/source_flags.h"
#include "report/html/report_data.h"

namespace onward {

// What `report` and `serve` share: which sources to show, and what to ask of them.
class PageFlags {
 public:
  // With the command's `own` after its argument.
  std::vector<Option> options(std::initializer_list<Option> own);

  // Reads the sources anew, and tells nothing.
  ReportData read() const;
  // The files and run folders that are read.
  Strings paths() const;

 private:
  void answer_questions(ReportData& report, const ReadOptions& options) const;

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
