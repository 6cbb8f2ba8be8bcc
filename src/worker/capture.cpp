#include "worker/capture.h"

#include <array>
#include <utility>

namespace onward {

void Capture::copy() {
  static std::array<char, 64 * kKiB> buffer;
  for (uint64_t copied = 0; copied < kMiB; copied += buffer.size()) {
    const std::string_view bytes = os::read_ready(fd(), buffer);
    if (!bytes.empty() && failure_.empty()) save(bytes);
    if (bytes.size() < buffer.size()) return;
    // Large pipes count against a limit for each user, so only a trial that fills one gets one.
    if (!std::exchange(enlarged_, true)) pipe_.enlarge();
  }
}

void Capture::save(std::string_view bytes) {
  try {
    if (!file_) file_ = os::open_to_append(path_);
    if (!os::write_all(file_.get(), bytes)) throw os::system_error("write", path_);
    bytes_ += bytes.size();
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

}  // namespace onward
