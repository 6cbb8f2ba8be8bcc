#pragma once

#include <memory>

#include "backend/local/resource_pool.h"
#include "base/units.h"

namespace onward {

// Finds out, without blocking, which GPUs have some process on them.
class GpuSurvey {
 public:
  // Which GPUs were in use. It is absent if the driver did not answer.
  using Result = std::optional<Strings>;

  virtual ~GpuSurvey() = default;

  virtual void start() = 0;
  // Returns true once the survey has ended, and then sets `uuids_in_use`.
  virtual bool finish(Result& uuids_in_use) = 0;
};

// Returns a survey that runs `onward gpus list`.
std::unique_ptr<GpuSurvey> make_gpu_survey();

// Tracks which GPUs are used by strangers, that is by processes that no run accounts for. A driver does not
// say which run a process belongs to, so a GPU is judged only by a survey during which no run held it.
//
// It reads no clock, and reaches the driver only through the survey. Only the coordinator's thread may call
// it.
class GpuOccupancy {
 public:
  // `uuids_in_use` is from the start of the run. With `needs_clean`, a GPU is usable only if it was clean a
  // moment ago, and has not been free of runs for longer than that.
  GpuOccupancy(const std::vector<Gpu>& gpus, const Strings& uuids_in_use, bool needs_clean,
               std::unique_ptr<GpuSurvey> survey);

  // Takes the GPUs that runs hold now. It surveys the others from time to time, if `is_needed`.
  void update(const std::vector<Gpu>& held, bool is_needed, Instant now);
  // Tells the pool which GPUs to avoid.
  void mark(ResourcePool& pool, Instant now) const;
  // Returns whether the run has to do without this GPU until a stranger leaves it.
  bool is_barred(const Gpu& gpu) const;

 private:
  struct Device {
    Gpu gpu;
    bool is_occupied = false;  // As it was last judged.
    bool is_held = false;
    bool is_surveyed = false;          // Whether no run has held it since the running survey began.
    std::optional<Instant> judged_at;  // It is absent if a run has held the GPU since.
  };

  void judge(const GpuSurvey::Result& uuids_in_use, Instant now);

  std::vector<Device> devices_;
  bool needs_clean_;
  std::unique_ptr<GpuSurvey> survey_;
  bool is_surveying_ = false;
  std::optional<Strings> first_survey_;
  Instant last_survey_{};
};

}  // namespace onward
