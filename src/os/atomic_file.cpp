#include "os/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/path.h"
#include "os/file_system.h"
#include "os/random.h"

namespace onward::os {

AtomicFile::AtomicFile(const std::string& path) {
  struct stat found {};
  const bool exists = stat(path.c_str(), &found) == 0;
  if (path.empty() || path.ends_with('/') || S_ISDIR(found.st_mode)) {
    throw bad_input("'{}' is no name for a file: it stands for a folder.", path);
  }
  is_special_ = exists && !S_ISREG(found.st_mode);
  path_ = is_special_ ? path : absolute_path(path);
  if (access((is_special_ ? path_ : parent_of(path_) + "/.").c_str(), W_OK) != 0) {
    throw bad_input("cannot write {}: {}.", path, error_text(errno));
  }
}

void AtomicFile::commit(std::string_view bytes) const {
  if (is_special_) {
    if (!write_all(open_to_append(path_).get(), bytes)) throw system_error("write", path_);
    return;
  }
  const std::string draft = join_path(parent_of(path_), ".onward-" + random_token());
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) fchmod(file.get(), old.st_mode);
  if (file && write_all(file.get(), bytes) && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path_.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  throw system_error("write", short_path(path_));
}

}  // namespace onward::os
