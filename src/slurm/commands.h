#pragma once

#include <memory>
#include <set>
#include <vector>

#include "base/units.h"
#include "os/async_subprocess.h"

// How to ask Slurm, and what its answers mean.
namespace onward {

std::unique_ptr<os::AsyncSubprocess> start_slurm_command(Strings argv,
                                                         Duration limit = std::chrono::minutes(5));
// What it said on failing.
std::string error_text_of(const os::AsyncSubprocess::Result& result);
bool is_not_installed(const os::AsyncSubprocess::Result& result);

enum class SubmitAnswer { accepted, unknown, too_many_jobs, rejected };

SubmitAnswer judge_submission(const os::AsyncSubprocess::Result& result);
std::string submitted_job(const os::AsyncSubprocess::Result& result);

struct ListedJob {
  std::string id;
  std::string state;
  bool was_requeued = false;
  std::string nodes;
  std::optional<Duration> time_left;
  std::string reason;
  std::string name;

  bool has_ended() const;
  bool is_completing() const { return state == "COMPLETING"; }
  // It waits for a limit to change, and not for room.
  bool can_never_start() const;
};

// One query for all the jobs of these users, those that have lately ended too. It needs no accounting.
Strings listing_command(const std::set<uint32_t>& users);
std::vector<ListedJob> parse_listing(std::string_view text);

// `id` is empty if it is not known.
const ListedJob* find_job(const std::vector<ListedJob>& jobs, const std::string& token,
                          const std::string& id);

// Parses a time as Slurm prints it: [[DAYS-]HOURS:]MINUTES:SECONDS.
std::optional<Duration> parse_slurm_time(std::string_view text);

}  // namespace onward
