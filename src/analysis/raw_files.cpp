#include "analysis/raw_files.h"

#include "base/path.h"
#include "base/unicode.h"
#include "formats/dict_lines.h"
#include "formats/gpu_use.h"
#include "formats/lines.h"
#include "formats/matches.h"
#include "formats/readers.h"
#include "formats/tensorboard_events.h"
#include "store/collected_files.h"

namespace onward {
namespace {

const AttemptResult kUnknownLengths;

void sort_by_step(const std::string& metric, Samples& samples) {
  if (!samples.find(metric) || !samples.find(metric)->lines.empty()) return;
  std::ranges::stable_sort(samples.series_for(metric)->points, {}, &Series::Point::step);
}

bool is_trainer_state(const std::string& path, const Collector& collector) {
  return collector.is_in_checkpoint_dir && file_name_of(path) == "trainer_state.json";
}

// Reads the raw files of one rank of an attempt. Rank 0 also reads the output folder and the GPU telemetry.
class RawFiles {
 public:
  RawFiles(const RunFolder& run, TrialId trial, const Attempt& attempt, uint32_t rank, Warnings& warnings)
      : disk_(run.files()),
        trial_(trial),
        attempt_(attempt),
        rank_(rank),
        written_(rank == 0 ? attempt.result : kUnknownLengths),
        files_(run.files_of(attempt).rank(rank)),
        may_hooks_have_added_metrics_(run.may_hooks_have_added_metrics(attempt)),
        warnings_(warnings) {}

  Record read(const AnalysisKeys& keys) {
    guarded([&] { read_reported(); });
    if (rank_ == 0 && !attempt_.allocation().gpus.empty()) guarded([&] { read_gpu_telemetry(); });
    for (const Collector& collector : keys.collect) {
      if (rank_ > 0 && (!collector.file.empty() || collector.format != kJsonFormat)) continue;
      guarded([&] { collector.file.empty() ? collect_stream(collector) : collect_files(collector); });
    }
    for (const LogStream stream : {LogStream::out, LogStream::err}) {
      guarded([&] { match_patterns(keys, stream); });
    }
    for (const MetricRule& rule : keys.metrics) {
      // The two streams were read one after the other.
      if (rule.regex && rule.stream == LogStream::both && has_step_group(*rule.regex)) {
        sort_by_step(rule.name, matches_);
      }
      if (rank_ == 0) check_history(keys, rule);
    }
    record_.samples.replace_from(matches_);
    if (record_.samples.has_too_many_names()) {
      warn("names", fmt::format(" reports more metrics than the limit of {}; the rest are left out.",
                                with_commas(kMaxMetricNames)));
    }
    return std::move(record_);
  }

 private:
  void warn(const std::string& kind, std::string_view words) {
    warnings_.add(kind, fmt::format("trial {}{}", to_string(trial_), words));
  }

  template <class Read>
  void guarded(Read read) {
    try {
      read();
    } catch (const Error& error) {
      warn("unreadable", fmt::format(": {}", error.what()));
    }
  }

  // A script that overwrites its file at each step leaves only the last.
  void check_history(const AnalysisKeys& keys, const MetricRule& rule) {
    const Series* series =
        rule.reduce.value_or(Reduce::last) == Reduce::last ? nullptr : record_.samples.find(rule.from);
    const auto is_json = [](const Collector& collector) { return collector.file.ends_with(".json"); };
    if (!series || series->points.size() != 1 || !(series->points.front().step > 1) ||
        written_.metrics_bytes > 0 || attempt_.status != Status::ok ||
        std::ranges::none_of(keys.collect, is_json)) {
      return;
    }
    warn("one step", fmt::format(" has '{}' for only one step, so its 'reduce' has no effect. If the script "
                                 "overwrites a collected "
                                 "file, have it append lines.",
                                 rule.from));
  }

  // Only a worker that saw the attempt end knows how long its files are.
  bool is_known_empty(uint64_t length) const { return length == 0 && written_.wall; }

  void check_length(std::string_view what, const std::string& path, uint64_t written, uint64_t found) {
    if (found > written && written_.wall && !(what == "metrics" && may_hooks_have_added_metrics_)) {
      warn("grown", fmt::format(" wrote {} of {}, but {} has since grown to {}. To run it again: --redo "
                                "\"trial = '{}'\".",
                                count_of(written, "byte"), what, os::short_path(path), with_commas(found),
                                to_string(trial_)));
    }
    if (found >= written) return;
    warn("cut",
         fmt::format(" wrote {} of {}, but {} holds only {}. To run it again: --redo \"trial = '{}'\".",
                     count_of(written, "byte"), what, os::short_path(path), with_commas(found),
                     to_string(trial_)));
  }

  void read_reported() {
    if (is_known_empty(written_.metrics_bytes)) return;
    const std::string path = files_.metrics_file();
    json::Document document;
    uint64_t malformed = 0;
    uint64_t first_malformed = 0;
    const auto take_line = [&](const FileLine& line) {
      const json::Node* object = document.parse(line.text);
      if (object && object->kind == json::Kind::object) return record_.samples.add_line(*object);
      const bool is_harmless = (!line.is_too_long && trim(line.text).empty()) ||
                               (line.is_unfinished && !is_finished(attempt_.status));
      if (!is_harmless && malformed++ == 0) first_malformed = line.number;
    };
    const auto length = for_each_line(disk_, path, take_line);
    check_length("metrics", path, written_.metrics_bytes, length.value_or(0));
    if (malformed == 0) return;
    warn("malformed", fmt::format(" has {} (not one JSON object, or over {} MiB), the first at {}:{}.",
                                  count_of(malformed, "malformed metrics line"), kMaxReadLineBytes / kMiB,
                                  os::short_path(path), first_malformed));
  }

  void read_gpu_telemetry() {
    json::Document document;
    GpuUse use;
    const ResourceRequest& needs = attempt_.allocation().needs;
    for (uint32_t first = 0; first < needs.world_size(); first += needs.ranks_per_node()) {
      for_each_line(disk_, files_.rank(first).gpu_telemetry_file(), [&](const FileLine& line) {
        if (const json::Node* sample = document.parse(line.text)) use.add_telemetry(*sample);
      });
    }
    record_.samples.begin_line();
    use.report(record_);
  }

  std::string path_of(LogStream stream) const {
    return stream == LogStream::err ? files_.stderr_file() : files_.stdout_file();
  }

  void scan(LogStream stream, const std::function<void(std::string_view)>& visit) {
    const uint64_t written = stream == LogStream::err ? written_.stderr_bytes : written_.stdout_bytes;
    if (is_known_empty(written)) return;
    const std::string path = path_of(stream);
    const uint64_t found = disk_.size(path).value_or(0);
    check_length("output", path, written, found);
    // The last line of output that is cut short, or still growing, may end in the middle of a number.
    const bool may_be_cut = found < written || attempt_.status != Status::ok;
    for_each_plain_block(disk_, path, [&](std::string_view block) {
      visit(may_be_cut ? block.substr(0, block.rfind('\n') + 1) : block);
    });
  }

  void match_patterns(const AnalysisKeys& keys, LogStream stream) {
    const auto applies = [&](const MetricRule& rule) {
      return rule.regex && (rule.stream == stream || rule.stream == LogStream::both);
    };
    if (std::ranges::none_of(keys.metrics, applies)) return;
    scan(stream, [&](std::string_view block) {
      for (const MetricRule& rule : keys.metrics) {
        if (applies(rule)) add_matches(rule.name, *rule.regex, block, scanned_bytes_, matches_);
      }
      scanned_bytes_ += block.size() + 1;
    });
  }

  void collect_stream(const Collector& collector) {
    if (collector.format == kJsonFormat) {
      DictLineParser parser;
      Samples with_own_steps;
      Samples& samples = collector.step_key.empty() ? record_.samples : with_own_steps;
      scan(collector.stream, [&](std::string_view block) {
        for (const std::string_view line : split(block, '\n')) {
          if (const json::Node* object = parser.parse(line)) {
            samples.add_line(*object);
          } else if (line.end() == block.end() && line.starts_with('{') && contains(line, ":")) {
            warn("cut line", ": the last line of its output is cut off, and is left out.");
          }
        }
      });
      if (!with_own_steps.all().empty() && !with_own_steps.find(collector.step_key)) {
        warn("no step", fmt::format(": its output has no '{}' to take its steps from.", collector.step_key));
      }
      with_own_steps.take_steps_from(collector.step_key);
      return record_.samples.append(with_own_steps);
    }
    std::string text;
    scan(collector.stream, [&](std::string_view block) {
      if (text.size() > kMaxResultsFileBytes) throw too_large(path_of(collector.stream));
      text += block;
    });
    collect(valid_utf8(text), path_of(collector.stream), collector, record_);
  }

  void collect_files(const Collector& collector) {
    const Strings paths = collected_paths(disk_, files_, collector);
    if (paths.empty() && attempt_.status == Status::ok) {
      warn("missing " + collector.file, fmt::format(" has no {} to collect in {}.", collector.file,
                                                    os::short_path(collected_folder(files_, collector))));
    }
    // The trainer_state.json of each checkpoint has the whole history, so only the last that is whole counts.
    Record history;
    for (const std::string& path : paths) {
      guarded([&] {
        if (collector.format == kTensorBoardFormat || (collector.format.empty() && is_event_file(path))) {
          return EventReader(path).read_new(disk_, record_);
        }
        if (!is_trainer_state(path, collector)) return collect(whole_part_of(path), path, collector, record_);
        Record later;
        collect(read_results_text(path), path, collector, later);
        if (!later.samples.all().empty()) history = std::move(later);
      });
    }
    record_.samples.append(history.samples);
    if (paths.size() < 2) return;
    for (const Series& series : record_.samples.all()) {
      const auto is_later = [&](const Series::Point& point) {
        return point.step > series.points.back().step;
      };
      if (std::ranges::none_of(series.points, is_later)) continue;
      return warn(
          "order " + collector.file,
          fmt::format(": the files of {} are read in the order of their names, and so the last '{}' is "
                      "not that of the highest step.",
                      collector.file, series.name));
    }
  }

  // A table that is still growing, or whose writer was killed, may end in the middle of a number.
  std::string whole_part_of(const std::string& path) const {
    std::string text = read_results_text(path);
    if (attempt_.status != Status::ok && path.ends_with(".csv")) text.resize(text.rfind('\n') + 1);
    return text;
  }

  void collect(std::string_view text, const std::string& path, const Collector& collector, Record& into) {
    const Strings problems = collect_text(text, os::short_path(path), collector, into);
    if (attempt_.status == Status::running) return;
    for (const std::string& problem : problems) warn("collect " + collector.file, ": " + problem);
  }

  os::FileSystem& disk_;
  TrialId trial_;
  const Attempt& attempt_;
  uint32_t rank_;
  const AttemptResult& written_;
  AttemptFiles files_;
  bool may_hooks_have_added_metrics_;
  Warnings& warnings_;
  Record record_;
  Samples matches_;
  uint64_t scanned_bytes_ = 0;  // for matches, whose lines are numbered by where they end
};

}  // namespace

Record read_raw_files(const RunFolder& run, TrialId trial, const Attempt& attempt, const AnalysisKeys& keys,
                      Warnings& warnings) {
  Record record = RawFiles(run, trial, attempt, 0, warnings).read(keys);
  for (uint32_t rank = 1; rank < attempt.allocation().needs.world_size(); ++rank) {
    record.samples.fill_in_from(RawFiles(run, trial, attempt, rank, warnings).read(keys).samples);
  }
  for (const std::string& name : builtin_metric_names()) record.samples.rename(name, "reported." + name);
  return record;
}

}  // namespace onward
