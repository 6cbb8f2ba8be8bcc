#pragma once

#include "analysis/row.h"
#include "analysis/warnings.h"
#include "formats/record.h"
#include "spec/analysis_keys.h"
#include "store/run_folder.h"

namespace onward {

// Every sample in one attempt's raw files: what it reported, what `keys` find, and what its GPUs did.
Record read_raw_files(const RunFolder& run, TrialId trial, const Attempt& attempt, const AnalysisKeys& keys,
                      Warnings& warnings);

}  // namespace onward
