#include "worker/serve.h"

#include "core/outcome.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/processes.h"
#include "os/terminal.h"
#include "worker/attempt.h"
#include "worker/inventory.h"
#include "worker/slurm_job.h"

namespace onward {
namespace {

using RunTask = std::function<EndedReport(Task&)>;

int work(Contact& contact, AttemptRunner& runner, const RunTask& run) {
  Worker& worker = contact.worker();
  try {
    for (contact.attend(); !worker.is_done();) {
      if (auto task = worker.begin(os::time_of_day(), os::now())) {
        EndedReport ended = run(*task);
        worker.end(std::move(ended.facts), ended.suspicion);
        contact.ring();
      } else if (!worker.is_done()) {
        contact.wait_until(kNever);
        contact.attend();
      }
    }
    return 0;
  } catch (const std::exception& error) {
    runner.abandon();
    worker.give_up(os::describe_exception(error), os::time_of_day());
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

int serve_locally(const RunLayout& layout, const std::string& name) {
  os::Doorbell doorbell(os::take_standard_input());
  Worker worker(os::disk(), layout, name);
  Contact contact(worker, Contact::Role::local, std::move(doorbell));
  AttemptRunner runner(layout, name, contact);
  return work(contact, runner, [&](Task& task) { return EndedReport{.facts = runner.run(task)}; });
}

SlurmJob own_job() {
  const auto job = SlurmJob::around_us();
  if (!job) throw cannot_go_on("this runs only inside a Slurm job.");
  return *job;
}

// A requeued job is a second copy, while the first may still be writing. Only one may be the worker.
bool claim(const RunLayout& layout, const std::string& name) {
  if (!os::disk().size(layout.orders(name))) return false;
  const ProcessId self = os::this_process();
  const std::string draft = fmt::format("{}.{}.{}", layout.claim(name), self.host, self.pid);
  os::disk().overwrite(draft, "");
  return os::disk().publish(draft, layout.claim(name));
}

void explain_interruption(const SlurmJob& job, const std::string& log, Facts& facts) {
  if (facts.killed == KillReason::time_limit) {
    facts.evidence = fmt::format("Slurm job {} neared its time limit", job.id);
  }
  if (facts.killed != KillReason::shutdown) return;
  const Ending ending = explain_job(job.id, "", os::disk().read_all(log).value_or(""));
  blame_job(ending.fate != Fate::none
                ? ending
                : Ending{.words = fmt::format("Slurm job {} was sent a signal to end", job.id)},
            facts);
}

int serve_as_pilot(const RunLayout& layout, const std::string& name, std::span<const std::string> terms) {
  const auto number = [&](size_t index) { return parse_integer(terms[index]).value_or(0); };
  const std::chrono::seconds used(number(0));
  const std::chrono::seconds limit(number(1));
  const auto gpus = static_cast<uint32_t>(number(3));
  const SlurmJob job = own_job();
  if (!claim(layout, name)) return 0;

  JobClock clock(job);
  Lease lease{.start = os::now() - used, .end = clock.end(), .most_idle = std::chrono::seconds(number(2))};
  if (limit > Duration()) lease.end = std::min(lease.end, lease.start + limit);
  const Inventory inventory = take_inventory(gpus > 0);
  Site site{os::this_process(), "", job.id, job.node, gpus_of_job(inventory.capacity, gpus)};
  site.accelerator_model = site.gpus.empty() ? inventory.capacity.cpu_model : models_of(site.gpus);
  if (os::now() >= lease.last_call()) throw cannot_go_on("its time was up before it could start a trial.");

  Worker worker(os::disk(), layout, name);
  Contact contact(worker, Contact::Role::pilot);
  contact.follow(clock);
  AttemptRunner runner(layout, name, contact);
  worker.arrive(std::move(site), lease, os::now());
  return work(contact, runner, [&](Task& task) {
    EndedReport ended{.facts = runner.run(task)};
    explain_interruption(job, layout.job_log(name), ended.facts);
    // Another of its nodes may be bad, and only a new job can have others.
    if (ended.facts.cause == Cause::scheduler) worker.leave();
    return ended;
  });
}

int serve_as_follower(const RunLayout& layout, const AttemptFiles& files) {
  const SlurmJob job = own_job();
  const auto node =
      static_cast<uint32_t>(parse_integer(os::variable("SLURM_PROCID").value_or("")).value_or(0) + 1);
  Worker worker(os::disk(), layout, files.orders_file(), files.reports_file(node));
  Contact contact(worker, Contact::Role::follower);
  AttemptRunner runner(layout, "", contact);
  contact.attend();
  auto task = worker.begin(os::time_of_day(), os::now());
  if (!task) return 0;
  Grant& grant = task->order.grant;
  grant.cpus.clear();
  if (!grant.gpus.empty()) grant.gpus = gpus_of_job(take_inventory(true).capacity, grant.gpus.size());
  EndedReport ended = runner.run_share(*task, files, node);
  ended.facts.node = job.node;
  worker.end(std::move(ended.facts), ended.suspicion);
  return 0;
}

}  // namespace

std::optional<int> serve(const Strings& arguments) {
  const auto is = [&](std::string_view role, size_t count) {
    return arguments.size() == count && arguments[0] == role;
  };
  if (!is("worker", 3) && !is("pilot", 7) && !is("follow", 3)) return std::nullopt;
  os::set_process_name("onward");
  os::close_inherited_files();
  os::reset_ignored_signals();
  os::survive_failed_writes();
  os::return_large_blocks_promptly();
  try {
    const RunLayout layout(arguments[1]);
    if (is("worker", 3)) return serve_locally(layout, arguments[2]);
    if (is("follow", 3)) return serve_as_follower(layout, AttemptFiles(arguments[2]));
    return serve_as_pilot(layout, arguments[2], std::span(arguments).subspan(3));
  } catch (const std::exception& error) {
    os::write_err(fmt::format("error: {}\n", os::describe_exception(error)));
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

}  // namespace onward
