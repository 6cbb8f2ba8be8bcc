#pragma once

#include <map>

#include "analysis/run_view.h"

namespace onward {

// Keeps a folder of TensorBoard event files, one subfolder for each trial, up to date with some runs. It
// remembers what it has written, so a later pass reads only the trials that have changed. It is not
// thread-safe.
class TensorboardExporter {
 public:
  // Creates `out_folder`, and throws if that is a file. `edited_spec` supplies the analysis keys, if given.
  TensorboardExporter(Strings run_folders, std::optional<SpecSource> edited_spec, std::string out_folder);

  // Writes what has changed since the last pass.
  void export_once();
  // Repeats export_once until none of the runs is live.
  void follow();

  size_t trials_written() const { return written_.size(); }

 private:
  void export_run(const RunView& view);

  Strings run_folders_;
  std::optional<SpecSource> edited_spec_;
  std::string out_folder_;
  std::map<TrialId, std::pair<size_t, Status>>
      written_;  // each trial's attempts and status when last written
};

}  // namespace onward
