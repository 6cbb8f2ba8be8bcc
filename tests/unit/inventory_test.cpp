#include "hardware/inventory.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "base/path.h"
#include "hardware/cgroup.h"
#include "os/file_system.h"

namespace onward {
namespace {

const GpuList kThreeGpus{
    {{{"0", "GPU-aa1", "A100"}, 0}, {{"1", "GPU-aa2", "A100"}, 1}, {{"2", "GPU-bb", "H100"}, 2}}};

std::string visible(const std::optional<std::string>& variable) {
  const VisibleGpus found = visible_gpus(kThreeGpus, variable, "PCI_BUS_ID");
  Strings parts;
  for (const Gpu& gpu : found.gpus) parts.push_back(gpu.name + "=" + gpu.uuid);
  return join(parts, " ") + (found.warnings.empty() ? "" : "!");
}

TEST(VisibleGpus, AreReadAsCudaReadsThem) {
  EXPECT_EQ(visible(std::nullopt), "0=GPU-aa1 1=GPU-aa2 2=GPU-bb");
  EXPECT_EQ(visible(""), "");
  EXPECT_EQ(visible("2, 0"), "2=GPU-bb 0=GPU-aa1");
  EXPECT_EQ(visible("GPU-b,GPU-aa2"), "GPU-b=GPU-bb GPU-aa2=GPU-aa2");
  EXPECT_EQ(visible("2,GPU-bb"), "2=GPU-bb");
  EXPECT_EQ(visible("0,-1,1"), "0=GPU-aa1");
  for (const char* cut_short : {"0,7,1", "0,GPU-aa,1", "0,all,1"}) {
    EXPECT_EQ(visible(cut_short), "0=GPU-aa1!") << cut_short;
  }
}

TEST(VisibleGpus, IndexesAmongMixedModelsGetAWarning) {
  EXPECT_EQ(visible_gpus(kThreeGpus, "1", std::nullopt).warnings.size(), 1U);
  EXPECT_TRUE(visible_gpus(kThreeGpus, "GPU-bb", std::nullopt).warnings.empty());
}

std::string located(std::string_view membership, std::string_view mounts) {
  const auto group = locate_cgroup("memory", membership, mounts);
  return group ? fmt::format("{} {}", group->version, group->path) : "none";
}

TEST(Cgroups, AreFoundInEveryLayout) {
  const std::string unified =
      "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
  const std::string bound = "31 24 0:27 /docker/ab /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n";
  EXPECT_EQ(located("0::/user.slice/a:b.scope\n", unified), "2 /sys/fs/cgroup/user.slice/a:b.scope");
  EXPECT_EQ(located("0::/\n", unified), "2 /sys/fs/cgroup");
  EXPECT_EQ(located("0::/x\n4:memory:/docker/ab/job\n", unified + bound), "1 /sys/fs/cgroup/memory/job");
  EXPECT_EQ(located("4:memory:/docker/abc\n", bound), "none");
}

TEST(Cgroups, TheTightestAncestorSetsTheLimit) {
  const std::string mount = join_path(testing::TempDir(), fmt::format("onward-cgroup-{}", getpid()));
  const Strings files{mount + "/job/memory.max", mount + "/job/cpu.max", mount + "/job/step/memory.max",
                      mount + "/job/step/cpu.max"};
  const Strings contents{"1000\n", "max 100000\n", "max\n", "250000 100000\n"};
  os::disk().make_folders(mount + "/job/step");
  for (size_t i = 0; i < files.size(); ++i) os::disk().overwrite(files[i], contents[i]);
  const Cgroup step{2, mount + "/job/step", mount};
  EXPECT_EQ(memory_limit_of(step), 1000U);
  EXPECT_EQ(cpu_quota_of(step), 2.5);
  std::filesystem::remove_all(mount);
}

}  // namespace
}  // namespace onward
