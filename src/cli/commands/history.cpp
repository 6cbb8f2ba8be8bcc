#include "cli/history_flags.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/parallel.h"
#include "os/terminal.h"
#include "report/history_fields.h"
#include "report/terminal/history_table.h"

namespace onward {
namespace {

std::string series_as_json(const History& history, const HistorySeries& series) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("key").raw(to_json(series.key));
  write_series(history, series, out);
  out.end_object();
  return printable_json(text);
}

void print_history_json(const History& history) {
  const auto list_of = [&](const std::vector<HistoryChange>& changes) {
    std::vector<Fields> items;
    for (const HistoryChange& change : changes) items.push_back(fields_of(history, change));
    return Value::list_of_maps(std::move(items)).to_json();
  };
  os::write_out(printable_json(fmt::format(R"({{"changes":{},"unconfirmed":{},"runs":{},"series":[)",
                                           list_of(history.changes), list_of(history.unconfirmed),
                                           runs_as_value(history).to_json())));
  Strings series(history.series.size());
  os::in_parallel(series.size(), [&](size_t i) {
    series[i] = (i > 0 ? "," : "") + series_as_json(history, history.series[i]);
  });
  for (const std::string& text : series) os::write_out(text);
  os::write_out("]}\n");
}

class HistoryCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {SourceFlags::argument(sources_),
            {"--metric", "NAME:min|max",
             "What to follow, and which way is better (default: those with a goal, or the time)", &metrics_},
            flags_.key_option("What tells cells apart (default: all that varies within a run)"),
            {"--threshold", "SHARE", "The least change to report (default: any that is significant)",
             &threshold_},
            {"--by", "PARAM",
             "The parameter whose values are the runs (default: the sources and their dates)", &by_},
            {"--keep-order", "", "Take the runs in the order given, not by their dates or numbers",
             &keeps_order_},
            {"--series", "", "List every cell's value in every run, and not the changes", &lists_series_},
            flags_.discard_option(),
            flags_.derive_option(),
            flags_.where_option(),
            flags_.require_option(),
            flags_.all_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const Strings metrics = list_flag(metrics_);
    const Dataset data = flags_.read(locate_sources(sources_),
                                     with_dates_and_commits(flags_.read_options(metrics, by_.value_or(""))));
    for (const std::string& note : folded_by_file(data.notes)) print_note(note);
    print_warnings(folded_by_file(data.warnings.lines()));
    if (data.rows.empty()) throw flags_.no_rows_in(sources_);

    HistoryQuestion question = history_question(data, metrics, flags_.key(), threshold_);
    question.sequence.keeps_order = keeps_order_;
    if (by_) {
      if (*by_ != "timestamp") check_key_name("--by", *by_, {&data});
      if (contains(flags_.key(), *by_)) throw bad_input("{} cannot be in both --by and --key.", *by_);
      question.sequence.by = *by_;
    }
    const History history = find_history(data, question);
    print(history, format);
    for (const std::string& note : history.notes) print_note(note);
    print_warnings(history.warnings);
    return ExitCode::ok;
  }

 private:
  void print(const History& history, Format format) const {
    if (lists_series_) return print_table(point_table(history), format);
    if (is_json(format)) return print_history_json(history);
    if (is_flat(format)) return print_table(full_change_table(history), format);
    const Table table = brief_change_table(history);
    if (!table.rows.empty()) print_table(table, format);
    const bool is_markdown = format == Format::markdown;
    if (is_markdown && !table.rows.empty()) os::write_out("\n");
    os::write_out(
        wrapped(describe_history(history), is_markdown ? std::nullopt : os::terminal_width(os::Stream::out)));
  }

  Strings sources_;
  Strings metrics_;
  std::optional<std::string> threshold_;
  std::optional<std::string> by_;
  bool keeps_order_ = false;
  bool lists_series_ = false;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo history_command() {
  return {"history",
          "Follow each cell over many runs, and find where its level changed",
          {"onward history runs/nightly-* --metric wall_s",
           "onward history results.csv --metric tokens_per_s:max --threshold 2% --format markdown"},
          std::make_unique<HistoryCommand>()};
}

}  // namespace onward
