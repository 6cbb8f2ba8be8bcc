#pragma once

#include "formats/record.h"

// The JSON that benchmarking and training tools write. Each adds the records of one document or line, and
// returns false if that is not of its kind.
namespace onward {

bool read_google_benchmark(const json::Node& document, Reading& reading);
bool read_pytest_benchmark(const json::Node& document, Reading& reading);
bool read_pytorch_xla(const json::Node& line, Reading& reading);
bool read_hf_trainer(const json::Node& document, Reading& reading);
// A row of `onward results`.
bool read_onward_row(const json::Node& row, Reading& reading);

}  // namespace onward
