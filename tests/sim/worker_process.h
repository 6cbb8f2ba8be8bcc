#pragma once

#include "auditor.h"
#include "disk.h"
#include "worker/training_tracker.h"

namespace onward::sim {

// The real Worker and TrainingTracker around a made-up trial. Its parameters say what that does: `fate`,
// `score`, and for one that trains, `every` and `heeds`.
class WorkerProcess {
 public:
  WorkerProcess(Disk& disk, int on_host, const RunLayout& layout, std::string name, Chance& chance,
                Auditor& auditor);

  // False once it has exited.
  bool step();
  // As on SIGTERM.
  void shut_down();
  Worker& worker() { return worker_; }

  const int host;

 private:
  struct Running {
    Task task;
    AttemptFiles files{""};
    Fields params;
    const Checkpoint* given = nullptr;
    int64_t step = 0;
    Instant began{};
    uint64_t signature = 0;
    std::optional<TrainingTracker> tracker;
  };

  void handle_input();
  void begin();
  void supervise();
  std::optional<AttemptResult> advance_trial();
  void save();
  void report(std::string_view line);
  int64_t number(std::string_view param) const;

  Mount disk_;
  std::string name_;
  Chance& chance_;
  Auditor& auditor_;
  Worker worker_;
  std::unique_ptr<Running> running_;
};

}  // namespace onward::sim
