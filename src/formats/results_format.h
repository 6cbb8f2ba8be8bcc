#pragma once

#include <span>
#include <string_view>

#include "formats/record.h"

namespace onward {

// Describes the files of one other tool, and how to read them. To add a format, define one of these in a file
// of its own, as hyperfine.cpp does for JSON and nvidia_smi.cpp for text, and list it in registry.cpp. Give
// times in seconds and sizes in bytes, under names that end in _s and _bytes. A file that is cut off must
// give no wrong value.
//
// A format sets exactly one of the two readers. A reader adds its records to `results` and returns true. If
// the input is not of its format, it changes nothing and returns false, which is how files are recognised. It
// throws for input that is of its format but cannot be read correctly. Readers run on several threads at
// once.
struct ResultsFormat {
  std::string_view name;  // the value of `format` in a spec's `collect`
  // A small file with at least one result. tests/unit/formats_test.cpp checks every reader against these.
  std::string_view example;
  // Reads a JSON format. It is called for each object: the document, each item of an array, or each line.
  bool (*read_object)(const json::Node& object, ResultsFile& results) = nullptr;
  // Reads any other format, from the whole decoded text. `file` names the file in messages.
  bool (*read_text)(std::string_view text, std::string_view file, ResultsFile& results) = nullptr;
  // What to tell a user whose spec names this format for a file that is of another. It may be empty.
  std::string_view advice;
  // If the user names a column that starts with one of these words, the file is read as a plain table.
  std::string_view table_prefixes;
};

// Returns every tool's format, in the order in which they are tried. Plain JSON and CSV are not among them:
// they are what a file is read as when no tool's reader accepts it.
std::span<const ResultsFormat* const> tool_formats();

}  // namespace onward
