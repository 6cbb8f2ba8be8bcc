#include <unordered_set>

#include "analysis/run_view.h"
#include "cli/filters.h"
#include "cli/locate.h"
#include "cli/output.h"

namespace onward {
namespace {

class ResultsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"SOURCE", "", "Run folders, or their specs", &sources_},
            {"--where", "EXPR", "Only the rows for which EXPR holds", &where_},
            {"--all", "", "Also the trials that an edit took out of the spec", &all_},
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    std::vector<Row> rows;
    Warnings warnings;
    Strings read;
    for (const std::string& source : sources_) {
      std::unordered_set<TrialId> seen;
      for (const std::string& folder : locate_runs(source)) {
        if (contains(read, folder)) continue;
        read.push_back(folder);
        const RunView view(folder);
        view.for_each(all_, [&](TrialRef trial) {
          rows.push_back(row_of(view.run(), trial, warnings));
          if (seen.insert(trial.id()).second) return;
          warnings.add("overlap",
                       fmt::format("{} overlaps another run of {}, so trial {} has a row from each.",
                                   os::short_path(folder), source, to_string(trial.id())));
        });
      }
    }
    if (where_) {
      const Expression wanted = row_expression("--where", *where_, {}, rows);
      std::erase_if(rows, [&](const Row& row) { return !row.satisfies(wanted); });
    }
    print_rows(rows, format);
    if (rows.empty()) tell_note(where_ ? "no trial matches --where." : "there are no trials.");
    tell_warnings(warnings);
    return ExitCode::ok;
  }

 private:
  Strings sources_;
  std::optional<std::string> where_;
  bool all_ = false;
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
