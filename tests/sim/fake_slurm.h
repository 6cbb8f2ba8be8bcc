#pragma once

#include <deque>

#include "backend/slurm/slurm_client.h"
#include "context.h"

namespace onward::sim {

// A Slurm controller that is slow, forgets old jobs, and can take a job without saying so.
class FakeSlurm {
 public:
  static constexpr uint64_t kTerms = 1;  // The Pilot::terms of every job.

  struct Job {
    std::string name;
    std::string worker;  // empty for another user's
    std::string state = "PENDING";
    int restarts = 0;
    Instant changed_at{};  // it is not listed before that
    bool is_cancelled = false;
    bool is_shared = false;
    // FakeKubectl has the fields below.
    bool is_kubernetes = false;
    bool has_job_object = false;
    bool has_pod_object = false;
    bool is_of_replaced_coordinator = false;  // Its successor need not learn of it.

    bool lists_pod() const {
      return has_pod_object && (!is_cancelled || is_active() || state == "NODE_FAIL");
    }
    bool is_active() const { return state == "PENDING" || state == "RUNNING"; }
  };

  // One coordinator's commands.
  class Client final : public SlurmClient {
   public:
    Client(FakeSlurm& slurm, uint64_t salt) : slurm_(slurm), salt_(salt) {}

    void submit(const WorkerAdded& worker, const Strings& excluded_nodes) override;
    void list(const std::set<uint32_t>& users) override;
    uint32_t user() const override { return 0; }
    void cancel(const Strings& ids) override;
    const os::AsyncSubprocess::Result* answer() override {
      return slurm_.context_.one_in(3) ? nullptr : &answer_;
    }
    uint64_t terms() const override { return kTerms; }
    uint64_t salt() const override { return salt_; }

   private:
    bool times_out();

    FakeSlurm& slurm_;
    uint64_t salt_;
    os::AsyncSubprocess::Result answer_;
  };

  explicit FakeSlurm(Context& context) : context_(context) {}

  std::deque<Job> jobs{{"onward-of-someone-else", "", "RUNNING"}};  // by id
  size_t timeout_odds = 0;

 private:
  Context& context_;
};

}  // namespace onward::sim
