#include "report/tensorboard/exporter.h"

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "os/clock.h"
#include "report/tensorboard/tensorboard.h"

namespace onward {

TensorboardExporter::TensorboardExporter(Strings run_folders, std::optional<SpecSource> edited_spec,
                                         std::string out_folder)
    : run_folders_(std::move(run_folders)),
      edited_spec_(std::move(edited_spec)),
      out_folder_(std::move(out_folder)) {
  if (os::disk().size(out_folder_) && !os::disk().is_folder(out_folder_)) {
    throw bad_input("--out takes a folder, and {} is a file.", out_folder_);
  }
  os::disk().make_folders(out_folder_);
}

void TensorboardExporter::export_once() {
  for (const std::string& folder : run_folders_) export_run(RunView(folder, edited_spec_));
}

void TensorboardExporter::follow() {
  for (;;) {
    const Instant start = os::now();
    // Liveness is checked before the pass, so that the last pass sees the end of every run.
    const bool is_live = std::ranges::any_of(
        run_folders_, [](const std::string& folder) { return RunView(folder, true).is_live(); });
    export_once();
    if (!is_live) return;
    os::sleep_for(std::max<Duration>(std::chrono::milliseconds(500), 10 * (os::now() - start)));
  }
}

void TensorboardExporter::export_run(const RunView& view) {
  view.for_each(false, [&](TrialRef ref) {
    if (!ref.trial || !ref.trial->latest()) return;
    const auto progress = std::pair(ref.trial->launches(), ref.status());
    if (std::exchange(written_[ref.id()], progress) == progress && ref.status() != Status::running) return;
    Warnings ignored;
    const MetricHistory history(view.run(), *ref.trial, ref.analysis_keys(), ignored);
    update_event_folder(join_path(out_folder_, to_string(ref.id())),
                        tensorboard_events(row_of(view.run(), ref, ignored), history));
  });
}

}  // namespace onward
