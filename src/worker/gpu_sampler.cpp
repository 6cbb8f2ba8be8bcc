#include "worker/gpu_sampler.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "hardware/gpu_helper.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/spawn.h"

namespace onward {
namespace {

constexpr Duration kTimeout = std::chrono::seconds(5);
// After a bad ending, silence takes a GPU out of use, so a driver that is only busy gets longer to answer.
constexpr Duration kTimeoutAfterFailure = std::chrono::seconds(10);
// The helper is not started again for this long, so that a hanging driver does not delay every trial.
constexpr Duration kPauseAfterHang = std::chrono::minutes(10);
// A display or an idle notebook takes less of a GPU's memory than this.
constexpr double kFilledShare = 0.1;

double number_of(const Value& sample, std::string_view name) {
  const Value* value = find_field(sample.children(), name);
  return value ? value->as_number() : 0;
}

Strings uuids_of(const Allocation& allocation) {
  Strings uuids;
  for (const Gpu& gpu : allocation.gpus) {
    if (!gpu.uuid.empty()) uuids.push_back(gpu.uuid);
  }
  return uuids;
}

}  // namespace

void GpuSampler::start_helper() {
  auto [ours, theirs] = os::socket_pair();
  const os::Environment environment = os::Environment::inherited();
  const int pid = os::spawn({.argv = {"onward", "gpus", "watch"},
                             .environment = &environment,
                             .stdin_fd = theirs.get(),
                             .program = os::kOwnProgram})
                      .pid;
  helper_ = {pid, os::identify(pid).start_ticks};
  socket_ = os::LineSocket(std::move(ours));
}

std::optional<Fields> GpuSampler::ask(const Fields& request, Duration timeout, AttemptResult& result) {
  if (os::now() >= paused_until_) {
    if (!socket_.connected()) start_helper();
    socket_.send(to_json(request));
    if (const auto answer = socket_.receive(os::now() + timeout)) return unpack_params(*answer);
    if (socket_.connected()) paused_until_ = os::now() + kPauseAfterHang;
    os::send_signal(helper_, SIGKILL);
    socket_ = {};
  }
  result.add_note("GPU telemetry is incomplete, because the driver failed or did not answer");
  return std::nullopt;
}

void GpuSampler::look_for_other_users(const Allocation& allocation, std::string_view when,
                                      AttemptResult& result) {
  const Strings uuids = uuids_of(allocation);
  const bool may_be_shared = allocation.alone == Isolation::no && allocation.needs.gpu_shares < kWhole;
  if (uuids.empty() || may_be_shared) return;
  for (const Field& sample :
       ask({{"once", Value::list_of_text(uuids)}}, kTimeout, result).value_or(Fields())) {
    const std::string occupation = describe_occupation(sample.value.children());
    const std::string uuid = find_field(sample.value.children(), "uuid")->spelling();
    if (occupation.empty() || contains(*result.filled_gpus, uuid)) continue;
    const Gpu& gpu = *std::ranges::find(allocation.gpus, uuid, &Gpu::uuid);
    result.add_note(fmt::format("GPU {} was not clean {}: {}", gpu.name, when, occupation));
    // A GPU with no memory of its own shares the host's.
    const double own = number_of(sample.value, "memory_total_bytes");
    const double total = own > 0 ? own : static_cast<double>(os::memory_bytes());
    if (number_of(sample.value, "memory_used_bytes") > kFilledShare * total) {
      result.filled_gpus.edit().push_back(uuid);
    }
  }
}

void GpuSampler::begin(const Allocation& allocation, const std::string& file, Duration interval,
                       AttemptResult& result) {
  const Strings uuids = uuids_of(allocation);
  if (uuids.empty()) return;
  first_samples_ = ask({{"file", Value::text(file)},
                        {"interval_us", Value::integer(interval.count())},
                        {"uuids", Value::list_of_text(uuids)}},
                       kTimeout, result);
}

std::string GpuSampler::end(AttemptResult& result) {
  const auto first = std::exchange(first_samples_, std::nullopt);
  if (!first) return "";
  const bool has_failed = result.killed == KillReason::timeout || result.killed == KillReason::stall ||
                          (result.killed == KillReason::none && result.wall && result.exit_code != 0);
  const auto last = ask({}, has_failed ? kTimeoutAfterFailure : kTimeout, result);
  if (!last) {
    const bool has_hung = os::now() < paused_until_;
    return has_failed && has_hung ? "the driver of its GPU stopped answering" : "";
  }
  for (size_t i = 0; i < std::min(first->size(), last->size()); ++i) {
    const Value& sample = (*last)[i].value;
    if (number_of(sample, "lost") > 0 || number_of(sample, "uncorrected_ecc_errors") >
                                             number_of((*first)[i].value, "uncorrected_ecc_errors")) {
      result.failing_gpus.edit().push_back(find_field(sample.children(), "uuid")->spelling());
    }
  }
  return result.failing_gpus.empty() ? "" : "the driver shows its GPU as lost, or with new ECC errors";
}

}  // namespace onward
