#pragma once

#include <string>

namespace onward {

// The life of a worker process, whose standard input is its doorbell. Returns its exit code.
int serve_as_worker(const std::string& run_folder, const std::string& name);

}  // namespace onward
