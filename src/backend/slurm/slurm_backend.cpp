#include "backend/slurm/slurm_backend.h"

#include <algorithm>
#include <utility>

#include "backend/pilots/job_name.h"
#include "backend/pilots/program_copy.h"
#include "slurm/job_ending.h"
#include "store/copies.h"

namespace onward {
namespace {

using std::chrono::seconds;

constexpr Duration kSoonestListing = std::chrono::milliseconds(250);
constexpr Duration kLatestListing = seconds(30);
// A controller that wakes may answer a query before it gets to a submission that timed out.
constexpr Duration kMissingJobTimeout = seconds(3);
constexpr Duration kLeavingJobTimeout = seconds(3);
constexpr Duration kEpilogTimeout = seconds(10);
constexpr Duration kCancelTimeout = seconds(30);

bool is_live(const WorkerState& worker) { return !worker.gone; }
bool is_wanted(const WorkerState& worker) { return !worker.gone && !worker.leaving; }
bool is_at_work(const WorkerState& worker) { return !worker.open.empty(); }

std::string describe_rejection(const Shape& shape, const std::string& words) {
  std::string text = fmt::format("Slurm rejected a job of {}:\n{}", shape.describe(), words);
  if (shape.slots.count > 1) {
    text += fmt::format(
        "\nThat is {} times one trial's resources. If no node has so much, lower slurm.slots or set it to "
        "'node'.",
        shape.slots.count);
  }
  return text;
}

}  // namespace

SlurmBackend::SlurmBackend(const RunFolder& run, std::unique_ptr<SlurmClient> slurm, PrintJobMessage print,
                           Duration teardown_time)
    : run_(run), slurm_(std::move(slurm)), print_(std::move(print)), teardown_time_(teardown_time) {
  for (uint32_t index = 0; index < run.state().workers().size(); ++index) {
    const WorkerAdded& added = worker_at(index).added;
    if (added.backend_name() != kSlurmBackend) continue;
    jobs_[key_of_token_.emplace(added.as_pilot().token, index).first->second].workers.push_back(index);
  }
  // A coordinator that died may have journaled a worker's end, and not cancelled its job.
  if (!run.journal_end().owner) {
    std::erase_if(jobs_, [&](const auto& entry) { return !any_worker(entry.second, is_live); });
  }
  for (auto& [index, job] : jobs_) {
    const WorkerState& worker = worker_at(index);
    job.id = worker.added.job;
    if (worker.gone || !worker.added.is_queued()) job.stage = Job::Stage::submitted;
    if (is_copy_of(run.files(), run.layout(), worker.added.as_pilot().folder)) {
      job.is_over = true;
      job.ending = {.explanation = "its job belongs to the folder that this run was copied from"};
    }
  }
}

bool SlurmBackend::any_worker(const Job& job, bool (*test)(const WorkerState&)) const {
  return std::ranges::any_of(job.workers, [&](uint32_t index) { return test(worker_at(index)); });
}

WorkerAdded SlurmBackend::add_worker(const std::string& name, const WorkerRequest& request) {
  const auto index = static_cast<uint32_t>(run_.state().workers().size());
  if (request.joins) {
    jobs_.at(*request.joins).workers.push_back(index);
    const WorkerAdded& first = worker_at(*request.joins).added;
    Pilot pilot = first.as_pilot();
    pilot.joins = first.worker;
    return {{.job = first.job, .node = first.node}, name, pilot};
  }
  const std::string token = job_name(slurm_->salt(), name);
  jobs_[index] = {Job::Stage::to_submit, request.excluded_nodes, {index}};
  key_of_token_[token] = index;
  return {{}, name, Pilot{token, slurm_->terms(), request.shape, run_.layout().root(), slurm_->user()}};
}

void SlurmBackend::list_soon(Instant now) {
  if (!is_answering_) return;
  between_listings_ = kSoonestListing;
  next_listing_ = std::min(next_listing_, now + kSoonestListing);
}

void SlurmBackend::poll(Instant now) {
  if (const os::AsyncSubprocess::Result* answer = on_answer_ ? slurm_->answer() : nullptr) {
    std::exchange(on_answer_, nullptr)(*answer, now);
  }
  for (auto& [index, job] : jobs_) {
    if (job.unwanted_since || any_worker(job, is_wanted)) continue;
    job.unwanted_since = now;
    list_soon(now);
  }
  if (on_answer_) return;
  std::optional<uint32_t> to_submit;
  for (auto& [index, job] : jobs_) {
    if (job.stage != Job::Stage::to_submit || job.is_over) continue;
    job.is_over = job.unwanted_since.has_value();
    if (!job.is_over && !to_submit) to_submit = index;
  }
  std::erase_if(
      jobs_, [&](const auto& entry) { return entry.second.is_over && !any_worker(entry.second, is_live); });

  if (!to_cancel_.empty()) {
    slurm_->cancel(std::exchange(to_cancel_, {}));
    // The next listing tells whether it worked.
    on_answer_ = [](const os::AsyncSubprocess::Result&, Instant) {};
  } else if (to_submit && is_answering_ && now >= next_submission_) {
    submit(*to_submit);
  } else if (!jobs_.empty() && now >= next_listing_) {
    std::set<uint32_t> users;
    for (const auto& [index, job] : jobs_) users.insert(worker_at(index).added.as_pilot().user);
    slurm_->list(users);
    on_answer_ = [this](const os::AsyncSubprocess::Result& result, Instant at) { on_listing(result, at); };
  }
}

void SlurmBackend::submit(uint32_t worker) {
  slurm_->submit(worker_at(worker).added, jobs_.at(worker).excluded_nodes);
  on_answer_ = [this, worker](const os::AsyncSubprocess::Result& result, Instant at) {
    on_submission(worker, result, at);
  };
}

void SlurmBackend::on_submission(uint32_t worker, const os::AsyncSubprocess::Result& result, Instant now) {
  Job& job = jobs_.at(worker);
  job.error_text = error_text_of(result);
  list_soon(now);
  const SubmitAnswer answer = judge_submission(result);
  const bool has_others =
      std::ranges::any_of(jobs_, [](const auto& entry) { return !entry.second.id.empty(); });
  if (answer == SubmitAnswer::accepted) {
    job.stage = Job::Stage::submitted;
    job.id = submitted_job(result);
    print_(fmt::format("Submitted job {}: {}.", job.id, worker_at(worker).added.as_pilot().shape.describe()));
  } else if (answer == SubmitAnswer::unknown) {
    job.stage = Job::Stage::maybe_submitted;
    is_answering_ = false;
    print_(fmt::format("warning: a job may or may not have been submitted, so Onward is looking for it: {}",
                       job.error_text));
  } else if (answer == SubmitAnswer::too_many_jobs && has_others) {
    next_submission_ = now + kLatestListing;
    if (!std::exchange(has_warned_of_limit_, true)) {
      print_("warning: Slurm takes no more jobs for now: " + job.error_text);
    }
  } else {
    job.is_over = true;
    job.ending = {JobEndReason::refused, "",
                  is_not_installed(result)
                      ? job.error_text + ". Run this on a login node, or add --backend local."
                      : describe_rejection(worker_at(worker).added.as_pilot().shape, job.error_text)};
    // The pause lets the coordinator hear of the rejection before the next job is tried.
    next_submission_ = now + seconds(1);
  }
}

void SlurmBackend::on_listing(const os::AsyncSubprocess::Result& result, Instant now) {
  between_listings_ = std::clamp(between_listings_ * 3 / 2, kSoonestListing, kLatestListing);
  next_listing_ = now + between_listings_;
  // A failure says nothing about the jobs. With no Slurm here at all, they are out of reach for good.
  if (result.code != 0 && !is_not_installed(result)) {
    if (std::exchange(is_answering_, false)) {
      print_("warning: Slurm does not answer. Running trials carry on, and Onward keeps asking: " +
             error_text_of(result));
    }
    return;
  }
  if (!std::exchange(is_answering_, true)) list_soon(now);
  const std::vector<ListedJob> listing = parse_listing(result.out);
  for (auto& [index, job] : jobs_) {
    const WorkerState& worker = worker_at(index);
    if (job.stage == Job::Stage::maybe_submitted && !worker.added.is_queued()) {
      // It has arrived, perhaps since this listing was made.
      job.stage = Job::Stage::submitted;
      job.id = worker.added.job;
      continue;
    }
    if (job.is_over || job.stage == Job::Stage::to_submit) continue;
    // Where Slurm cannot be asked, a pilot's heartbeat still tells.
    if (is_not_installed(result) && !worker.added.is_queued() && any_worker(job, is_live)) continue;
    follow(worker, job, find_job(listing, worker.added.as_pilot().token, job.id), now);
  }
}

void SlurmBackend::tell_of_wait(const WorkerAdded& worker, Job& job, const ListedJob& listed) {
  if (listed.state != "PENDING" || listed.reason.empty() || job.unwanted_since || listed.was_requeued) return;
  if (listed.may_never_start() && !std::exchange(job.has_warned_of_wait, true)) {
    print_(
        fmt::format("warning: job {} ({}) is waiting: {}. It stays queued, but will never start unless a "
                    "partition that it names can give that much.",
                    listed.id, worker.as_pilot().shape.describe(), listed.reason));
  } else if (!job.listed || job.listed->reason.empty()) {
    print_(fmt::format("Job {} is waiting: {}.", listed.id, listed.reason));
  }
}

void SlurmBackend::follow(const WorkerState& worker, Job& job, const ListedJob* listed, Instant now) {
  if (!listed) {
    job.missing_since = job.missing_since.value_or(now);
    job.is_over = job.stage == Job::Stage::submitted || now - *job.missing_since >= kMissingJobTimeout;
    if (job.listed && !job.listed->was_requeued) job.listed->state.clear();
    return;
  }
  tell_of_wait(worker.added, job, *listed);
  // Slurm signals only a job's steps when its grace time begins, and a pilot is no step.
  if (listed->state == "RUNNING" && !listed->preempted_at.empty()) {
    for (const uint32_t index : job.workers) {
      if (!worker_at(index).gone) send(worker_at(index).added, {.preempted = true});
    }
  }
  if (!job.listed || job.listed->state != listed->state) list_soon(now);
  job.stage = Job::Stage::submitted;
  job.id = listed->id;
  // A requeue forgets the node.
  const std::string nodes = listed->nodes.empty() && job.listed ? job.listed->nodes : listed->nodes;
  job.listed = *listed;
  job.listed->nodes = nodes;
  job.is_over = listed->has_ended();
  if (listed->can_never_start()) {
    job.ending = {
        JobEndReason::refused, "",
        fmt::format(
            "Slurm will never start job {} ({}): {}. Does the partition allow that much, for that long?",
            job.id, worker.added.as_pilot().shape.describe(), listed->reason)};
  }
  if (job.is_over || !job.unwanted_since) return;
  // A pilot that is at work ends by itself, and so as COMPLETED.
  const bool may_end_itself =
      any_worker(job, is_live) && !worker.added.is_queued() &&
      (any_worker(job, is_at_work) || now - *job.unwanted_since < kLeavingJobTimeout + teardown_time_);
  if (any_worker(job, is_at_work)) job.unwanted_since = now;
  if (listed->is_completing() && !listed->was_requeued) {
    job.is_over = now - *job.unwanted_since >= kEpilogTimeout;
  } else if (!may_end_itself) {
    to_cancel_.push_back(job.id);
  }
}

WorkerEnding SlurmBackend::ending_of(const WorkerAdded& worker, const Job& job) const {
  if (job.ending) return *job.ending;
  if (job.id.empty()) {
    return job.error_text.empty()
               ? WorkerEnding()
               : WorkerEnding{JobEndReason::failed_to_start, "", "it never reached Slurm: " + job.error_text};
  }
  const std::string log_path = run_.layout().job_log(worker.worker);
  const std::string log = run_.files().read_all(log_path).value_or("");
  const ListedJob listed = job.listed.value_or(ListedJob());
  WorkerEnding ending = explain_job(job.id, listed.was_requeued ? "REQUEUED" : listed.state, log);
  // Of several nodes, any may be the bad one.
  if (worker.as_pilot().shape.nodes == 1) ending.node = worker.is_queued() ? listed.nodes : worker.node;
  const bool has_arrived = !worker.is_queued() || run_.files().size(run_.layout().reports(worker.worker)) > 0;
  const bool was_launched_in_vain = listed.was_requeued && contains(lower(listed.reason), "launch");
  if (has_arrived) return ending;
  if (ending.reason == JobEndReason::ended_by_slurm && listed.state != "TIMEOUT" && !was_launched_in_vain) {
    return {listed.state == "DEADLINE" ? JobEndReason::refused : JobEndReason::withdrawn, "",
            ending.explanation + " before it started"};
  }
  ending.reason = JobEndReason::failed_to_start;
  ending.explanation +=
      trim(log).empty()
          ? fmt::format("{}, with nothing in its log. Did slurm.setup fail, or can the node not reach {}?",
                        listed.reason.empty() ? "" : " (" + listed.reason + ")", run_.name())
          : fmt::format(" (see {})", os::short_path(log_path));
  return ending;
}

WorkerHealth SlurmBackend::probe(const WorkerState& worker) {
  const auto found = jobs_.find(key_of_token_.at(worker.added.as_pilot().token));
  if (found == jobs_.end()) return {Liveness::dead};
  const Job& job = found->second;
  // While it completes, its trial has the time that Slurm gives it to save.
  if (job.is_over || job.ending || (job.listed && job.listed->was_requeued && !job.listed->is_completing())) {
    return {Liveness::dead, ending_of(worker_at(found->first).added, job)};
  }
  // A pilot that is queued, leaving or suspended has no heartbeat. One that is leaving counts against
  // `max_jobs` until it has left.
  const bool is_excused = (worker.added.is_queued() && !worker.added.has_joined()) ||
                          (worker.leaving && worker.open.empty()) ||
                          (job.listed && is_one_of(job.listed->state, "SUSPENDED STOPPED"));
  if (is_excused) return {Liveness::alive};
  return {Liveness::unknown,
          {JobEndReason::none, worker.added.node, fmt::format("Slurm job {} fell silent", worker.added.job)}};
}

// Slurm cannot end a pilot on a node that is cut off, but the pilot may still read its orders.
void SlurmBackend::clean_up_after(const WorkerAdded& worker) { send(worker, {.force = true}); }

void SlurmBackend::send(const WorkerAdded& worker, const LeaveOrder& order) const {
  append_to_log(run_.files(), run_.layout().orders(worker.worker), Order(order));
}

bool SlurmBackend::is_cleaning_up(Instant now) const {
  return std::ranges::any_of(jobs_, [&](const auto& entry) {
    return !entry.second.is_over &&
           now - entry.second.unwanted_since.value_or(now) < kCancelTimeout + teardown_time_;
  });
}

std::optional<std::string> SlurmBackend::close() {
  Strings names;
  for (const auto& [index, job] : jobs_) {
    if (job.is_over) continue;
    names.push_back(job.id.empty() ? worker_at(index).added.as_pilot().token : job.id);
  }
  if (names.empty()) {
    remove_program_copies(run_.files(), run_.layout().slurm_dir());
    return std::nullopt;
  }
  return fmt::format(
      "Slurm did not answer, so these jobs may still be queued: {}. They will run no trial, and 'onward "
      "stop' cancels them.",
      join(names, ", "));
}

}  // namespace onward
