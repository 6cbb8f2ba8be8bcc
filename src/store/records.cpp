#include "store/records.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/units.h"

namespace onward {
namespace {

constexpr std::string_view kSumKey = R"(,"sum":")";
constexpr size_t kSumDigits = 8;
constexpr size_t kSuffixSize = kSumKey.size() + kSumDigits + 2;

uint32_t checksum(std::string_view bytes) { return static_cast<uint32_t>(hash_bytes(bytes)); }

}  // namespace

void close_record(std::string& out, size_t start) {
  const std::string digits = to_hex(checksum(std::string_view(out).substr(start)));
  out.append(kSumKey).append(digits, digits.size() - kSumDigits).append("\"}\n");
}

const json::Node* open_record(json::Document& document, std::string_view line) {
  if (line.size() <= kSuffixSize) return nullptr;
  const std::string_view body = line.substr(0, line.size() - kSuffixSize);
  const std::string_view suffix = line.substr(body.size());
  if (!suffix.starts_with(kSumKey) || from_hex(suffix.substr(kSumKey.size(), kSumDigits)) != checksum(body)) {
    return nullptr;
  }
  return document.parse(line);
}

std::optional<std::string_view> LineReader::next() {
  size_t line_end = buffer_.find('\n', used_);
  while (line_end == std::string::npos) {
    const uint64_t position = offset_ + (buffer_.size() - used_);
    if (saw_end_ || position >= end_) return std::nullopt;
    buffer_.erase(0, std::exchange(used_, 0));
    const size_t wanted = std::min<uint64_t>(std::max<uint64_t>(256 * kKiB, buffer_.size()), end_ - position);
    const std::string block = files_.read(path_, position, wanted).value_or("");
    saw_end_ = block.size() < wanted;
    buffer_ += block;
    line_end = buffer_.find('\n', buffer_.size() - block.size());
  }
  const std::string_view line = std::string_view(buffer_).substr(used_, line_end - used_);
  used_ = line_end + 1;
  offset_ += line.size() + 1;
  return line;
}

}  // namespace onward
