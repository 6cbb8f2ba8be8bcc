#include "store/run_folder.h"

namespace onward {

RunFolder::RunFolder(os::FileSystem& files, std::string root)
    : files_(files), layout_(std::move(root)), journal_(files, layout_), workers_(files, layout_) {
  catch_up();
}

void RunFolder::catch_up() {
  journal_.catch_up([this](const Event& event) { recorder_.replay(event); });
}

std::map<std::string, std::string> RunFolder::collect(const WorkerWatch::Probe& probe, Instant now) {
  return workers_.collect(recorder_, probe, now);
}

AttemptFiles RunFolder::files_of(const Attempt& attempt) const {
  return layout_.attempt(attempt.filed_trial, attempt.filed_number, state().worker_of(attempt).worker);
}

bool RunFolder::may_hooks_have_added_metrics(const Attempt& attempt) const {
  // Later workers have a token in their names, after a second dash.
  const bool is_of_first_release = std::ranges::count(state().worker_of(attempt).worker, '-') < 2;
  return is_of_first_release && files_.size(files_of(attempt).hooks_file());
}

}  // namespace onward
