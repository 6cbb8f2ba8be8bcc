#include "analysis/trial_details.h"

#include "analysis/repeat_command.h"
#include "model/lineage.h"

namespace onward {

Value TrialDetails::as_value(const Row& row) const {
  Fields fields = row.to_fields();
  fields.push_back({"history", Value::list_of_maps(history)});
  fields.push_back({"checkpoints", Value::list_of_maps(checkpoints)});
  fields.push_back({"schedule", Value::list_of_maps(schedule)});
  fields.push_back({"command", text_or_null(command)});
  return Value::map(std::move(fields));
}

TrialDetails details_of(const RunView& view, const Row& row) {
  TrialDetails details{.command = repeat_command(view.run(), row)};
  const Trial* trial = view.state().find(row.trial);
  if (!trial) return details;
  details.history = history_of(view.run(), *trial, view.keys_for(row.scenario));
  for (const CheckpointPtr& save : trial->checkpoints) {
    if (!view.run().files().inspect(view.run().layout().path_of(*save))) continue;
    details.checkpoints.push_back(
        {{"step", Value::integer(save->step)}, {"path", Value::text(view.run().layout().path_of(*save))}});
  }
  for (const Stage& stage : schedule_of(view.state(), *trial)) {
    details.schedule.push_back({{"from_step", Value::integer(stage.from_step)},
                                {"trial", Value::text(to_string(stage.trial->def.id))},
                                {"params", Value::map(unpack_params(stage.params))}});
  }
  return details;
}

}  // namespace onward
