#include "store/requests.h"

#include <fmt/core.h>

#include "base/path.h"
#include "store/message_log.h"

namespace onward {

std::string post_request(os::FileSystem& files, const RunLayout& layout, const Request& request,
                         const ProcessId& sender) {
  std::string line;
  append_message(line, request);
  const uint64_t name = Hasher().add(sender.host).add(sender.pid).add(sender.start_ticks).add(line).digest();
  std::string path = join_path(layout.requests_dir(), to_hex(name) + ".json");
  // The write need not be atomic, because readers skip the request until its checksum is right.
  files.make_folders(layout.requests_dir());
  files.overwrite(path, line);
  return path;
}

std::vector<PostedRequest> posted_requests(os::FileSystem& files, const RunLayout& layout) {
  std::vector<PostedRequest> posted;
  for (const std::string& name : files.list(layout.requests_dir())) {
    const std::string path = join_path(layout.requests_dir(), name);
    for (Request& request : MessageReader<Request>(files, path).read_new()) {
      posted.push_back({path, std::move(request)});
    }
  }
  return posted;
}

}  // namespace onward
