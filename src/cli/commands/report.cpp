#include "cli/output.h"
#include "cli/page_flags.h"
#include "os/atomic_file.h"
#include "os/terminal.h"
#include "report/html/page.h"

namespace onward {
namespace {

// A mistake such as `--out bench.yaml` must not overwrite the spec.
void check_replaceable(const std::string& path) {
  // Devices and pipes have no size.
  if (os::disk().size(path).value_or(0) == 0) return;
  if (!lower(os::disk().read(path, 0, kKiB).value_or("")).starts_with("<!doctype html>")) {
    throw bad_input("{} exists and is not a report. Remove it, or choose another name with --out.", path);
  }
}

class ReportCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return flags_.options(
        {{"-o,--out", "FILE", "Where to write, or - for stdout (default: report.html)", &out_}});
  }

  ExitCode run() override {
    const std::string out = out_.value_or("report.html");
    std::optional<os::AtomicFile> file;
    if (out != "-") {
      file.emplace(out);
      check_replaceable(out);
    }
    const ReportData report = flags_.read();
    print_notes_and_warnings(report.data);
    const std::string page = report_page(report);
    if (!file) {
      os::write_out(page);
      return ExitCode::ok;
    }
    file->commit(page);
    print_message(fmt::format("Wrote {}: {}, {}.", out, count_of(report.data.rows.size(), "trial"),
                              format_size(page.size())));
    return ExitCode::ok;
  }

 private:
  std::optional<std::string> out_;
  PageFlags flags_;
};

}  // namespace

CommandInfo report_command() {
  return {"report",
          "Write one HTML file that shows what finished, won and broke",
          {"onward report bench.yaml --out bench.html", "onward report runs/branch --against runs/main",
           "onward report runs/nightly-* --by backend --baseline eager"},
          std::make_unique<ReportCommand>()};
}

}  // namespace onward
