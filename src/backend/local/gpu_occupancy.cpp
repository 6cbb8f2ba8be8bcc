#include "backend/local/gpu_occupancy.h"

#include <algorithm>
#include <utility>

namespace onward {
namespace {

constexpr Duration kSurveyInterval = std::chrono::seconds(10);
// These two apply to a run that needs clean GPUs.
constexpr Duration kStrictSurveyInterval = std::chrono::seconds(2);
constexpr Duration kCleanFor = std::chrono::seconds(5);

}  // namespace

GpuOccupancy::GpuOccupancy(const std::vector<Gpu>& gpus, const Strings& uuids_in_use, bool needs_clean,
                           std::unique_ptr<GpuSurvey> survey)
    : needs_clean_(needs_clean), survey_(std::move(survey)), first_survey_(uuids_in_use) {
  for (const Gpu& gpu : gpus) {
    if (!gpu.uuid.empty()) devices_.push_back({.gpu = gpu, .is_surveyed = true});
  }
}

void GpuOccupancy::judge(const GpuSurvey::Result& uuids_in_use, Instant now) {
  last_survey_ = now;
  for (Device& device : devices_) {
    if (!device.is_surveyed) continue;
    // A driver that has stopped answering must not keep the run waiting for ever.
    device.is_occupied = uuids_in_use && contains(*uuids_in_use, device.gpu.uuid);
    device.judged_at = now;
  }
}

void GpuOccupancy::update(const std::vector<Gpu>& held, bool is_needed, Instant now) {
  for (Device& device : devices_) {
    device.is_held = std::ranges::any_of(held, [&](const Gpu& gpu) { return gpu.is(device.gpu); });
    if (!device.is_held) continue;
    device.is_surveyed = false;
    device.judged_at.reset();
  }
  if (first_survey_) {
    judge(std::exchange(first_survey_, std::nullopt), now);
    // It may be as old as a long `setup`.
    for (Device& device : devices_) device.judged_at.reset();
  }
  if (GpuSurvey::Result result; is_surveying_ && survey_->finish(result)) {
    is_surveying_ = false;
    judge(result, now);
  }
  const auto is_due = [&](const Device& device) {
    if (device.is_held) return false;
    if (!needs_clean_) return devices_.size() > 1 && now - last_survey_ >= kSurveyInterval;
    return !device.judged_at || now - last_survey_ >= kStrictSurveyInterval;
  };
  if (is_surveying_ || !is_needed || std::ranges::none_of(devices_, is_due)) return;
  for (Device& device : devices_) device.is_surveyed = !device.is_held;
  survey_->start();
  is_surveying_ = true;
}

void GpuOccupancy::mark(ResourcePool& pool, Instant now) const {
  for (const Device& device : devices_) {
    const bool is_known = device.is_held || (device.judged_at && now - *device.judged_at < kCleanFor);
    if (device.is_occupied || (needs_clean_ && !is_known)) pool.avoid(device.gpu, needs_clean_);
  }
}

bool GpuOccupancy::is_barred(const Gpu& gpu) const {
  return needs_clean_ && std::ranges::any_of(devices_, [&](const Device& device) {
           return device.gpu.is(gpu) && device.is_occupied && device.judged_at;
         });
}

}  // namespace onward
