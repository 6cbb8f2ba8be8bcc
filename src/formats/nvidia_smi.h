#pragma once

#include "base/csv.h"
#include "formats/record.h"

namespace onward {

// The CSV of `nvidia-smi --query-gpu`.

bool is_nvidia_smi(const Strings& columns);

// `is_unfinished`: its last line has no line break.
void read_nvidia_smi(const CsvTable& table, bool is_unfinished, std::string_view file, Reading& reading);

}  // namespace onward
