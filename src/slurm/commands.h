#pragma once

#include <memory>
#include <set>
#include <vector>

#include "base/units.h"
#include "os/async_subprocess.h"

// Runs Slurm's commands, and parses their answers.
namespace onward {

// Returns this process's environment, without the variables that would change what a Slurm command means.
os::Environment slurm_environment();
// Starts a Slurm command in that environment, with a time `limit`.
std::unique_ptr<os::AsyncSubprocess> start_slurm_command(Strings argv,
                                                         Duration limit = std::chrono::minutes(5));

// The outcome of sbatch. After `unknown`, the job may or may not exist.
enum class SubmitAnswer { accepted, unknown, too_many_jobs, rejected };

// Classifies the result of `sbatch --parsable`.
SubmitAnswer judge_submission(const os::AsyncSubprocess::Result& result);
// Returns the job id that `sbatch --parsable` printed, or an empty string.
std::string submitted_job(const os::AsyncSubprocess::Result& result);

// One job in the output of squeue.
struct ListedJob {
  std::string id;
  std::string state;
  bool was_requeued = false;
  std::string nodes;
  std::optional<Duration> time_left;
  std::string reason;  // why it is pending, or why it ended
  std::string name;
  std::string preempted_at;       // when Slurm chose it for preemption, in Slurm's words; empty if it has not
  bool has_alternatives = false;  // it names several partitions or QOSes, and `reason` speaks for only one

  bool has_ended() const;
  bool is_completing() const { return state == "COMPLETING"; }
  // Returns whether the job is pending because of a limit that waiting cannot lift.
  bool can_never_start() const;
  // Returns whether it is pending because of a limit that waiting may or may not lift.
  bool may_never_start() const;
};

// Returns the squeue command that lists all jobs of these user ids, including those that ended recently. It
// works without Slurm's accounting.
Strings listing_command(const std::set<uint32_t>& users);
// Returns the squeue command that lists one job. For the id of a job array, it lists all the array's jobs.
Strings job_listing_command(const std::string& job);
// Parses the output of listing_command(), and skips malformed lines.
std::vector<ListedJob> parse_listing(std::string_view text);

// Returns the job whose name is `token` and whose id is `id`, or null. An empty `id` matches any.
const ListedJob* find_job(const std::vector<ListedJob>& jobs, const std::string& token,
                          const std::string& id);

// Parses a time as Slurm prints it: [[DAYS-]HOURS:]MINUTES:SECONDS.
std::optional<Duration> parse_slurm_time(std::string_view text);

}  // namespace onward
