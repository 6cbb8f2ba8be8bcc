#pragma once

#include <functional>
#include <set>

#include "backend/backend.h"
#include "scheduler/scheduler.h"
#include "store/journal_writer.h"
#include "store/run_folder.h"

namespace onward {

// Joins the scheduler to the run folder and the workers. It never waits, and resuming is its ordinary work:
// the workers of an earlier life are collected from as its own are.
class Coordinator {
 public:
  using Listener = std::function<void(const Event&)>;

  Coordinator(RunFolder& run, JournalWriter& journal, Backend& backend, Scheduler& scheduler,
              Listener listener);

  void step(Instant now);
  // Makes what the ledger holds durable.
  void commit_now() { commit(true, Instant()); }
  // When to step again at the latest, since only its own local workers can wake it.
  Instant due(Instant now) const;
  // Whether no more steps are needed.
  bool is_finished(Instant now);
  // Writes the last record, which frees the run for another coordinator.
  void close(Timestamp at, ExitCode code);

 private:
  void collect(Instant now);
  bool take_requests();
  // Whether it added a pilot.
  bool add_workers(Instant now);
  void post_waits(Instant now);
  void commit(bool must_be_durable, Instant now);
  void delete_discarded();
  void send(const std::vector<AddressedOrder>& orders);
  const WorkerState& worker_named(const std::string& name) const;

  RunFolder& run_;
  JournalWriter& journal_;
  Backend& backend_;
  Scheduler& scheduler_;
  Listener listener_;
  Strings discarded_;  // checkpoints to delete once the journal can no longer forget that
  std::set<std::string> own_workers_;
  uint32_t deaths_in_a_row_ = 0;  // of workers, with no attempt started between them
  Strings spent_files_;           // to remove once what they told is durable
  Instant last_news_{};
  Instant next_requests_{};
  Instant next_heartbeat_{};
  Instant next_sync_{};
  Instant next_notice_{};
  std::vector<Waiting> posted_waits_;
  Instant stop_waiting_for_workers_ = kNever;
  uint64_t heartbeats_ = 0;
};

}  // namespace onward
