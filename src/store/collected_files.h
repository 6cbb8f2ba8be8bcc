#pragma once

#include "formats/record.h"
#include "os/file_system.h"
#include "spec/collector.h"
#include "store/layout.h"

// Finds and reads what an entry of `collect` names. The analysis and a running attempt's worker share it, so
// that both see the same samples.
namespace onward {

// Returns the attempt's folder in which the collector looks.
std::string collected_folder(const AttemptFiles& files, const Collector& collector);

// Returns the absolute paths of the collector's files, with checkpoint-1000 after checkpoint-500. It is empty
// for a stream.
Strings collected_paths(os::FileSystem& disk, const AttemptFiles& files, const Collector& collector);

// Adds the samples of a file's decoded text to `record`, and returns the warnings. See collect_file.
Strings collect_text(std::string_view text, std::string_view file, const Collector& collector,
                     Record& record);

}  // namespace onward
