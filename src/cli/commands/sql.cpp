#include "analysis/sql_tables.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/source_flags.h"

namespace onward {
namespace {

class SqlCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"SOURCE_AND_QUERY", "",
             "One or more sources, and then a query over trials, attempts, metrics and telemetry", &words_},
            flags_.all_option(),
            flags_.derive_option(),
            flags_.require_option(),
            flags_.key_option("The columns of numbers that are parameters, in a plain table"),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    if (words_.size() < 2) {
      throw bad_input("give a source and a query, as in: onward sql bench.yaml 'select * from trials'");
    }
    ReadOptions options = flags_.read_options();
    options.finds_checkpoints = contains(lower(words_.back()), "checkpoint") || contains(words_.back(), "*");
    SqlResult result =
        query_sources(locate_sources({words_.begin(), words_.end() - 1}), words_.back(), options);
    print_notes_and_warnings(result.data);
    Table table{{}, std::move(result.rows)};
    for (const std::string& name : result.columns) table.columns.push_back({name});
    print_table(table, format);
    return ExitCode::ok;
  }

 private:
  Strings words_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo sql_command() {
  return {
      "sql",
      "Query trials, attempts, metrics and telemetry with SQLite",
      {"onward sql bench.yaml \"select model, min(wall_s) from trials where status = 'ok' group by model\"",
       "onward sql runs/train \"select step, value from metrics where name = 'loss'\" --format csv"},
      std::make_unique<SqlCommand>()};
}

}  // namespace onward
