// Reads the results.jsonl of PyTorch/XLA's benchmark runner. Each line is a record.

#include "formats/results_format.h"

namespace onward {
namespace {

// With --verify the runner times nothing, and only `verification_code` says how the model did.
void set_xla_status(const json::Node& line, const json::Node& metrics, Record& record) {
  const std::string error = text_at(&metrics, "error") == "false" ? "" : text_at(&metrics, "error");
  const std::string code = text_at(&line, "verification_code");
  const bool skipped_verification = is_one_of(code, "VERIFIER_SKIPPED SKIP_VERIFICATION");
  const bool is_timed = !text_at(&metrics, "total_time").empty();
  if (error == "SKIP" || (error.empty() && skipped_verification && !is_timed)) {
    record.status = Status::skipped;
  } else if (!error.empty()) {
    record.fail(error);
  } else if (!code.empty() && code != "PASS" && !skipped_verification) {
    record.fail("its verification_code is " + code);
  } else if (code.empty() && !is_timed) {
    record.fail("it has no total_time");
  }
}

bool read_pytorch_xla(const json::Node& line, ResultsFile& results) {
  const json::Node* metrics = line.find("metrics");
  const Fields experiment = fields_at(&line, "experiment");
  if (!metrics || experiment.empty() || fields_at(&line, "model").empty()) return false;
  results.is_history = true;
  Record& record = results.records.emplace_back(
      Record{.params = fields_at(&line, "model"),
             .accelerator_model = text_at(line.find("experiment"), "accelerator_model")});
  for (const auto& [name, value] : experiment) set_field(record.params, name, value);
  if (const auto seconds = number_at(&line, "timestamp"); seconds && std::abs(*seconds) < 1e11) {
    record.timestamp = Timestamp(Duration(std::llround(*seconds * 1e6)));
  }
  set_xla_status(line, *metrics, record);
  for (const auto& [name, value] : fields_at(&line, "metrics")) {
    if (name != "error") record.samples.add(name, value);
    if (name.ends_with("_time")) results.units[name] = "s";
  }
  return true;
}

}  // namespace

extern const ResultsFormat kPytorchXlaFormat{
    .name = "pytorch-xla",
    .example =
        R"({"model": {"model_name": "m"}, "experiment": {"xla": null}, "metrics": {"total_time": [1]}})",
    .read_object = read_pytorch_xla};

}  // namespace onward
