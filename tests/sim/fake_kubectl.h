#pragma once

#include "backend/kubernetes/kubectl.h"
#include "fake_slurm.h"

namespace onward::sim {

// One coordinator's kubectl. Its Jobs are entries of the same table as Slurm's, so the same faults befall
// them.
class FakeKubectl final : public kubernetes::Kubectl {
 public:
  // `is_replaced` tells whether another coordinator has taken the run over.
  FakeKubectl(FakeSlurm& cluster, Context& context, std::function<bool()> is_replaced)
      : cluster_(cluster), context_(context), is_replaced_(std::move(is_replaced)) {}

  void create_job(const WorkerAdded& worker, const Strings& excluded_nodes) override;
  void list(const std::set<std::string>& run_folders) override;
  void list_events(const std::string& /*object*/) override { times_out(); }
  void delete_jobs(const Strings& names) override;
  void force_delete_pods(const Strings& names) override;
  const kubernetes::Answer* answer() override { return context_.one_in(3) ? nullptr : &answer_; }
  const kubernetes::Answer& wait() override { return answer_; }

 private:
  bool times_out();
  FakeSlurm::Job* find(const std::string& name);

  FakeSlurm& cluster_;
  Context& context_;
  std::function<bool()> is_replaced_;
  kubernetes::Answer answer_;
};

}  // namespace onward::sim
