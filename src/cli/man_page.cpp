#include "cli/man_page.h"

#include "base/version.h"

namespace onward {
namespace {

constexpr std::string_view kOpening = R"(.SH NAME
onward \- run a matrix of benchmarks or a sweep of training jobs to the end
.SH SYNOPSIS
.B onward
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
A spec, in YAML, gives a command and its parameters.
Onward runs each trial, records it in a run folder, and resumes after a crash or an edit when it is run again.
.B onward init
writes a spec to start from.
Data goes to standard output, and progress and messages to standard error.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.IP 0
Success. Trials that ran out of memory or were skipped count as results.
.IP 1
Some trials failed, or a check found a fault.
.IP 2
Bad usage or a bad spec. Nothing was run or changed.
.IP 3
Onward cannot go on: the run is in use, damaged or of a newer format, or the disk is full.
.IP "75, 130"
Stopped with work left, by a request or by Ctrl\-C. Run it again.
.SH SEE ALSO
The manual is in
.IR share/doc/onward ,
beside the folder
.I bin
that holds this program.
)";

std::string as_roff(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    line += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return line + "\n";
}

}  // namespace

std::string man_page(std::vector<CommandInfo>& commands) {
  std::string page = fmt::format(".TH ONWARD 1 \"\" \"Onward {}\"\n.ad l\n.nh\n{}", version(), kOpening);
  for (CommandInfo& info : commands) {
    page += ".SS " + as_roff("onward " + info.name) + as_roff(info.summary + ".");
    for (const Option& option : info.command->options()) {
      page += ".TP\n.B " + as_roff(trim(option.names + " " + option.value_name)) + as_roff(option.help);
    }
    page += ".PP\n.EX\n";
    for (const std::string& example : info.examples) page += as_roff("$ " + example);
    page += ".EE\n";
  }
  return page.append(kClosing);
}

}  // namespace onward
