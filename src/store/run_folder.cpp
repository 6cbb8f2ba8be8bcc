#include "store/run_folder.h"

namespace onward {

RunFolder::RunFolder(os::FileSystem& files, std::string root)
    : files_(files), layout_(std::move(root)), journal_(files, layout_), workers_(files, layout_) {
  catch_up();
}

void RunFolder::catch_up() {
  journal_.catch_up([this](const Event& event) { ledger_.replay(event); });
}

std::map<std::string, std::string> RunFolder::collect(const WorkerWatch::Probe& probe, Instant now) {
  return workers_.collect(ledger_, probe, now);
}

AttemptFiles RunFolder::files_of(const Attempt& attempt) const {
  return layout_.attempt(attempt.filed_trial, attempt.filed_number, state().worker_of(attempt).worker);
}

}  // namespace onward
