#pragma once

#include <optional>

#include "model/attempt_result.h"
#include "model/capacity.h"
#include "os/line_socket.h"
#include "os/processes.h"

namespace onward {

// A worker's side of `onward gpus watch`. If that fails or hangs, trials go on without it, and get a note.
class GpuSampler {
 public:
  // Notes each GPU that the attempt should have to itself but that is in use, and adds it to
  // `result.filled_gpus` if much of its memory is taken. Call it only while the attempt has no process.
  void look_for_other_users(const Allocation& allocation, std::string_view when, AttemptResult& result);

  // Both wait briefly for a sample: one from before the trial starts, and one from after it has gone.
  void begin(const Allocation& allocation, const std::string& file, Duration interval, AttemptResult& result);
  void end(AttemptResult& result);

  // The helper's pid, or 0.
  int pid() const { return helper_.pid; }

 private:
  void start_helper();
  std::optional<Fields> ask(const Fields& request, AttemptResult& result);

  os::Process helper_;
  os::LineSocket socket_;
  Instant shunned_until_{};
  std::optional<Fields> first_samples_;
};

}  // namespace onward
