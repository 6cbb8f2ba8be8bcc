// Reads the trainer_state.json of Hugging Face's Trainer. The file is one record.

#include "formats/results_format.h"

namespace onward {
namespace {

bool read_hf_trainer(const json::Node& document, ResultsFile& results) {
  const json::Node* history = list_at(document, "log_history");
  if (!history) return false;
  Record& record = results.records.emplace_back();
  for (const json::Node& entry : *history) {
    if (entry.kind == json::Kind::object) record.samples.add_line(entry);
  }
  for (const char* key : {"global_step", "best_metric"}) record.add_number(key, number_at(&document, key));
  for (const Series& series : record.samples.all()) {
    if (series.name.ends_with("_runtime")) results.units[series.name] = "s";
  }
  return true;
}

}  // namespace

extern const ResultsFormat kHfTrainerFormat{
    .name = "hf-trainer",
    .example = R"({"global_step": 10, "log_history": [{"step": 10, "loss": 2.5}]})",
    .read_object = read_hf_trainer};

}  // namespace onward
