#pragma once

#include <memory>
#include <set>
#include <vector>

#include "core/events.h"
#include "os/errand.h"
#include "store/run_folder.h"

// How to ask Slurm, and what its answers mean.
namespace onward {

std::unique_ptr<os::Errand> ask_slurm(Strings argv, Duration limit = std::chrono::minutes(5));
// What it said on failing.
std::string complaint_of(const os::Errand::Result& result);
bool is_not_installed(const os::Errand::Result& result);

enum class SubmitAnswer { accepted, unknown, too_many_jobs, rejected };

SubmitAnswer judge_submission(const os::Errand::Result& result);
std::string submitted_job(const os::Errand::Result& result);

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

// Not in a copy of a run, whose jobs are the original's.
bool is_own_job(const RunFolder& run, const Pilot& pilot);
// `id` is empty if it is not known.
const ListedJob* find_job(const std::vector<ListedJob>& jobs, const std::string& token,
                          const std::string& id);

}  // namespace onward
