#include "backend/pilots/program_copy.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/path.h"
#include "os/spawn.h"

namespace onward {
namespace {

constexpr std::string_view kProgramPrefix = "onward-";

std::string own_binary() { return os::disk().read_all(os::kOwnProgram).value_or(""); }

}  // namespace

std::string program_copy_path(const std::string& folder) {
  return fmt::format("{}/{}{}", folder, kProgramPrefix, to_hex(hash_bytes(own_binary())));
}

void install_program_copy(const std::string& path) { write_executable_once(path, own_binary); }

void remove_program_copies(os::FileSystem& files, const std::string& folder) {
  for (const std::string& name : files.list(folder)) {
    if (name.starts_with(kProgramPrefix)) files.remove(join_path(folder, name));
  }
}

void write_executable_once(const std::string& path, const std::function<std::string()>& content) {
  if (os::disk().size(path)) return;
  const std::string draft = path + ".draft";
  os::disk().overwrite(draft, content());
  os::make_executable(draft);
  os::disk().sync(draft);
  os::disk().publish(draft, path);
}

}  // namespace onward
