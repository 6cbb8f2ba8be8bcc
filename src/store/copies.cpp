#include "store/copies.h"

#include "base/error.h"

namespace onward {

bool is_copy_of(os::FileSystem& files, const RunLayout& layout, const std::string& folder) {
  if (folder.empty() || folder == layout.root()) return false;
  try {
    // One folder can have two paths, as through a second mount.
    const auto original = files.inspect(RunLayout(folder).journal_dir());
    const auto own = files.inspect(layout.journal_dir());
    return original && own && original->inode != own->inode;
  } catch (const Error&) {
    // Our own folder can be read, so a folder that cannot must be a different one.
    return true;
  }
}

}  // namespace onward
