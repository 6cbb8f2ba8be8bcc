#pragma once

#include <map>
#include <set>

#include "backend/kubernetes/job_manifest.h"
#include "os/async_subprocess.h"

namespace onward::kubernetes {

using Answer = os::AsyncSubprocess::Result;

// Runs kubectl in one namespace. It is an interface so that the simulation can stand in for Kubernetes. It
// runs one command at a time. Only the coordinator's thread may call it.
class Kubectl {
 public:
  virtual ~Kubectl() = default;

  // Each of these starts a command. The last one must have ended.
  virtual void create_job(const WorkerAdded& worker, const Strings& excluded_nodes) = 0;
  // Lists the Jobs and the pods of the runs in these folders.
  virtual void list(const std::set<std::string>& run_folders) = 0;
  virtual void list_events(const std::string& object) = 0;
  virtual void delete_jobs(const Strings& names) = 0;
  // Deletes pods without waiting for their nodes to confirm it.
  virtual void force_delete_pods(const Strings& names) = 0;
  // Returns the result of the last command, or null while it runs.
  virtual const Answer* answer() = 0;
  // Blocks until the last command has ended.
  virtual const Answer& wait() = 0;
};

// The Kubectl that runs the real command, as found on PATH.
class KubectlCommandLine final : public Kubectl {
 public:
  // The manifest must outlive it. With none, it cannot create a Job. Each command is killed after `limit`.
  KubectlCommandLine(Scope scope, const JobManifest* manifest, Duration limit)
      : scope_(std::move(scope)), manifest_(manifest), limit_(limit) {}

  void create_job(const WorkerAdded& worker, const Strings& excluded_nodes) override;
  void list(const std::set<std::string>& run_folders) override;
  void list_events(const std::string& object) override;
  void delete_jobs(const Strings& names) override;
  void force_delete_pods(const Strings& names) override;
  const Answer* answer() override { return subprocess_->result(); }
  const Answer& wait() override { return subprocess_->wait(); }

 private:
  void start(Strings arguments, const Strings& names = {}, int input = os::Launch::kNowhere);

  Scope scope_;
  const JobManifest* manifest_;
  Duration limit_;
  std::unique_ptr<os::AsyncSubprocess> subprocess_;
};

// The contexts that kubectl knows here. To read them asks no cluster.
class Kubeconfig {
 public:
  // Waits for `kubectl config view`. It has no context if that fails.
  static Kubeconfig read();

  // Fills in what kubectl would choose now, so that a later `kubectl config use-context` moves nothing.
  Scope complete(Scope scope) const;
  // Returns how to reach a scope that another host may have recorded, where its context has another name.
  Scope localize(Scope recorded) const;

 private:
  std::string current_;
  std::map<std::string, std::string> namespaces_;  // The key is the context.
};

// Returns what kubectl said, without its log lines.
std::string describe_failure(const Answer& answer);
// Returns whether a failure says only that the API server could not be reached, or was too busy.
bool is_outage(const Answer& answer);

}  // namespace onward::kubernetes
