#include "simulated_trial.h"

namespace onward::sim {

double simulated_score(double quality, int64_t step) {
  return quality - static_cast<double>(std::abs(step - 4));
}

double simulated_measurement(double quality, double spread, uint32_t repeat) {
  return quality * (1 + spread / 100 * (repeat % 3));
}

bool is_whole_checkpoint(os::FileSystem& disk, const RunLayout& layout, const Checkpoint& checkpoint) {
  return disk.read_all(layout.path_of(checkpoint) + "/state") == std::to_string(checkpoint.step);
}

SimulatedTrial::SimulatedTrial(const RunOrder& order, const AttemptFiles& files, int64_t first_step,
                               os::FileSystem& disk, Context& context)
    : order_(order), files_(files), step_(first_step), disk_(disk), context_(context) {}

double SimulatedTrial::number(std::string_view param) const {
  const Value* value = find_field(params_, param);
  return value ? value->as_number() : 0;
}

std::optional<AttemptResult> SimulatedTrial::benchmark() {
  if (order_.known_failure) return order_.known_failure;
  if (const Value* model = find_field(params_, "model"); model && model->spelling() == "huge") {
    return AttemptResult{.exit_code = 1, .cause = Cause::device_memory, .failed_service = std::string("log")};
  }
  const Value* param = find_field(params_, "outcome");
  const std::string outcome = param ? param->spelling() : "ok";
  // A slow trial still fits in a Slurm job.
  const bool may_run_on = context_.now - began_ < std::chrono::seconds(10);
  if (outcome == "slow" && may_run_on && !context_.one_in(6)) return std::nullopt;
  // Another process fills a crowded trial's GPU for longer than one coordinator tries.
  if (outcome == "crowded" && order_.attempt <= 3) {
    return AttemptResult{.exit_code = 1, .cause = Cause::device_memory, .filled_gpus = Strings{"GPU-0"}};
  }
  if (outcome == "oom" || number("batch") > number("fits")) {
    return AttemptResult{.exit_code = 1, .cause = Cause::device_memory};
  }
  if (outcome == "fails") return AttemptResult{.exit_code = 1};
  const double score = simulated_measurement(number("quality"), number("spread"), order_.trial.repeat);
  if (find_field(params_, "quality")) report(fmt::format("{{\"score\": {}}}\n", score));
  return AttemptResult{.exit_code = 0};
}

std::optional<AttemptResult> SimulatedTrial::train() {
  if (step_ >= order_.budget.steps) return AttemptResult{.exit_code = 0};
  ++step_;
  report(fmt::format("{{\"step\": {}, \"score\": {}}}\n", step_, simulated_score(number("quality"), step_)));
  const bool stops =
      number("obeys_stop") == 1 && (step_ == order_.budget.stop_step || disk_.size(files_.stop_file()));
  const auto save_every = static_cast<int64_t>(number("save_every"));
  if (stops || (save_every > 0 && step_ % save_every == 0)) save();
  return stops ? std::optional(AttemptResult{.exit_code = 0}) : std::nullopt;
}

void SimulatedTrial::save() {
  const std::string folder = fmt::format("{}/{}", files_.checkpoint_dir(), step_);
  disk_.make_folders(folder);
  disk_.overwrite(folder + "/state", std::to_string(step_));
  report(fmt::format("{{\"step\": {0}, \"checkpoint\": \"{0}\"}}\n", step_));
}

}  // namespace onward::sim
