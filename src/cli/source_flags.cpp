#include "cli/source_flags.h"

#include <algorithm>

#include "analysis/variants.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "run/trial_filter.h"

namespace onward {
namespace {

void warn_of_shards(const std::vector<Source>& sources, Dataset& data) {
  std::map<std::string, Strings> folders_by_spec;
  for (const Source& source : sources) {
    if (source.spec) folders_by_spec[source.spec->name].push_back(source.path);
  }
  for (const auto& [spec, folders] : folders_by_spec) {
    if (const auto warning = shard_warning(spec, folders)) data.warnings.add(*warning, *warning);
  }
}

}  // namespace

ReadOptions SourceFlags::read_options(const Strings& metrics, const std::string& by) const {
  ReadOptions options{all_, {key(), {}, !key_.empty()}};
  options.requirements = requirements_;
  for (const std::string& formula : formulas_) options.formulas.push_back(MetricFormula::parse(formula));
  if (!by.empty()) std::ranges::copy(Variants::possible_names(by), std::back_inserter(options.roles.params));
  for (const std::string& metric : metrics) options.roles.metrics.push_back(MetricFlag(metric).name);
  if (discard_ && metrics.empty()) throw bad_input("--discard needs --metric, to say whose samples to drop.");
  if (discard_) options.discard = number_flag("--discard", *discard_, 0, 1'000'000'000);
  return options;
}

Dataset SourceFlags::read(const std::vector<Source>& sources, const ReadOptions& options) const {
  Dataset data = Dataset::read(sources, options);
  warn_of_shards(sources, data);
  if (where_ && !data.rows.empty()) {
    const Expression wanted = row_expression("--where", *where_, {}, data.rows);
    std::erase_if(data.rows, [&](const Row& row) { return !row.satisfies(wanted); });
  }
  return data;
}

Dataset SourceFlags::load(const Strings& arguments, const ReadOptions& options) const {
  Dataset data = read(locate_sources(arguments), options);
  print_notes_and_warnings(data);
  return data;
}

Dataset SourceFlags::load_some(const Strings& arguments, const ReadOptions& options) const {
  Dataset data = load(arguments, options);
  if (data.rows.empty()) throw no_rows_in(arguments);
  return data;
}

void SourceFlags::note_no_rows() const {
  print_note(where_ ? "no trial matches --where." : "there are no trials.");
}

Error SourceFlags::no_rows_in(const Strings& arguments) const {
  return bad_input("there are no trials in {}{}.", join(arguments, ", "),
                   where_ ? " that match --where" : "");
}

Strings folded_by_file(const Strings& lines) {
  Warnings kinds;
  for (const std::string& line : lines) {
    kinds.add(line.substr(contains(line, ": ") ? line.find(": ") : 0), line);
  }
  return kinds.lines("other file");
}

void print_notes_and_warnings(const Dataset& data) {
  for (const std::string& note : data.notes) print_note(note);
  print_warnings(data.warnings.lines());
}

}  // namespace onward
