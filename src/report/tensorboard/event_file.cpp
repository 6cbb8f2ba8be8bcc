#include "report/tensorboard/event_file.h"

#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "base/unicode.h"
#include "formats/tensorboard_events.h"

// The numbers of the fields are those of TensorBoard's event.proto, summary.proto, tensor.proto and
// plugin_data.proto.
namespace onward {
namespace {

using protozero::pbf_writer;

template <class Fill>
std::string message(Fill fill) {
  std::string bytes;
  pbf_writer writer(bytes);
  fill(writer);
  return bytes;
}

std::string nested(protozero::pbf_tag_type field, const std::string& inner) {
  return message([&](pbf_writer& outer) { outer.add_message(field, inner); });
}

std::string plugin_metadata(const std::string& plugin, const std::string& content) {
  return nested(1, nested(1, plugin) + (content.empty() ? "" : nested(2, content)));
}

std::string event_start(double time, int64_t step) {
  return message([&](pbf_writer& event) {
    event.add_double(1, time);
    event.add_int64(2, step);
  });
}

std::string protobuf_value(const Value& value) {
  return message([&](pbf_writer& out) {
    if (value.is(Value::Kind::boolean)) return out.add_bool(4, value.is_true());
    std::isfinite(value.as_number()) ? out.add_double(2, value.as_number())
                                     : out.add_string(3, valid_utf8(value.spelling()));
  });
}

template <class Number>
void append_little_endian(std::string& out, Number number) {
  for (size_t byte = 0; byte < sizeof number; ++byte) out += static_cast<char>(number >> (8 * byte));
}

}  // namespace

EventFile::EventFile() { add_record(event_start(0, 0) + nested(3, "brain.Event:2")); }

std::string EventFile::without_events() { return EventFile().bytes(); }

EventFile::EventFile(double time) {
  add_record(event_start(time, 0) + nested(3, "brain.Event:2"));
  // A session's START, which makes the Python loader forget what a file that this one replaces had told it.
  add_record(event_start(time, 0) + nested(7, message([](pbf_writer& log) { log.add_enum(1, 1); })));
}

void EventFile::add_record(const std::string& event) {
  const size_t start = bytes_.size();
  append_little_endian(bytes_, uint64_t{event.size()});
  append_little_endian(bytes_, masked_crc(std::string_view(bytes_).substr(start)));
  bytes_ += event;
  append_little_endian(bytes_, masked_crc(event));
}

void EventFile::add_summary(double time, int64_t step, const std::string& value) {
  add_record(event_start(time, step) + nested(5, nested(1, value)));
}

void EventFile::add_scalar(double time, int64_t step, std::string_view tag, double value) {
  add_summary(time, step, nested(1, valid_utf8(tag)) + message([&](pbf_writer& out) {
                            out.add_float(2, static_cast<float>(value));
                          }));
}

void EventFile::add_text(double time, int64_t step, std::string_view tag, std::string_view markdown) {
  constexpr int kStringType = 7;
  const std::string tensor = message([](pbf_writer& out) { out.add_enum(1, kStringType); }) + nested(2, "") +
                             nested(8, valid_utf8(markdown));
  add_summary(time, step,
              nested(1, std::string(tag)) + nested(8, tensor) + nested(9, plugin_metadata("text", "")));
}

void EventFile::add_hparams(double time, const Fields& params) {
  std::string session_start;
  for (const auto& [name, value] : params) {
    session_start += nested(1, nested(1, valid_utf8(name)) + nested(2, protobuf_value(value)));
  }
  add_summary(time, 0,
              nested(1, "_hparams_/session_start_info") +
                  nested(9, plugin_metadata("hparams", nested(3, session_start))));
}

}  // namespace onward
