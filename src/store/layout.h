#pragma once

#include <string>
#include <string_view>

#include "base/trial_id.h"
#include "model/checkpoint.h"

namespace onward {

// Builds the paths of one attempt's files, which all start with one prefix. The prefix holds the worker's
// name, so two launches never share a file, even if the journal has lost the first. It does no I/O, and any
// thread may call it.
class AttemptFiles {
 public:
  explicit AttemptFiles(std::string prefix) : prefix_(std::move(prefix)) {}

  std::string stdout_file() const { return prefix_ + ".stdout"; }
  std::string stderr_file() const { return prefix_ + ".stderr"; }
  std::string metrics_file() const { return prefix_ + ".metrics.jsonl"; }
  std::string telemetry_file() const { return prefix_ + ".telemetry.jsonl"; }
  std::string gpu_telemetry_file() const { return prefix_ + ".gpu.jsonl"; }
  std::string hooks_file() const { return prefix_ + ".hooks.log"; }
  // This is a link to the log of the attempt's service, which other attempts share.
  std::string service_log() const { return prefix_ + ".service.log"; }
  std::string params_file() const { return prefix_ + ".params.json"; }
  std::string config_file(bool is_json) const {
    return prefix_ + (is_json ? ".config.json" : ".config.yaml");
  }
  // The trainer's callback creates this file when training begins, and writes its warnings there.
  std::string notes_file() const { return prefix_ + ".notes.log"; }
  // While the attempt runs, this file holds the latest numbers that `collect` and `regex` have found.
  std::string progress_file() const { return prefix_ + ".progress.json"; }
  std::string output_dir() const { return prefix_ + ".output"; }
  std::string checkpoint_dir() const { return prefix_ + ".checkpoints"; }
  std::string stop_file() const { return prefix_ + ".stop"; }
  // A trial on several nodes has the first node's orders, each other node's reports, and the output of srun.
  std::string orders_file() const { return prefix_ + ".orders.jsonl"; }
  std::string reports_file(uint32_t node) const {
    return prefix_ + ".node" + std::to_string(node) + ".reports.jsonl";
  }
  std::string srun_log() const { return prefix_ + ".srun.log"; }
  const std::string& prefix() const { return prefix_; }
  // Returns the paths for the output and metrics of one rank. Rank 0 uses the attempt's own.
  AttemptFiles rank(uint32_t number) const {
    return number == 0 ? *this : AttemptFiles(prefix_ + ".rank" + std::to_string(number));
  }
  // Returns the paths of one warm-up, counted from 1.
  AttemptFiles warmup(uint32_t number) const {
    return AttemptFiles(prefix_ + ".warmup" + std::to_string(number));
  }

 private:
  std::string prefix_;
};

// Builds the paths inside a run folder, which docs/run-format.md describes. It creates no file, and any
// thread may call it.
class RunLayout {
 public:
  explicit RunLayout(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }
  // Returns the run's path for messages, relative to the working folder if it lies below that.
  std::string name() const;
  // Returns name(), quoted for a command that a user may paste into a shell.
  std::string as_argument() const;

  std::string journal_dir() const { return root_ + "/journal"; }
  std::string segment(uint32_t epoch) const;
  std::string state_cache() const { return root_ + "/state.cache"; }
  std::string heartbeat() const { return root_ + "/heartbeat"; }
  std::string waiting() const { return root_ + "/waiting.jsonl"; }
  std::string workers_dir() const { return root_ + "/workers"; }
  std::string orders(std::string_view worker) const;
  std::string reports(std::string_view worker) const;
  std::string claim(const std::string& worker) const { return workers_dir() + "/" + worker + ".claim"; }
  std::string slurm_dir() const { return root_ + "/slurm"; }
  std::string job_log(const std::string& worker) const { return slurm_dir() + "/" + worker + ".log"; }
  std::string kubernetes_dir() const { return root_ + "/kubernetes"; }
  // This folder exists for as long as the Kubernetes Job of a pilot may.
  std::string pods_dir(const std::string& worker) const { return kubernetes_dir() + "/" + worker; }
  // Through these two, the first pod of a Job gives orders to the others, and each of those reports.
  std::string pod_orders(const std::string& worker) const { return pods_dir(worker) + "/orders.jsonl"; }
  std::string pod_reports(const std::string& worker, uint32_t node) const {
    return pods_dir(worker) + "/node" + std::to_string(node) + ".reports.jsonl";
  }
  std::string requests_dir() const { return root_ + "/requests"; }
  std::string detached_log() const { return root_ + "/run.log"; }
  std::string tensorboard_dir() const { return root_ + "/tensorboard"; }
  std::string python_dir() const { return root_ + "/python"; }
  std::string function_file(const std::string& id) const { return root_ + "/functions/" + id + ".pickle"; }
  std::string snapshot_dir(uint32_t number) const { return root_ + "/snapshots/" + std::to_string(number); }
  std::string checkouts_dir() const { return root_ + "/checkouts"; }
  std::string diff_file(const std::string& name) const { return root_ + "/diffs/" + name + ".diff"; }
  std::string by_hand_dir() const { return root_ + "/by-hand"; }
  std::string by_hand_dir(TrialId trial) const { return by_hand_dir() + "/" + to_string(trial); }
  std::string trials_dir() const { return root_ + "/trials"; }
  std::string path_of(const Checkpoint& checkpoint) const { return root_ + "/" + checkpoint.path; }
  // Returns the folder of a trial's files, which is named after the first two digits of its id. It has
  // nothing to do with --shard.
  std::string shard_dir(TrialId trial) const;
  AttemptFiles attempt(TrialId trial, uint32_t number, std::string_view worker) const;

 private:
  std::string root_;
};

}  // namespace onward
