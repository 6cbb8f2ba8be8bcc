#include "formats/distinct_cells.h"

#include <algorithm>
#include <set>

namespace onward {
namespace {

// The dates of a history are kept apart already.
bool has_several_commits(const ResultsFile& results) {
  std::map<std::optional<Timestamp>, std::string_view> commits;
  return std::ranges::any_of(results.records, [&](const Record& record) {
    const auto date = results.is_history ? record.timestamp : std::nullopt;
    return commits.emplace(date, record.commit).first->second != record.commit;
  });
}

void spell_versions_as_text(std::vector<Record>& records) {
  std::map<std::pair<std::string, std::string>, std::string> spellings;  // by parameter and value
  std::set<std::string> versions;
  for (const Record& record : records) {
    for (const auto& [name, value] : record.params) {
      if (!value.is(Value::Kind::number) || value.as_integer()) continue;
      const std::string own = value.spelling();
      const std::string& first = spellings.emplace(std::pair(name, value.canonical()), own).first->second;
      if (own != first && (own.starts_with(first) || first.starts_with(own))) versions.insert(name);
    }
  }
  if (versions.empty()) return;
  for (Record& record : records) {
    for (Field& param : record.params) {
      if (versions.contains(param.name)) param.value = Value::text(param.value.spelling());
    }
  }
}

}  // namespace

void keep_cells_apart(ResultsFile& results) {
  spell_versions_as_text(results.records);
  const std::string& key = results.commit_key;
  if (key.empty() || !(contains(results.named.params, key) || has_several_commits(results))) return;
  for (Record& record : results.records) record.params.push_back({key, text_or_null(record.commit)});
}

}  // namespace onward
