#include "worker/serve.h"

#include "os/clock.h"
#include "os/processes.h"
#include "worker/attempt.h"

namespace onward {
namespace {

void work(Worker& worker, Contact& contact, AttemptRunner& runner) {
  for (contact.attend(); !worker.is_done();) {
    if (const auto task = worker.begin(os::time_of_day())) {
      worker.end(runner.run(*task));
      contact.ring();
    } else {
      contact.wait_until(kNever);
      contact.attend();
    }
  }
}

}  // namespace

int serve_as_worker(const std::string& run_folder, const std::string& name) {
  os::set_process_name("onward");
  os::close_inherited_files();
  os::reset_ignored_signals();
  os::survive_failed_writes();
  os::return_large_blocks_promptly();
  os::Doorbell doorbell(os::take_standard_input());

  const RunLayout layout(run_folder);
  Worker worker(os::disk(), layout, name);
  Contact contact(worker, std::move(doorbell));
  AttemptRunner runner(layout, name, contact);
  try {
    work(worker, contact, runner);
    return 0;
  } catch (const std::exception& error) {
    runner.abandon();
    worker.leave(error.what());
    if (worker.has_attempt()) {
      worker.end({.started_at = os::time_of_day(), .killed = KillReason::stop, .evidence = error.what()});
    }
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

}  // namespace onward
