#pragma once

#include <optional>
#include <variant>

#include "base/json.h"
#include "model/messages.h"

namespace onward {

// The first record of a journal segment. It names the segment's owner, and seals the segment before it.
struct SegmentHeader {
  uint32_t format = 0;  // of the run folder; see kRunFormat
  std::string version;  // of the Onward that wrote it
  uint32_t epoch = 0;   // the segment's number, counted from 1
  ProcessId owner;
  uint64_t seals_at = 0;      // the length of the previous segment; any bytes beyond it are ignored
  bool replaces_all = false;  // the segment is a repair, so no earlier one is read
  std::string folder;         // the path of the run folder at that time
};

using Header = std::variant<SegmentHeader>;

// encode() and decode() convert between records and JSON, with the names of schema.h. `Record` is Header,
// Event, Order, Report, Request or Notice.

// Adds "type" and the record's fields to an object that `out` has begun. Fields that are empty, zero or false
// are left out.
template <class Record>
void encode(json::Writer& out, const Record& record);

// Returns nothing if the type is unknown, and ignores unknown fields. Throws if a known field has a value
// that it cannot read.
template <class Record>
std::optional<Record> decode(const json::Node& object);

}  // namespace onward
