#pragma once

#include <string>
#include <vector>

#include "model/messages.h"
#include "os/file_system.h"
#include "store/layout.h"

// Requests are files, so that they reach a coordinator from any host that shares the run folder.
namespace onward {

struct PostedRequest {
  std::string path;  // removed once the request has been acted on
  Request request;
};

// Returns the file's path.
std::string post_request(os::FileSystem& files, const RunLayout& layout, const Request& request,
                         const ProcessId& sender);

std::vector<PostedRequest> posted_requests(os::FileSystem& files, const RunLayout& layout);

}  // namespace onward
