#include "report/terminal/comparison_junit.h"

#include "base/unicode.h"
#include "report/labels.h"
#include "report/terminal/comparison_table.h"

namespace onward {
namespace {

// Returns text that may stand in an element or a quoted attribute. XML cannot hold control characters,
// U+FFFE or U+FFFF even as references, so those are spelled out.
std::string xml_escaped(std::string_view text) {
  std::string escaped = printable(text);
  for (const auto& [from, to] : {std::pair("&", "&amp;"),
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"\xEF\xBF\xBE", "\\ufffe"},
                                 {"\xEF\xBF\xBF", "\\uffff"}}) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped;
}

// Collects the elements of a test suite, and counts them.
struct JunitCases {
  void add(std::string_view group, std::string_view name, std::string_view message, bool fails,
           bool is_judged) {
    const std::string_view element = fails ? "failure" : is_judged ? "system-out" : "skipped";
    const std::string escaped = xml_escaped(message);
    text += fmt::format(
        "    <testcase classname=\"{0}\" name=\"{1}\" time=\"0\">\n      <{2}{3}>{4}</{2}>\n    "
        "</testcase>\n",
        xml_escaped(group), xml_escaped(name), element,
        fails || !is_judged ? fmt::format(" message=\"{}\"", escaped) : "", escaped);
    ++tests;
    failures += fails ? 1 : 0;
    skipped += !fails && !is_judged ? 1 : 0;
  }

  std::string text;
  uint64_t tests = 0;
  uint64_t failures = 0;
  uint64_t skipped = 0;
};

// Returns a text such as "regressed: 1.2 s to 1.5 s (+25.0%), p = 0.001".
std::string describe_difference(const Difference& difference, const MetricCatalog& catalog) {
  const auto mean = [&](const std::optional<Statistics>& side) {
    return side ? format_quantity(side->mean, catalog.unit_of(difference.objective.metric)) : "no value";
  };
  std::string text = fmt::format("{}: {} to {}", name_of(difference.verdict), mean(difference.before),
                                 mean(difference.after));
  if (const auto change = difference.change()) text += fmt::format(" ({})", describe_change(*change));
  if (difference.p_value) text += fmt::format(", p = {:.2g}", *difference.p_value);
  return difference.reason.empty() ? text : text + "; " + difference.reason;
}

}  // namespace

std::string comparison_as_junit(const Comparison& comparison, const MetricCatalog& catalog,
                                const Gate& gate) {
  JunitCases cases;
  for (const std::string& alert : comparison.alerts) {
    cases.add("alert", "ALERT: " + alert, alert, gate.fails_on_alerts, false);
  }
  for (const Difference& difference : comparison.differences) {
    const bool is_judged = difference.verdict == ChangeVerdict::same ||
                           difference.verdict == ChangeVerdict::improved ||
                           difference.verdict == ChangeVerdict::fixed;
    const std::string& metric = difference.objective.metric;
    cases.add(metric, difference.key.empty() ? metric : describe_params(difference.key),
              describe_difference(difference, catalog), gate.fails(difference), is_judged);
  }

  std::string summary = xml_escaped(describe_method(comparison)) + "\n";
  for (const OverallChange& overall : comparison.overall) {
    summary += xml_escaped(describe_overall(overall)) + "\n";
  }
  for (const Strings* lines : {&comparison.source_warnings, &comparison.warnings, &comparison.notes}) {
    for (const std::string& line : *lines) {
      summary += fmt::format("{}: {}\n", lines == &comparison.notes ? "note" : "warning", xml_escaped(line));
    }
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="onward compare" tests="{}" failures="{}" errors="0" skipped="{}" time="0">
{}    <system-out>{}</system-out>
  </testsuite>
</testsuites>
)",
                     cases.tests, cases.failures, cases.skipped, cases.text, summary);
}

}  // namespace onward
