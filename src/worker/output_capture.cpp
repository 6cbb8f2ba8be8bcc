#include "worker/output_capture.h"

#include <array>
#include <utility>

#include "os/clock.h"
#include "os/file_system.h"

namespace onward {

void OutputCapture::copy() {
  static std::array<char, 64 * kKiB> buffer;
  for (uint64_t copied = 0; copied < kMiB; copied += buffer.size()) {
    const std::string_view bytes = os::read_ready(fd(), buffer);
    if (!bytes.empty() && failure_.empty()) save(bytes);
    if (bytes.size() < buffer.size()) return;
    // Large pipes count against a limit for each user, so only a trial that fills one gets one.
    if (!std::exchange(enlarged_, true)) pipe_->enlarge();
  }
}

void OutputCapture::save(std::string_view bytes) {
  try {
    if (!file_) file_ = os::open_to_append(path_);
    if (!os::write_all(file_.get(), bytes)) throw os::system_error("write", path_);
    bytes_ += bytes.size();
    note_arrival();
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

void OutputCapture::note_arrival() {
  constexpr Duration kGrain = std::chrono::milliseconds(100);
  constexpr size_t kMaxArrivals = 512;
  const Instant now = os::now();
  if (arrivals_.empty() || now - arrivals_.back().at > kGrain) arrivals_.push_back({now});
  arrivals_.back().end = bytes_;
  if (arrivals_.size() > kMaxArrivals) arrivals_.erase(arrivals_.begin());
}

Log OutputCapture::tail(uint64_t most) const {
  if (bytes_ == 0) return {};
  const uint64_t start = bytes_ - std::min(bytes_, most);
  const std::string text = os::disk().read(path_, start, most).value_or("");
  Log pieces;
  size_t taken = 0;
  for (const auto& [at, end] : arrivals_) {
    if (end <= start) continue;
    const size_t whole = end == bytes_ ? text.size() : text.find_last_of("\r\n", end - start - 1) + 1;
    if (whole > taken) pieces.push_back({text.substr(taken, whole - taken), at});
    taken = std::max(taken, whole);
  }
  return pieces;
}

}  // namespace onward
