// How pods are judged in the states that the end-to-end tests cannot bring about at will.
#include <gtest/gtest.h>

#include "backend/kubernetes/job_diagnosis.h"
#include "backend/kubernetes/kubectl.h"

namespace onward::kubernetes {
namespace {

JobWithPods job_with(ListedPod pod) {
  pod.name = "p";
  return {.exists = true, .pods = {std::move(pod)}};
}

TEST(Kubernetes, OomKilledCountsOnlyIfTheWorkerItselfWasKilled) {
  const auto reason_for = [](int64_t code) {
    const JobWithPods job = job_with({.has_ended = true, .exit_code = code, .termination = {"OOMKilled"}});
    return explain_ending("j", job, 1).value_or(WorkerEnding()).reason;
  };
  EXPECT_EQ(reason_for(137), JobEndReason::out_of_memory);
  EXPECT_EQ(reason_for(0), JobEndReason::ended_by_kubernetes);
  EXPECT_EQ(reason_for(3), JobEndReason::none);
}

TEST(Kubernetes, APullThatGoesOnAfterAnErrorIsNoError) {
  const JobWithPods job =
      job_with({.node = "n", .has_container_status = true, .waiting = {"ImagePullBackOff", "x"}});
  EXPECT_EQ(explain_wait("j", job, 1, {"p", {"BackOff"}}, false).kind, Wait::Kind::error);
  EXPECT_EQ(explain_wait("j", job, 1, {"p", {"Pulling"}}, false).kind, Wait::Kind::normal);
  EXPECT_EQ(explain_wait("j", job, 1, {"other", {"Pulling"}}, false).kind, Wait::Kind::error);
}

TEST(Kubernetes, APodWaitsForANodeUnlessOnwardHasExcludedAllThatFit) {
  const auto kind_for = [](const std::string& message, bool excludes_nodes) {
    return explain_wait("j", job_with({.unscheduled = {"Unschedulable", message}}), 1, {}, excludes_nodes)
        .kind;
  };
  const std::string affinity = "1 node(s) didn't match Pod's node affinity/selector";
  EXPECT_EQ(kind_for(affinity, false), Wait::Kind::normal);
  EXPECT_EQ(kind_for(affinity, true), Wait::Kind::error);
  EXPECT_EQ(kind_for(affinity + ", 1 Insufficient nvidia.com/gpu", true), Wait::Kind::normal);
}

TEST(Kubernetes, APodThatItsNodeRejectsOrThatFailsInAnInitContainerSaysWhy) {
  const auto explain = [](const std::string& status) {
    const std::string text =
        R"({"items": [{"kind": "Pod", "metadata": {"name": "p"}, "spec": {"nodeName": "n"}, "status": {"phase": "Failed", )" +
        status + "}}]}";
    auto jobs = parse_jobs(text).value_or(std::map<std::string, JobWithPods>());
    return explain_failed_start("j", jobs[""]).value_or(WorkerEnding());
  };
  const WorkerEnding rejected =
      explain(R"("reason": "OutOfcpu", "message": "Node didn't have enough resource")");
  EXPECT_EQ(rejected.reason, JobEndReason::failed_to_start);
  EXPECT_EQ(rejected.node, "n");
  EXPECT_EQ(rejected.explanation, "pod p was ended (OutOfcpu: Node didn't have enough resource)");
  EXPECT_EQ(
      explain(
          R"("initContainerStatuses": [{"name": "get", "state": {"terminated": {"exitCode": 2, "message": "a\nno data\n"}}}])")
          .explanation,
      "pod p ended with exit code 2 of its init container get: no data");
}

TEST(Kubernetes, AnEvictionIsThePodsOwnDoingOnlyIfItPassedItsOwnLimit) {
  const auto reason_for = [](const std::string& message) {
    return explain_ending("j", job_with({.disruption = {"Evicted", message}}), 1)
        .value_or(WorkerEnding())
        .reason;
  };
  EXPECT_EQ(reason_for(R"(Usage of EmptyDir volume "scratch" exceeds the limit "5Mi".)"),
            JobEndReason::over_limit);
  EXPECT_EQ(reason_for("The node was low on resource: memory. Container onward was using 1Gi, which exceeds "
                       "its request of 0."),
            JobEndReason::ended_by_kubernetes);
}

TEST(Kubernetes, AnOutageIsToldFromARefusal) {
  for (const char* outage :
       {"The connection to the server 10.0.0.1:6443 was refused - did you specify the right host or port?",
        "Unable to connect to the server: net/http: TLS handshake timeout",
        "Error from server (TooManyRequests): the server has received too many requests",
        "Error from server (InternalError): failed calling webhook \"a\": context deadline exceeded"}) {
    EXPECT_TRUE(is_outage({1, "", outage})) << outage;
  }
  EXPECT_TRUE(is_outage({}));
  for (const char* refusal :
       {"Error from server (Forbidden): jobs.batch is forbidden: User \"timeout\" cannot list",
        "error: You must be logged in to the server (Unauthorized)",
        "The Job \"a\" is invalid: spec.template.spec.containers[0].livenessProbe.timeoutSeconds"}) {
    EXPECT_FALSE(is_outage({1, "", refusal})) << refusal;
  }
}

}  // namespace
}  // namespace onward::kubernetes
