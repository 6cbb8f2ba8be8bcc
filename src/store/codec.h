#pragma once

#include <optional>
#include <variant>

#include "base/json.h"
#include "model/messages.h"

namespace onward {

// The first record of a journal segment.
struct SegmentHeader {
  uint32_t format = 0;
  std::string version;
  uint32_t epoch = 0;
  ProcessId owner;
  uint64_t seals_at = 0;      // the length of the segment before; bytes beyond it count for nothing
  bool replaces_all = false;  // it is a repair, and no earlier segment is read
  std::string folder;         // where the owner found the run
};

using Header = std::variant<SegmentHeader>;

// Both are for Header, Event, Order, Report, Request and Notice.

// Adds "type" and the fields to an open object. Empty text and zeros are left out.
template <class Record>
void encode(json::Writer& out, const Record& record);

// Nothing if the type is unknown. Unknown fields are ignored.
template <class Record>
std::optional<Record> decode(const json::Node& object);

}  // namespace onward
