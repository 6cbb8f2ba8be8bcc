// Several real schedulers share one machine through a board in memory.
#include <gtest/gtest.h>

#include <random>

#include "backend/local/claims_codec.h"
#include "scripted_run.h"

namespace onward {
namespace {

using std::chrono::seconds;

constexpr uint64_t kGiB = 1024 * kMiB;

class SharedMachine {
 public:
  struct Tenant final : ClaimBoard {
    Tenant(SharedMachine& host, std::string name, const Capacity& capacity)
        : machine(host), id(std::move(name)), run(capacity) {}

    std::string own_id() const override { return id; }
    void publish(const RunClaims& own, Instant /*now*/) override {
      if (const auto rival = std::exchange(machine.before_next_publish, {})) rival();
      entry = to_json(encode_claims(own));
    }
    std::vector<LiveRun> read_others() override {
      std::vector<LiveRun> others;
      for (const Tenant& other : machine.tenants) {
        if (&other == this) continue;
        LiveRun& seen = others.emplace_back(LiveRun{decode_claims(unpack_params(other.entry)), other.id,
                                                    "ann", 1, true, machine.shares_limits});
        seen.priority.id = other.id;
        for (Claim& claim : seen.claims) claim.worker += other.id;
      }
      return others;
    }
    std::string first_wait() { return run.scheduler().waits(run.now).at(0).waits_for; }

    SharedMachine& machine;
    std::string id;
    std::string entry;
    ScriptedRun run;
  };

  explicit SharedMachine(int gpus) : capacity(machine_with_gpus(gpus)) { capacity.memory_bytes = 16 * kGiB; }

  Tenant& start(const std::string& resources, int trials, int parallel = 8) {
    Tenant& tenant =
        tenants.emplace_back(*this, std::string(1, static_cast<char>('a' + tenants.size())), capacity);
    tenant.run.neighbours = [&tenant](const State& state) {
      return HostPlacer::Neighbours{std::make_unique<HostSharing>(state, tenant, 16 * kGiB, false)};
    };
    tenant.run.now = now;
    tenant.run.start(fmt::format("command: 'true'\nrepeat: {}\nparallel: {}\nresources: {{{}}}\n", trials,
                                 parallel, resources));
    return tenant;
  }

  void pass(Duration time) {
    now += time;
    for (Tenant& tenant : tenants) tenant.run.now = now;
  }

  // Each run learns of another's step only at its own next one.
  void settle() {
    for (int round = 0; round < 3; ++round) {
      for (Tenant& tenant : tenants) tenant.run.schedule();
    }
  }

  void end_oldest(Tenant& tenant, Duration after = seconds(10)) {
    pass(after);
    tenant.run.end(tenant.run.oldest());
    settle();
  }

  // Returns a letter for each running trial, such as "aab".
  std::string running() const {
    std::string letters;
    for (const Tenant& tenant : tenants) letters += std::string(tenant.run.running.size(), tenant.id[0]);
    return letters;
  }

  // Sums the orders that the workers were given, and not the claims.
  bool is_overbooked() const {
    std::map<std::string, uint32_t> shares;
    uint64_t memory = 0;
    for (const Tenant& tenant : tenants) {
      for (const auto& [ticket, attempt] : tenant.run.running) {
        const Allocation& given = attempt.order.allocation;
        for (const Gpu& gpu : given.gpus) {
          shares[gpu.uuid] += std::min(given.needs.gpu_shares.value_or(0), kWhole);
        }
        for (const uint32_t cpu : given.cpus) {
          shares[std::to_string(cpu)] += std::min(given.needs.cpu_shares, kWhole);
        }
        memory += given.needs.memory_bytes;
      }
    }
    return memory > 16 * kGiB ||
           std::ranges::any_of(shares, [](const auto& unit) { return unit.second > kWhole; });
  }

  Capacity capacity;
  bool shares_limits = false;
  Instant now = Instant(seconds(1));
  std::deque<Tenant> tenants;
  std::function<void()> before_next_publish;
};

TEST(Sharing, RunsSettleOnEqualSharesWhateverTheirTrialsLength) {
  SharedMachine machine(4);
  auto& slow = machine.start("gpus: 1", 50);
  auto& quick = machine.start("gpus: 1", 50);
  EXPECT_EQ(quick.first_wait(), "1 GPU, held by a of ann");
  machine.end_oldest(slow);
  machine.end_oldest(slow);
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(machine.running(), "aabb");
    machine.end_oldest(i == 5 ? slow : quick);
  }
}

TEST(Sharing, ARunThatEndsAllItsTrialsAtOnceLeavesHalfToAnother) {
  SharedMachine machine(4);
  auto& first = machine.start("gpus: 1", 50);
  machine.start("gpus: 1", 50);
  machine.pass(seconds(10));
  for (int i = 0; i < 4; ++i) first.run.end(first.run.oldest());
  machine.settle();
  EXPECT_EQ(machine.running(), "aabb");
}

TEST(Sharing, SmallTrialsDoNotStarveALargeOne) {
  SharedMachine machine(2);
  auto& small = machine.start("gpus: 0.5", 50);
  auto& large = machine.start("gpus: 2", 50);
  machine.end_oldest(small);
  EXPECT_EQ(small.first_wait(), "its turn, after b of ann");
  for (int i = 0; i < 3; ++i) machine.end_oldest(small);
  EXPECT_EQ(machine.running(), "b");
  machine.end_oldest(large);
  EXPECT_EQ(machine.running().substr(0, 1), "a");
}

TEST(Sharing, RunsOnOneGpuTakeTurnsInOrderAndShortTrialsGetTwoSeconds) {
  SharedMachine machine(1);
  for (int i = 0; i < 3; ++i) {
    machine.start("gpus: 1", 50);
    machine.pass(Duration(1));
  }
  std::string turns;
  for (int i = 0; i < 12; ++i) {
    turns += machine.running();
    machine.end_oldest(machine.tenants.at(turns.back() - 'a'), seconds(1));
  }
  EXPECT_EQ(turns, "aabbccaabbcc");
}

TEST(Sharing, MemoryCountsAgainstTheHostAndAgainstALimitOnlyIfThatIsShared) {
  for (const bool shares_limits : {false, true}) {
    SharedMachine machine(0);
    machine.capacity.memory_bytes = 8 * kGiB;
    machine.shares_limits = shares_limits;
    for (int i = 0; i < 3; ++i) machine.start("memory: 6G", 1);
    EXPECT_EQ(machine.running(), shares_limits ? "a" : "ab");
  }
}

TEST(Sharing, OfTwoRunsThatClaimAGpuAtOnceOneWithdraws) {
  SharedMachine machine(1);
  machine.before_next_publish = [&] { machine.start("gpus: 1", 5); };
  machine.start("gpus: 1", 5);
  machine.settle();
  EXPECT_EQ(machine.running(), "b");
}

TEST(Sharing, AnyMixOfRunsIsNeverOverbookedNeverStuckAndStarvesNobody) {
  const Strings kinds{"gpus: 1", "gpus: 0.5, cpus: 1",   "gpus: 2, memory: 4G", "gpus: 3", "cpus: 8",
                      "cpus: 3", "cpus: 0.5, memory: 9G"};
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    SharedMachine machine(3);
    for (int i = 0; i < 4; ++i) {
      machine.start(kinds[random() % kinds.size()], 15, static_cast<int>(1 + random() % 6));
    }
    std::map<std::string, int> passed_over;
    for (machine.settle(); !machine.running().empty(); machine.settle()) {
      ASSERT_FALSE(machine.is_overbooked());
      const std::string running = machine.running();
      auto& ending = machine.tenants.at(running[random() % running.size()] - 'a');
      auto& rival = machine.tenants.at(random() % 4);
      if (&rival != &ending) machine.before_next_publish = [&rival] { rival.run.schedule(); };
      machine.end_oldest(ending);
      for (auto& tenant : machine.tenants) {
        const bool waits = tenant.run.running.empty() && tenant.run.count(Status::ok) < 15;
        passed_over[tenant.id] = waits ? passed_over[tenant.id] + 1 : 0;
        // At most the 18 trials that run, and one turn of each other run, come first.
        ASSERT_LE(passed_over[tenant.id], 24);
      }
    }
    for (auto& tenant : machine.tenants) EXPECT_EQ(tenant.run.count(Status::ok), 15U);
  }
}

TEST(Sharing, AnEntryOfAnyShapeIsReadWithinBounds) {
  const RunClaims run = decode_claims(unpack_params(
      R"({"claims": [1, {"worker": 3, "cpus": [-1, "x", 1e99], "gpus": [null],
          "memory_bytes": 9000000000000000000,
          "alone": 77}], "load": [], "request": {"count": 99999999999, "gpu_shares": -5}})"));
  EXPECT_EQ(run.claims.at(1).allocation.needs.memory_bytes, uint64_t{1} << 48);
  EXPECT_EQ(run.claims.at(1).allocation.alone, Isolation::on_host);
  EXPECT_EQ(run.request.value_or(ClaimRequest()).count, kMaxParallel);
  EXPECT_EQ(run.request.value_or(ClaimRequest()).needs.gpu_shares, 0U);
}

}  // namespace
}  // namespace onward
