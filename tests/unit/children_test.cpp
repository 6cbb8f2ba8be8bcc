#include <gtest/gtest.h>

#include "os/async_subprocess.h"
#include "os/clock.h"
#include "os/processes.h"

namespace onward {
namespace {

// A worker's second thread collects a trial's processes while its first asks squeue for the time left.
TEST(Children, AHelpersExitIsKeptForItsOwner) {
  const os::Environment environment = os::Environment::inherited();
  os::AsyncSubprocess helper({.argv = {"sh", "-c", "echo answer; exit 7"}, .environment = &environment},
                             std::chrono::seconds(60));
  const int trial = os::spawn({.argv = {"true"}, .environment = &environment}).pid;
  std::vector<int> collected;
  for (; os::has_children(); os::sleep_for(std::chrono::milliseconds(1))) {
    if (const auto exit = os::reap(os::kAnyChild)) collected.push_back(exit->pid);
  }
  EXPECT_EQ(collected, std::vector{trial});
  ASSERT_NE(helper.result(), nullptr);
  EXPECT_EQ(helper.result()->code, 7);
  EXPECT_EQ(helper.result()->out, "answer\n");
}

TEST(Children, AHelperIsNotSignalledWithTheTrial) {
  const os::Environment environment = os::Environment::inherited();
  {
    const os::AsyncSubprocess helper({.argv = {"sleep", "60"}, .environment = &environment},
                                     std::chrono::seconds(60));
    EXPECT_TRUE(os::has_children());
    EXPECT_TRUE(os::descendants_of(os::own_pid(), {}).empty());
  }
  while (os::has_children()) os::reap(os::kAnyChild);
}

}  // namespace
}  // namespace onward
