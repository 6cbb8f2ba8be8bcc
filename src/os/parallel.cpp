#include "os/parallel.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>

#include "os/machine.h"

namespace onward::os {

void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t kMaxThreads = 8;  // login nodes are shared
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr error;
  const auto run_tasks = [&] {
    try {
      for (size_t index = 0; (index = next++) < count;) work(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!error) error = std::current_exception();
    }
  };
  std::vector<std::thread> helpers;
  try {
    for (size_t n = std::min({count, kMaxThreads, allowed_cpus().size()}); n > 1; --n) {
      helpers.emplace_back(run_tasks);
    }
  } catch (const std::system_error&) {
    // At the limit on processes, fewer threads do the same work.
  }
  run_tasks();
  for (std::thread& helper : helpers) helper.join();
  if (error) std::rethrow_exception(error);
}

}  // namespace onward::os
