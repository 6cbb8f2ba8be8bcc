#pragma once

#include "formats/dict_lines.h"
#include "formats/tensorboard_events.h"
#include "spec/launch_spec.h"

// Each follower reads what has been added to one growing file since it last looked. None is thread-safe.
namespace onward {

// Follows a trial's saved stdout or stderr for the `regex` and `collect` entries that apply to it.
class StreamFollower {
 public:
  StreamFollower(std::string path, LogStream stream, const LaunchSpec& launch_spec);

  // Adds the samples of the new whole lines, and with `is_over` those of an unfinished last one too. With
  // `only_latest`, it skips all but the last lines.
  void read_new(os::FileSystem& disk, bool is_over, bool only_latest, Samples& samples);

 private:
  void parse(std::string_view lines, Samples& samples);

  std::string path_;
  std::vector<std::pair<std::string, Pattern>> patterns_;  // Each has its metric's name.
  std::vector<Collector> collectors_;
  std::string header_;  // The first line, which a table's later lines need.
  DictLineParser parser_;
  uint64_t offset_ = 0;
};

// Follows one file of a `collect` entry. It reads only the new lines of a table or of JSON lines, and all of
// any other text that has changed.
class FileFollower {
 public:
  // `collector` must outlive it.
  FileFollower(std::string path, const Collector& collector)
      : path_(std::move(path)), collector_(collector), events_(path_) {}

  // Adds the new samples. Returns true if they are those of a whole document, which may repeat earlier ones.
  // It throws if the file cannot be understood.
  bool read_new(os::FileSystem& disk, bool is_over, Samples& samples);

 private:
  bool has_only_grown(os::FileSystem& disk) const;

  std::string path_;
  const Collector& collector_;
  EventReader events_;
  std::pair<uint64_t, Timestamp> seen_;  // The file's size and time at the last look.
  std::string header_;                   // A table's first line.
  std::string last_bytes_;  // These come just before `offset_`, unless the file has been rewritten.
  uint64_t offset_ = 0;
};

}  // namespace onward
