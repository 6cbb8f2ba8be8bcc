#pragma once

#include "analysis/row.h"
#include "analysis/warnings.h"
#include "formats/record.h"
#include "spec/analysis_keys.h"
#include "store/run_folder.h"

namespace onward {

// Reads every sample in one attempt's raw files: the metrics that it reported, what the regexes and
// collectors of `keys` find, and its GPU telemetry. A file that cannot be read gives a warning and no error.
Record read_raw_files(const RunFolder& run, TrialId trial, const Attempt& attempt, const AnalysisKeys& keys,
                      Warnings& warnings);

}  // namespace onward
