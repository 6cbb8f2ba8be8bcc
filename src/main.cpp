#include <string_view>

#include "cli/dispatch.h"
#include "os/processes.h"
#include "worker/serve.h"

int main(int argc, char** argv) {
  onward::os::fill_standard_streams();
  // Ahead of all else, because the memory that a worker allocates is the floor of its trials' peak.
  if (argc == 4 && std::string_view(argv[1]) == "worker") return onward::serve_as_worker(argv[2], argv[3]);
  return onward::dispatch({argv + 1, argv + argc});
}
