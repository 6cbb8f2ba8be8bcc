#pragma once

#include "base/error.h"
#include "formats/column_roles.h"
#include "formats/record.h"

// The entry points for reading other tools' results files: they choose the reader, from the registry of
// results_format.h. In each, `text` is already decoded, and `file` names the file in messages. A part that is
// cut off or malformed gives a warning and no value. Any thread may call them.
namespace onward {

constexpr uint64_t kMaxResultsFileBytes = 1024 * kMiB;

// The names of the two formats that belong to no particular tool.
constexpr std::string_view kJsonFormat = "json";
constexpr std::string_view kCsvFormat = "csv";

// Returns every name that `format` may have in a spec's `collect`.
Strings format_names();

// Returns the error for a file that is larger than kMaxResultsFileBytes.
Error too_large(const std::string& path);
// Returns the decoded text of a file. Throws if the file is missing, too large, or not text.
std::string read_results_text(const std::string& path);

// Reads a file that holds the results of many trials, and recognises its format by its content. Throws if it
// holds no result that can be read.
ResultsFile read_results_file(std::string_view text, std::string_view file, const NamedColumns& named);

// Reads a file that one trial wrote, adds its samples to `trial`, and returns the warnings. `format` is one
// of format_names(), or empty to recognise it by the content. Throws if the file is not of the named format.
Strings collect_file(std::string_view text, std::string_view file, std::string_view format, Record& trial);

}  // namespace onward
