#include "user.h"

namespace onward::sim {

bool matches_redo(const PlannedTrial& trial) {
  const Value quality = trial.cell->lookup("quality");
  return quality.is(Value::Kind::null) ? trial.repeat == 1 : quality.as_number() > 6;
}

User::User(uint64_t seed, Context& context, Coverage& coverage)
    : context_(context), coverage_(coverage), spec_file_(seed, context), changes_left_(context.below(4)) {}

bool User::decides_on(const char* action, size_t odds) {
  if (!context_.one_in(odds)) return false;
  context_.trace("USER: {}", action);
  ++coverage_.user_actions[action];
  return true;
}

void User::make_change() {
  --changes_left_;
  request_ = {};
  if (decides_on("an edit of the command or a constant", 3)) spec_file_.edit(true);
  while (decides_on("an edit of any key", 2)) spec_file_.edit(false);
  request_.keep_results = decides_on("--keep-results", 2);
  if (decides_on("--redo", 5)) {
    request_.redo = contains(spec_file_.text(), "quality") ? "quality > 6" : "repeat = 1";
  }
  if (decides_on("--retry", 3)) {
    request_.retry = context_.one_in(2) ? std::vector{Status::failed, Status::stopped}
                                        : std::vector{Status::oom, Status::cancelled};
  }
}

std::optional<Request> User::interrupt(const State& state, uint32_t epoch) {
  if (has_changes_left() && decides_on("onward stop", 80)) return StopRequest{epoch, context_.one_in(3)};
  if (state.trials().empty()) return std::nullopt;
  // --keep-results leaves an empty entry in the place of a trial that it renames.
  const Trial& trial = state.trials()[context_.below(state.trials().size())];
  if (!state.find(trial.def.id) || !decides_on("onward cancel", 150)) return std::nullopt;
  has_cancelled_ = true;
  return CancelRequest{trial.def};
}

}  // namespace onward::sim
