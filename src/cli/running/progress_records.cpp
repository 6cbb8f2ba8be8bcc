#include "cli/running/progress_records.h"

#include <utility>

#include "cli/output.h"
#include "cli/run_status.h"
#include "os/processes.h"
#include "os/terminal.h"
#include "report/table.h"

namespace onward {

void ProgressRecords::write_start(const RunLayout& layout) {
  print_json(Value::map({{"type", Value::text("started")},
                         {"run", Value::text(layout.root())},
                         {"pid", Value::integer(os::own_pid())}}));
}

void ProgressRecords::add(const Fields& record) { queued_.append(to_json(record)).append("\n"); }

void ProgressRecords::on_end(const Ended& ended) {
  const Trial& trial = *run_.state().find(ended.trial);
  // The objective may have changed the status, unless a later attempt has been assigned already.
  const bool is_final = trial.attempts.size() == ended.attempt && is_finished(trial.status);
  add({{"type", Value::text("attempt")},
       {"trial", Value::text(to_string(ended.trial))},
       {"attempt", Value::count(ended.attempt)},
       {"params", Value::map(unpack_params(trial.params_of(trial.attempts[ended.attempt - 1])))},
       {"status", Value::text(name_of(is_final ? trial.status : ended.status))},
       {"final", Value::boolean(is_final)},
       {"evidence", text_or_null(is_final ? trial.evidence() : *ended.result.evidence)}});
}

Value ProgressRecords::best() {
  if (!objective_of(spec_)) return {};
  ranking_.catch_up(run_, spec_, std::chrono::milliseconds(10));
  const std::optional<LiveRanking::Entry>& best = ranking_.best();
  if (!best || !ranking_.has_read_all()) return {};
  return Value::map({{"trial", Value::text(to_string(best->trial.id))},
                     {"params", Value::map(unpack_params(best->trial.params))},
                     {"metric", Value::text(best->objective.metric)},
                     {"value", Value::number(best->cell.statistics.mean)}});
}

void ProgressRecords::flush(Instant now) {
  if (now >= next_counts_) {
    next_counts_ = now + std::chrono::milliseconds(200);
    StatusCounts counts = outcomes_.finished();
    counts[Status::running] = run_.state().running().size();
    const Fields record{{"type", Value::text("progress")},
                        {"counts", counts_as_value(counts)},
                        {"total", Value::count(outcomes_.goal())},
                        {"best", best()}};
    if (const std::string text = to_json(record); std::exchange(last_counts_, text) != text) add(record);
  }
  if (!queued_.empty()) os::write_out(printable_json(std::exchange(queued_, {})));
}

}  // namespace onward
