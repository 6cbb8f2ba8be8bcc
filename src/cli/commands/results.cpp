#include "cli/output.h"
#include "cli/source_flags.h"

namespace onward {
namespace {

class ResultsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {SourceFlags::argument(sources_),
            flags_.derive_option(),
            flags_.where_option(),
            flags_.require_option(),
            flags_.all_option(),
            flags_.key_option("The columns of numbers that are parameters, in a plain table"),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    ReadOptions options = flags_.read_options();
    options.finds_checkpoints = format != Format::table;
    const Dataset data = flags_.load(sources_, options);
    print_rows(data.rows, format, data.catalog);
    if (data.rows.empty()) flags_.note_no_rows();
    return ExitCode::ok;
  }

 private:
  Strings sources_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo results_command() {
  return {"results",
          "Print one row for each trial",
          {"onward results bench.yaml",
           "onward results runs/bench --where \"status = 'ok' and batch > 8\" --format csv"},
          std::make_unique<ResultsCommand>()};
}

}  // namespace onward
