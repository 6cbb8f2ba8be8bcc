#pragma once

#include <string>
#include <vector>

#include "model/messages.h"
#include "os/file_system.h"
#include "store/layout.h"

// `onward stop` and `onward cancel` send their requests as files, so that they reach the coordinator from any
// host that shares the run folder.
namespace onward {

// A request that is waiting in the run folder.
struct PostedRequest {
  std::string path;  // the coordinator removes this file once it has acted on the request
  Request request;
};

// Writes a request for the run's coordinator, and returns the path of its file.
std::string post_request(os::FileSystem& files, const RunLayout& layout, const Request& request,
                         const ProcessId& sender);

// Returns the waiting requests that are completely written.
std::vector<PostedRequest> posted_requests(os::FileSystem& files, const RunLayout& layout);

}  // namespace onward
