#include "formats/tensorboard_events.h"

#include <bit>
#include <boost/crc.hpp>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "base/unicode.h"

// The numbers of the fields are those of TensorBoard's event.proto, summary.proto, tensor.proto and
// plugin_data.proto.
namespace onward {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr size_t kRecordHeaderBytes = 12;
constexpr size_t kRecordFooterBytes = 4;

template <class Number>
Number little_endian(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number number{};
  std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
  return number;
}

std::string_view view_of(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

// Returns every field of this number that is a message, a string or a packed list.
std::vector<std::string_view> parts_of(std::string_view bytes, protozero::pbf_tag_type field) {
  std::vector<std::string_view> parts;
  for (pbf_reader message(bytes.data(), bytes.size());
       message.next(field, pbf_wire_type::length_delimited);) {
    parts.push_back(view_of(message));
  }
  return parts;
}

// Follows a path of field numbers down nested messages. Returns an empty view if a field is missing.
std::string_view part_at(std::string_view bytes, std::initializer_list<protozero::pbf_tag_type> path) {
  for (const protozero::pbf_tag_type field : path) {
    pbf_reader message(bytes.data(), bytes.size());
    bytes = message.next(field, pbf_wire_type::length_delimited) ? view_of(message) : "";
  }
  return bytes;
}

std::optional<int64_t> integer_at(std::string_view bytes, protozero::pbf_tag_type field) {
  pbf_reader message(bytes.data(), bytes.size());
  return message.next(field, pbf_wire_type::varint) ? std::optional(message.get_int64()) : std::nullopt;
}

// A float's 0.1 would otherwise show as 0.10000000149.
double as_written(float number) { return parse_number(fmt::format("{}", number)).value_or(number); }

// Keras and tf.summary write each scalar as a tensor with no dimensions.
std::optional<double> scalar_in_tensor(std::string_view tensor) {
  enum Type : uint8_t { float32 = 1, float64 = 2, int32 = 3, int64 = 9 };
  if (!parts_of(part_at(tensor, {2}), 2).empty()) return std::nullopt;
  const std::string_view content = part_at(tensor, {4});
  const auto varint = [](std::string_view packed) {
    const char* start = packed.data();
    return packed.empty()
               ? 0
               : static_cast<int64_t>(protozero::decode_varint(&start, packed.data() + packed.size()));
  };
  switch (integer_at(tensor, 1).value_or(0)) {
    case float32:
      return as_written(little_endian<float>(content.empty() ? part_at(tensor, {5}) : content));
    case float64:
      return little_endian<double>(content.empty() ? part_at(tensor, {6}) : content);
    case int32:
      return content.empty() ? varint(part_at(tensor, {7})) : little_endian<int32_t>(content);
    case int64:
      return content.empty() ? varint(part_at(tensor, {10})) : little_endian<int64_t>(content);
    default:
      return std::nullopt;
  }
}

std::optional<double> scalar_in(std::string_view value) {
  if (pbf_reader message(value.data(), value.size()); message.next(2, pbf_wire_type::fixed32)) {
    return as_written(message.get_float());
  }
  return scalar_in_tensor(part_at(value, {8}));
}

Value hyperparameter_in(std::string_view value) {
  if (pbf_reader message(value.data(), value.size()); message.next(2, pbf_wire_type::fixed64)) {
    return Value::number(message.get_double());
  }
  if (const auto truth = integer_at(value, 4)) return Value::boolean(*truth != 0);
  return Value::text(valid_utf8(part_at(value, {3})));
}

// Keras writes the same tags into a folder for each split.
bool names_a_split(std::string_view folder_name) { return is_one_of(folder_name, "train validation"); }

// Adds a later file of one run. A script that resumes logs some steps again, and the later values count.
void supersede(const Samples& later, Samples& samples) {
  for (const Series& series : later.all()) {
    Series* earlier = samples.series_for(series.name);
    if (!earlier || series.points.empty()) continue;
    std::erase_if(earlier->points,
                  [&](const Series::Point& point) { return point.step >= series.points.front().step; });
  }
  samples.append(later);
}

}  // namespace

bool is_event_file(std::string_view path) { return contains(file_name_of(path), "tfevents"); }

uint32_t masked_crc(std::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> castagnoli;
  castagnoli.process_bytes(bytes.data(), bytes.size());
  return std::rotr(static_cast<uint32_t>(castagnoli.checksum()), 15) + 0xa282ead8;
}

// Several series can share a tag, and are then told apart only by their folders.
std::string EventReader::metric_name(std::string_view tag) const {
  const std::string name = valid_utf8(tag);
  const std::string folder = parent_of(path_);
  const std::string folder_name = file_name_of(folder);
  // For add_scalars("loss", {"val": ...}), tensorboardX makes the folder loss/val, and PyTorch loss_val.
  if (parent_of(folder).ends_with("/" + name)) return name + "/" + folder_name;
  if (folder_name.starts_with(replace_all(name, "/", "_") + "_")) {
    return name + "/" + folder_name.substr(name.size() + 1);
  }
  return names_a_split(folder_name) ? folder_name + "/" + name : name;
}

void EventReader::add_event(std::string_view bytes, Record& record) const {
  const auto step = static_cast<double>(integer_at(bytes, 2).value_or(0));
  for (const std::string_view value : parts_of(part_at(bytes, {5}), 1)) {
    const std::string_view tag = part_at(value, {1});
    if (tag == "_hparams_/session_start_info") {
      for (const std::string_view entry : parts_of(part_at(value, {9, 1, 2, 3}), 1)) {
        set_field(record.params, valid_utf8(part_at(entry, {1})), hyperparameter_in(part_at(entry, {2})));
      }
    }
    const auto number = tag.starts_with("_hparams_") ? std::nullopt : scalar_in(value);
    // Lightning logs an hp_metric of -1 only to make TensorBoard show its hyperparameters.
    if (number && !(tag == "hp_metric" && *number == -1)) record.samples.add(metric_name(tag), *number, step);
  }
}

void EventReader::read_new(os::FileSystem& disk, Record& record) {
  // Only images, graphs and the like are larger, and they are skipped unread.
  constexpr uint64_t kBlockBytes = kMiB;
  const auto damage = [&] {
    return bad_input("{} is {} at byte {}, so the rest of it is left out.", os::short_path(path_),
                     offset_ == 0 ? "no TensorBoard event file, or is damaged" : "damaged", offset_);
  };
  const uint64_t size = disk.size(path_).value_or(0);
  std::string block;
  for (uint64_t block_start = offset_; offset_ + kRecordHeaderBytes <= size;) {
    const auto bytes_at = [&](uint64_t length) {
      if (offset_ + length > block_start + block.size()) {
        block = disk.read(path_, block_start = offset_, std::min(kBlockBytes, size - offset_)).value_or("");
      }
      return std::string_view(block).substr(offset_ - block_start, length);
    };
    const std::string header(bytes_at(kRecordHeaderBytes));
    // A file system may show the zeros of a record that has yet to be written.
    if (header.size() < kRecordHeaderBytes || header == std::string(kRecordHeaderBytes, '\0')) return;
    if (masked_crc(header.substr(0, 8)) != little_endian<uint32_t>(header.substr(8))) throw damage();
    const auto length = little_endian<uint64_t>(header);
    const uint64_t whole = kRecordHeaderBytes + length + kRecordFooterBytes;
    if (length > size || offset_ + whole > size) return;
    if (whole <= kBlockBytes) {
      const std::string_view bytes = bytes_at(whole);
      if (bytes.size() < whole) return;
      const std::string_view event = bytes.substr(kRecordHeaderBytes, length);
      if (masked_crc(event) != little_endian<uint32_t>(bytes.substr(kRecordHeaderBytes + length))) {
        throw damage();
      }
      try {
        add_event(event, record);
      } catch (const protozero::exception&) {
        throw damage();
      }
    }
    offset_ += whole;
  }
}

Strings event_files_under(const std::string& folder) {
  return os::matching_paths_at_any_depth(folder, "**/*tfevents*");
}

ResultsFile read_tensorboard_runs(const std::string& path) {
  const bool is_folder = os::disk().is_folder(path);
  const std::string root = os::absolute_path(is_folder ? path : parent_of(path));
  ResultsFile results;
  std::map<std::string, Record> runs;
  for (const std::string& name : is_folder ? event_files_under(root) : Strings{file_name_of(path)}) {
    const std::string folder = parent_of(join_path(root, name));
    Record file;
    try {
      EventReader(join_path(root, name)).read_new(os::disk(), file);
    } catch (const Error& error) {
      results.warnings.emplace_back(error.what());
    }
    // A folder that only tells series apart, or that add_hparams has made, is part of the run above it.
    const bool is_part = names_a_split(file_name_of(folder)) || runs.contains(parent_of(folder));
    Record& run = runs[is_part && folder != root ? parent_of(folder) : folder];
    for (const auto& [key, value] : file.params) set_field(run.params, key, value);
    supersede(file.samples, run.samples);
  }
  for (auto& [folder, run] : runs) {
    if (run.samples.all().empty()) continue;
    if (runs.size() > 1) {
      run.params.insert(run.params.begin(),
                        {"run", Value::text(folder == root ? "." : folder.substr(root.size() + 1))});
    }
    results.records.push_back(std::move(run));
  }
  if (!results.records.empty()) return results;
  throw results.warnings.empty() ? bad_input("{} holds no scalars.", path)
                                 : bad_input("{}", results.warnings.front());
}

}  // namespace onward
