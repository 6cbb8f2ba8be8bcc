#pragma once

#include <optional>

#include "model/attempt_result.h"
#include "model/capacity.h"
#include "os/line_socket.h"
#include "os/processes.h"

namespace onward {

// Records the GPU telemetry of a worker's attempts. It delegates to a helper process, `onward gpus watch`,
// which it starts when it first needs it. If the helper fails or hangs, the attempt runs without telemetry
// and gets a note. Only the worker's main thread may call it.
class GpuSampler {
 public:
  // Adds a note to `result` for each GPU that the attempt should have to itself but that is in use, and lists
  // it in `result.filled_gpus` if over a tenth of its memory is taken. `when` is a phrase for the note, such
  // as "at the start". Call it only while the command is not running.
  void look_for_other_users(const Allocation& allocation, std::string_view when, AttemptResult& result);

  // Starts appending a sample of each GPU to `file` at every `interval`, and waits for the first samples.
  void begin(const Allocation& allocation, const std::string& file, Duration interval, AttemptResult& result);
  // Takes the last samples and stops. Returns the sign that one of the GPUs is broken, or an empty string.
  // GPUs that are lost, or have new ECC errors, go in `result.failing_gpus`.
  std::string end(AttemptResult& result);

  // Returns the helper's pid, or 0 if it was never started.
  int pid() const { return helper_.pid; }

 private:
  void start_helper();
  // Sends a request and returns the answer. If none comes, it kills the helper and adds a note to `result`.
  std::optional<Fields> ask(const Fields& request, Duration timeout, AttemptResult& result);

  os::Process helper_;
  os::LineSocket socket_;
  Instant paused_until_{};
  std::optional<Fields> first_samples_;
};

}  // namespace onward
