// A libFuzzer target for each parser, chosen by --target=NAME. A parser may refuse its input with an Error;
// it may not crash, hang, or break what its target requires.

#include <cstdlib>

#include "../unit/memory_disk.h"
#include "backend/kubernetes/job_diagnosis.h"
#include "base/number.h"
#include "base/unicode.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "formats/dict_lines.h"
#include "formats/readers.h"
#include "hardware/cgroup.h"
#include "hardware/inventory.h"
#include "os/kernel_files.h"
#include "report/html/live_page.h"
#include "run/journal_repairer.h"
#include "scheduler/selection.h"
#include "slurm/commands.h"
#include "slurm/job_ending.h"
#include "store/salvage.h"
#include "worker/metrics_file_source.h"
#include "worker/training_progress.h"

namespace onward {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

std::pair<std::string, std::string> halves_of(const std::string& input) {
  const size_t cut = std::min(input.find('\n'), input.size());
  return {input.substr(0, cut), input.substr(std::min(cut + 1, input.size()))};
}

void fuzz_spec(const std::string& input) {
  const Spec spec = load_spec({.name = "spec.yaml", .text = decode_text_file(input, "spec.yaml")});
  TrialCursor cursor(Selection::everything(spec).scenarios, {}, TrialCursor::Order::launch);
  for (int step = 0; step < 20 && !cursor.at_end(); ++step) cursor.advance();
}

void fuzz_command(const std::string& input) {
  const auto halves = halves_of(input);
  if (trim(halves.second).empty() || input.find('\0') != std::string::npos) return;  // which a spec refuses
  Command(CommandText{halves.second}).argv([&](const std::string&) { return Value::infer(halves.first); });
}

void fuzz_expression(const std::string& input) {
  Expression(input, {"a", "group"}).evaluate([](const std::string&) { return Value::integer(3); });
}

void fuzz_scalars(const std::string& input) {
  parse_duration(input);
  parse_size(input);
  parse_timestamp(input);
  parse_slurm_time(input);
  const Fields params{{"x", Value::infer(input)}};
  require(unpack_params(pack_params(params)).at(0).value.spelling() == params[0].value.spelling());
}

void fuzz_text(const std::string& input) {
  const std::string shown = printable(input);
  require(is_utf8(shown) && !contains(shown, "\x1b") && display_width(shortened(shown, 10)) <= 10);
  without_escape_sequences(input);
  require(is_utf8(decode_text_file(input, "file")));
}

void fuzz_csv(const std::string& input) {
  const CsvTable table = read_csv(decode_text_file(input, "file"), "file", TableKind::results);
  for (const CsvRow& row : table.rows) require(row.cells.size() == table.columns.size());
}

void fuzz_results(const std::string& input) {
  const std::string text = decode_text_file(input, "file");
  read_results_file(text, "file", {});
}

void fuzz_collected(const std::string& input) {
  Record trial;
  collect_file(decode_text_file(input, "file"), "file", "", trial);
}

// The first line is the Host header, and the rest the path, which is tried with and without the token.
void fuzz_request(const std::string& input) {
  static LivePage page([] { return ReportData(); }, {});
  const auto [host, path] = halves_of(input);
  require(page.answer({"GET", path, host}).status == 403);
  page.answer({"GET", page.home() + path, "localhost"});
}

void fuzz_metrics(const std::string& input) {
  DictLineParser parser;
  Samples samples;
  for (const std::string_view line : split(input, '\n')) {
    if (const json::Node* object = parser.parse(line)) samples.add_line(*object);
  }
  MemoryDisk disk;
  const AttemptFiles files("/attempt");
  disk.overwrite(files.metrics_file(), input);
  std::vector<Announcement> found;
  TrainingProgress progress(5);
  MetricsFileSource(disk, files, 1, "loss").read(true, [&](const LiveSample& s) { progress.add(s, found); });
}

void fuzz_logs(const std::string& input) {
  require(is_utf8(diagnose({{input}}, {{input}}, input.size() % 2 == 0).line));
  mention_of_oom(input);
}

// The checksums are put right, or the fuzzer would get no further than them.
std::string as_records(const std::string& input) {
  std::string records;
  for (const std::string_view line : split(input, '\n')) {
    const size_t start = records.size();
    records += line.substr(0, line.rfind(",\"sum\""));
    line.ends_with('}') ? close_record(records, start) : records.push_back('\n');
  }
  return records;
}

void fuzz_journal(const std::string& input) {
  MemoryDisk disk;
  const RunLayout layout("/run");
  // Each header begins a segment.
  uint32_t epoch = 0;
  for (size_t start = 0, end = 0; start < input.size(); start = end) {
    end = std::min(input.find("\n{\"type\":\"header", start), input.size() - 1) + 1;
    disk.overwrite(layout.segment(++epoch), as_records(input.substr(start, end - start)));
  }
  try {
    RunFolder(disk, layout.root()).state().running();
  } catch (const Error&) {
    JournalRepairer repairer([](TrialId, uint32_t) { return ""; },
                             [] { return SpecSource{.text = "command: x"}; });
    for (const Event& event : salvage_journal(disk, layout).events) repairer.take(event);
    repairer.finish();
  }
}

void fuzz_messages(const std::string& input) {
  MemoryDisk disk;
  disk.overwrite("/log", as_records(input));
  MessageReader<Report>(disk, "/log").read_new();
  MessageReader<Order>(disk, "/log").read_new();
}

void fuzz_system(const std::string& input) {
  const auto halves = halves_of(input);
  parse_listing(input);
  os::labelled_value(halves.second, halves.first);
  judge_submission({0, input, input});
  explain_job("1", halves.first, halves.second);
  const kubernetes::LastEvent event = kubernetes::parse_last_event("a", input);
  for (const auto& [name, job] :
       kubernetes::parse_jobs(input).value_or(std::map<std::string, kubernetes::JobWithPods>())) {
    kubernetes::explain_wait(name, job, 1, event, true);
    kubernetes::explain_ending(name, job, 2);
    kubernetes::explain_failed_start(name, job);
  }
  locate_cgroup("memory", halves.first, halves.second);
  visible_gpus({{{{"0", "GPU-ab", "model"}, 0}, {{"1", "GPU-ac", "other"}, 1, "", true}}}, input,
               std::nullopt);
}

const std::map<std::string_view, void (*)(const std::string&)> kTargets{
    {"command", fuzz_command},     {"csv", fuzz_csv},         {"expression", fuzz_expression},
    {"journal", fuzz_journal},     {"logs", fuzz_logs},       {"messages", fuzz_messages},
    {"metrics", fuzz_metrics},     {"results", fuzz_results}, {"scalars", fuzz_scalars},
    {"spec", fuzz_spec},           {"system", fuzz_system},   {"text", fuzz_text},
    {"collected", fuzz_collected}, {"request", fuzz_request}};

void (*chosen)(const std::string&) = nullptr;

}  // namespace
}  // namespace onward

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer fixes these.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace onward;
  for (const auto& [name, target] : kTargets) {
    if (*argc > 1 && (*argv)[1] == fmt::format("--target={}", name)) chosen = target;
  }
  if (chosen) return 0;
  for (const auto& [name, target] : kTargets) fmt::print("{}\n", name);
  std::exit(*argc > 1 ? 2 : 0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    onward::chosen(std::string(reinterpret_cast<const char*>(data), size));
  } catch (const onward::Error&) {
    // A refusal is an answer.
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
