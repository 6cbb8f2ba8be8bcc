#pragma once

#include <functional>
#include <set>

#include "backend/backend.h"
#include "scheduler/scheduler.h"
#include "store/journal_writer.h"
#include "store/run_folder.h"

namespace onward {

// Connects a scheduler to the run folder and the workers. Each step reads the workers' reports, lets the
// scheduler decide, makes the new events durable in the journal, and only then sends the orders. A resume
// needs no special path, because the workers of an earlier coordinator are read in the same way as its own.
//
// It never sleeps and reads no clock, so the simulation can drive it. All that it is given must outlive it,
// and one thread must make all calls. Any of them throws if another coordinator has taken the run over.
class Coordinator {
 public:
  // Is called for each event once that has been written to the journal.
  using Listener = std::function<void(const Event&)>;

  Coordinator(RunFolder& run, JournalWriter& journal, Backend& backend, Scheduler& scheduler,
              Listener listener);

  void step(Instant now);
  // Sets whose files stay when a checkpoint is deleted. By default that is the `collect` of the last spec.
  void spare_files_of(std::vector<Collector> collectors) { collectors_ = std::move(collectors); }
  // Makes all recorded events durable.
  void commit_now() { commit(true, Instant()); }
  // Makes all recorded events durable, and saves the state cache.
  void save_cache();
  // Returns how many records a reader would have to replay.
  uint64_t uncached_records() const { return journal_.position().sequence - run_.cached_records(); }
  // Returns when to step again at the latest. Only its own local workers can wake it sooner.
  Instant due(Instant now) const;
  // Returns whether no more steps are needed.
  bool is_finished(Instant now);
  // Writes the last record, which frees the run for another coordinator.
  void close(Timestamp at, ExitCode code);

 private:
  void collect(Instant now);
  // Applies the requests of `onward stop` and `onward cancel`, and returns whether there were any.
  bool take_requests();
  // Returns whether it added a pilot.
  bool add_workers(Instant now);
  void write_waiting_file(Instant now);
  void commit(bool must_be_durable, Instant now);
  void delete_discarded();
  void send(const std::vector<AddressedOrder>& orders);
  const WorkerState& worker_named(const std::string& name) const;

  RunFolder& run_;
  JournalWriter& journal_;
  Backend& backend_;
  Scheduler& scheduler_;
  Listener listener_;
  Strings discarded_;    // These checkpoints are deleted once their discarding is durable.
  Strings spent_files_;  // These files are removed once what they said is durable.
  std::optional<std::vector<Collector>> collectors_;
  std::set<std::string> own_workers_;
  uint32_t deaths_in_a_row_ = 0;  // It counts the workers that have died since an attempt last ended.
  Instant last_event_{};
  Instant next_requests_{};
  Instant next_heartbeat_{};
  Instant next_sync_{};
  Instant next_waiting_file_{};
  std::vector<Waiting> written_waits_;
  Instant stop_waiting_for_workers_ = kNever;
  uint64_t heartbeats_ = 0;
};

}  // namespace onward
