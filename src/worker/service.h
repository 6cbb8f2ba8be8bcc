#pragma once

#include "os/line_socket.h"
#include "os/processes.h"
#include "worker/coordinator_link.h"
#include "worker/service_keeper.h"

namespace onward {

// One start of a spec's `service`, as its worker sees it. It runs under a keeper (see service_keeper.h), and
// lasts from one attempt to the next. Only the worker's main thread may call it.
class Service {
 public:
  // All that one start needs. It is the same for the trials that share the service.
  struct Settings {
    Strings argv;
    Strings ready_argv;  // If it is empty, the port is tried.
    os::Environment environment;
    std::string directory;
    std::string log;
    uint16_t port = 0;
    Allocation allocation;
    Duration timeout{};
    Duration grace{};
  };

  // Starts nothing yet. `link` must outlive the object.
  Service(Settings settings, CoordinatorLink& link) : settings_(std::move(settings)), link_(link) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  // Kills the keeper if end() was not called. The caller must then end the processes that it leaves.
  ~Service();

  const Settings& settings() const { return settings_; }
  // Returns the keeper's pid, or 0 if there is none.
  int pid() const { return keeper_.pid; }

  // Starts the service and waits until it is ready. If it never is, this ends it and returns the attempt's
  // result.
  std::optional<AttemptResult> start();
  // Returns whether its first process has exited. It never waits.
  bool has_exited();
  // Records that the cell with these parameters has been launched against it, and returns whether that is
  // new.
  bool add_warmed_cell(const std::string& params) { return warmed_cells_.insert(params).second; }
  // Must be called before each command, so that judge() knows which part of the log came with it.
  void begin_trial() { log_bytes_at_trial_ = os::disk().size(settings_.log).value_or(0); }
  // Looks at the service after a command has ended with `result`, and makes it the cause if it has died or
  // run out of memory. Returns whether it is fit for another trial.
  bool judge(AttemptResult& result);
  // Ends it with all its processes, and waits until they are gone.
  void end();

 private:
  enum class Readiness { ready, exited, timed_out, interrupted, cannot_ask };

  // Returns the port of this host that `ready` asks, if the spec has chosen that.
  std::optional<uint16_t> fixed_port() const;
  AttemptResult interrupted(AttemptResult result) const;
  Readiness wait_until_ready(Instant deadline);
  // Asks once whether it is ready.
  bool answers(Instant deadline);
  // Sleeps while it handles orders. Returns false if the attempt is to end.
  bool pause(Duration length);
  std::string log_from(uint64_t offset) const;
  // Returns how it has failed, from its exit and from its log after `offset`. It must have been ended.
  AttemptResult explain_exit(const ServiceExit& exit, uint64_t offset) const;

  Settings settings_;
  CoordinatorLink& link_;
  os::Fd port_claim_;  // for a fixed port
  std::set<std::string> warmed_cells_;
  os::Process keeper_;
  os::LineSocket socket_;
  std::optional<ServiceExit> exit_;
  std::string last_refusal_;  // what `ready` last printed
  bool cannot_ask_ = false;   // whether `ready` could not be run at all
  uint64_t log_bytes_at_trial_ = 0;
};

}  // namespace onward
