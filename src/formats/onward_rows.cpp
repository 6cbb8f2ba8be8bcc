#include "formats/onward_rows.h"

namespace onward {

bool read_onward_row(const json::Node& row, ResultsFile& results) {
  const auto status = status_named(text_at(&row, "status"));
  if (!status || !row.find("trial") || !row.find("params") || !row.find("metrics")) return false;
  Record& record = results.records.emplace_back(
      Record{text_at(&row, "scenario"), fields_at(&row, "params"), *status,
             parse_integer(text_at(&row, "exit_code")), text_at(&row, "evidence"), text_at(&row, "host"),
             text_at(&row, "accelerator_model"), parse_timestamp(text_at(&row, "timestamp"))});
  record.started_warm = text_at(&row, "started_warm") == "true";
  if (const std::string feasible = text_at(&row, "feasible"); is_one_of(feasible, "true false")) {
    record.feasible = feasible == "true";
  }
  for (const auto& [name, value] : fields_at(&row, "metrics")) record.samples.add(name, value);
  return true;
}

}  // namespace onward
