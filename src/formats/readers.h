#pragma once

#include "base/error.h"
#include "formats/plain_table.h"
#include "formats/record.h"
#include "spec/analysis_keys.h"

// Chooses the reader for a file. `text` is decoded already, and `file` names it in messages. What is cut off
// or malformed gives a warning and no value; a file of another kind than was said, or of none, throws.
namespace onward {

constexpr uint64_t kMaxResultsFileBytes = 1024 * kMiB;

Error too_large(const std::string& path);
// Decoded. Throws if it is missing, too large, or not text.
std::string read_results_text(const std::string& path);

// A file of results, recognised by its content.
Reading read_results_file(std::string_view text, std::string_view file, const ColumnRoles& roles);

// A file that one trial wrote. Adds its figures to `trial`, and returns the warnings.
Strings collect_file(std::string_view text, std::string_view file, std::optional<FileFormat> format,
                     Record& trial);

}  // namespace onward
