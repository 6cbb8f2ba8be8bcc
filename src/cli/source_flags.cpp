#include "cli/source_flags.h"

#include "cli/filters.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"

namespace onward {
namespace {

void warn_of_overlapping_shards(const std::vector<Source>& sources, Dataset& data) {
  std::map<std::string, std::string> spec_of;  // by a row's source
  for (const Source& source : sources) {
    if (source.spec) spec_of[os::short_path(source.path)] = source.spec->name;
  }
  if (spec_of.size() < 2) return;
  std::set<std::pair<std::string_view, TrialId>> seen;
  for (const Row& row : data.rows) {
    const auto spec = spec_of.find(row.source);
    if (spec == spec_of.end() || seen.emplace(spec->second, row.trial).second) continue;
    data.warnings.add(
        "overlap", fmt::format("{} overlaps another run of {}, so trial {} has a row from each.", row.source,
                               spec->second, to_string(row.trial)));
  }
}

}  // namespace

ReadOptions SourceFlags::read_options(const Strings& metrics, const std::string& by) const {
  ReadOptions options{all_, {key(), {}, !key_.empty()}};
  if (!by.empty()) options.roles.params.push_back(by);
  for (const std::string& metric : metrics) options.roles.metrics.push_back(MetricFlag(metric).name);
  if (discard_ && metrics.empty()) throw bad_input("--discard needs --metric, to say whose samples to drop.");
  if (discard_) options.discard = number_flag("--discard", *discard_, 0, 1'000'000'000);
  return options;
}

Dataset SourceFlags::read(const std::vector<Source>& sources, const ReadOptions& options) const {
  Dataset data = Dataset::read(sources, options);
  warn_of_overlapping_shards(sources, data);
  if (where_ && !data.rows.empty()) {
    const Expression wanted = row_expression("--where", *where_, {}, data.rows);
    std::erase_if(data.rows, [&](const Row& row) { return !row.satisfies(wanted); });
  }
  return data;
}

Dataset SourceFlags::load(const Strings& arguments, const ReadOptions& options) const {
  Dataset data = read(locate_sources(arguments), options);
  tell_notes_and_warnings(data);
  return data;
}

Dataset SourceFlags::load_some(const Strings& arguments, const ReadOptions& options) const {
  Dataset data = load(arguments, options);
  if (data.rows.empty()) throw no_rows_in(arguments);
  return data;
}

void SourceFlags::note_no_rows() const {
  tell_note(where_ ? "no trial matches --where." : "there are no trials.");
}

Error SourceFlags::no_rows_in(const Strings& arguments) const {
  return bad_input("there are no trials in {}{}.", join(arguments, ", "),
                   where_ ? " that match --where" : "");
}

void tell_notes_and_warnings(const Dataset& data) {
  for (const std::string& note : data.notes) tell_note(note);
  tell_warnings(data.warnings.lines());
}

}  // namespace onward
