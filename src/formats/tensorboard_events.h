#pragma once

#include "formats/record.h"
#include "os/file_system.h"

// Reads the scalars in TensorBoard's event files, as PyTorch, Keras and tensorboardX write them.
namespace onward {

constexpr std::string_view kTensorBoardFormat = "tensorboard";

// Returns whether a path or a pattern names event files. TensorBoard too goes by the name.
bool is_event_file(std::string_view path);

// Returns the checksum that follows the length, and the content, of each record.
uint32_t masked_crc(std::string_view bytes);

// Reads one event file, which may still be growing. A half-written record at its end is left for the next
// call. One thread at a time may use it.
class EventReader {
 public:
  explicit EventReader(std::string path) : path_(std::move(path)) {}

  // Adds the scalars and the hyperparameters that are new since the last call to `record`. Throws at a
  // damaged record, after adding all that comes before it.
  void read_new(os::FileSystem& disk, Record& record);

 private:
  void add_event(std::string_view bytes, Record& record) const;
  std::string metric_name(std::string_view tag) const;

  std::string path_;
  uint64_t offset_ = 0;  // of the first record that has not been read
};

// Reads an event file, or all of those under a folder. Each folder that has some is one record, whose
// parameters are its hyperparameters and its path, as `run`. Throws if there is no scalar at all.
ResultsFile read_tensorboard_runs(const std::string& path);

// Returns the event files under a folder, relative to it.
Strings event_files_under(const std::string& folder);

}  // namespace onward
