#include "worker/python_notes.h"

#include "base/unicode.h"
#include "os/file_system.h"

namespace onward {

void add_python_notes(const LaunchSpec& launch_spec, const AttemptFiles& files, AttemptResult& result) {
  constexpr size_t kMaxBytes = 2 * kKiB;
  if (!launch_spec.takes_notes()) return;
  const auto warnings = os::disk().read(files.notes_file(), 0, kMaxBytes);
  if (!warnings && !launch_spec.trainer.empty() && result.succeeded()) {
    result.add_note(
        fmt::format("'trainer: {}' had no effect: the script never trained with that Trainer, or its Python "
                    "ignores PYTHONPATH, as "
                    "with -I, -E or -S or in a container",
                    launch_spec.trainer));
  }
  const std::string text = valid_utf8(warnings.value_or(""));
  for (const std::string_view line : split(text, '\n')) {
    result.add_note(line.substr(0, line.find_last_not_of(". ") + 1));
  }
}

}  // namespace onward
