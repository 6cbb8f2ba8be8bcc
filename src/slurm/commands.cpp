#include "slurm/commands.h"

#include <algorithm>

#include "base/pattern.h"

namespace onward {
namespace {

bool must_be_unset(std::string_view variable, bool is_in_job) {
  if (variable.starts_with("SQUEUE_") || variable.starts_with("SCANCEL_")) return true;
  if (is_one_of(variable, "SBATCH_ERROR SBATCH_ARRAY_INX SBATCH_WAIT")) return true;
  // This host's choice of GPUs means nothing on a node, and Slurm may set only one of these anew.
  if (is_one_of(variable,
                "CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL "
                "ZE_AFFINITY_MASK")) {
    return true;
  }
  // A job submitted from another job inherits the variables that Slurm does not set anew, and its srun would
  // take them for requests.
  return is_in_job && (variable.starts_with("SLURM_") || variable.starts_with("SLURMD_")) &&
         !is_one_of(variable, "SLURM_CONF SLURM_CONF_SERVER SLURM_JWT SLURM_CLUSTERS");
}

// The name is last, because it may hold the separator.
constexpr const char* kListingFormat =
    "--Format=JobID:|,State:|,RestartCnt:|,NodeList:|,TimeLeft:|,Reason:|,PreemptTime:|,Partition:|,QOS:|,"
    "Name:|";
constexpr size_t kListedFields = 10;

bool names_lasting_limit(const std::string& reason) {
  return reason == "PartitionTimeLimit" || (contains(reason, "PerJob") && contains(reason, "Max")) ||
         reason.starts_with("QOSMin");
}

}  // namespace

os::Environment slurm_environment() {
  os::Environment environment = os::Environment::inherited();
  const bool is_in_job = environment.get("SLURM_JOB_ID").has_value();
  for (const std::string& entry : Strings(environment.entries())) {
    if (const auto name = split(entry, '=').front(); must_be_unset(name, is_in_job)) environment.unset(name);
  }
  // Only sbatch reads this one, so squeue and scancel would look for its jobs on another cluster.
  if (const auto clusters = os::variable("SBATCH_CLUSTERS"); clusters && !environment.get("SLURM_CLUSTERS")) {
    environment.set("SLURM_CLUSTERS", *clusters);
  }
  environment.unset("SBATCH_CLUSTERS");
  return environment;
}

std::unique_ptr<os::AsyncSubprocess> start_slurm_command(Strings argv, Duration limit) {
  const os::Environment environment = slurm_environment();
  return std::make_unique<os::AsyncSubprocess>(
      os::Launch{.argv = std::move(argv), .environment = &environment}, limit);
}

std::string submitted_job(const os::AsyncSubprocess::Result& result) {
  // A site's wrapper around sbatch may print other lines before the id.
  const std::string_view id = split(split(trim(result.out), '\n').back(), ';').front();
  return parse_integer(id) ? std::string(id) : "";
}

SubmitAnswer judge_submission(const os::AsyncSubprocess::Result& result) {
  static const Pattern no_answer(
      "(?i)timed out|Unable to contact|Zero Bytes|Transport endpoint|Connection re(fused|set)|standby mode"
      "|temporarily unavailable|Communication \\w+ failure|Unexpected message|Insane message|Message \\w+ "
      "failure");
  if (result.code == 0) return submitted_job(result).empty() ? SubmitAnswer::unknown : SubmitAnswer::accepted;
  if (!result.code || no_answer.is_in(result.err)) return SubmitAnswer::unknown;
  return contains(result.err, "SubmitJob") ? SubmitAnswer::too_many_jobs : SubmitAnswer::rejected;
}

bool ListedJob::has_ended() const {
  return is_one_of(state,
                   "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT");
}

bool ListedJob::can_never_start() const {
  return state == "PENDING" &&
         (reason == "DependencyNeverSatisfied" || (names_lasting_limit(reason) && !has_alternatives));
}

// Slurm also gives these two reasons while the nodes that a job needs are down or drained.
bool ListedJob::may_never_start() const {
  return state == "PENDING" && (is_one_of(reason, "PartitionConfig PartitionNodeLimit") ||
                                (names_lasting_limit(reason) && has_alternatives));
}

Strings listing_command(const std::set<uint32_t>& users) {
  Strings ids;
  for (const uint32_t user : users) ids.push_back(std::to_string(user));
  return {"squeue", "--noheader", "--all", "--states=all", "--user=" + join(ids, ","), kListingFormat};
}

Strings job_listing_command(const std::string& job) {
  return {"squeue", "--noheader", "--all", "--jobs=" + job, kListingFormat};
}

std::vector<ListedJob> parse_listing(std::string_view text) {
  std::vector<ListedJob> jobs;
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, '|');
    if (fields.size() <= kListedFields) continue;
    const auto field = [&](size_t index) { return std::string(trim(fields[index])); };
    // Versions differ in their word for no time, and SLURM_TIME_FORMAT decides how a time looks.
    const bool is_preempted = field(6).find_first_of("123456789") != std::string::npos;
    jobs.push_back({field(0), field(1), parse_integer(field(2)) > 0, field(3), parse_slurm_time(field(4)),
                    field(5) == "None" ? "" : field(5), field(9), is_preempted ? field(6) : "",
                    contains(field(7) + field(8), ",")});
  }
  return jobs;
}

const ListedJob* find_job(const std::vector<ListedJob>& jobs, const std::string& token,
                          const std::string& id) {
  const auto found = std::ranges::find_if(
      jobs, [&](const ListedJob& job) { return job.name == token && (id.empty() || job.id == id); });
  return found == jobs.end() ? nullptr : &*found;
}

std::optional<Duration> parse_slurm_time(std::string_view text) {
  const auto parts = split(trim(text), '-');
  const auto days = parts.size() == 2 ? parse_integer(parts.front()) : 0;
  // After days, sbatch reads two numbers as hours and minutes, so only all three are safe to take.
  const bool lacks_hours = parts.size() == 1 && std::ranges::count(text, ':') == 1;
  const std::string clock = (lacks_hours ? "0:" : "") + std::string(parts.back());
  const auto rest = contains(clock, ":") ? parse_duration(clock) : std::nullopt;
  if (parts.size() > 2 || !days || *days > 100'000 || !rest) return std::nullopt;
  return std::chrono::days(*days) + *rest;
}

}  // namespace onward
