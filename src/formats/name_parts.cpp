#include "formats/name_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/name_index.h"
#include "base/number.h"
#include "formats/record.h"

namespace onward {
namespace {

// Returns the key of "rows:8" or "rows=8", or "" if the segment has none, as with "std::vector".
std::string_view argument_key(std::string_view segment) {
  const std::string_view key = segment.substr(0, segment.find_first_of(":="));
  const bool is_word =
      std::ranges::all_of(key, [](char c) { return is_name_char(c) || c == '-' || c == '.'; });
  return is_word && key.size() < segment.size() && !segment.substr(key.size()).starts_with("::") ? key : "";
}

bool is_measuring_option(std::string_view segment) {
  return is_one_of(segment, "real_time manual_time process_time") ||
         is_one_of(segment.substr(0, segment.find(':') + 1),
                   "min_time: min_warmup_time: iterations: repeats:");
}

Fields name_parts(std::string_view name) {
  const auto segments = split(name, '/');
  std::string family(segments.front());
  Fields parts{{"family"}};
  std::set<std::string_view> taken{"name", "family", "options"};
  Strings options;
  for (const std::string_view segment : std::span(segments).subspan(1)) {
    const std::string_view key = argument_key(segment);
    if (is_measuring_option(segment)) {
      options.emplace_back(segment);
    } else if (parts.size() == 1 && key.empty() && !spells_number(segment)) {
      family.append("/").append(segment);
    } else if (!key.empty() && taken.insert(key).second) {
      parts.push_back({std::string(key), param_from_text(segment.substr(key.size() + 1))});
    } else {
      parts.push_back({fmt::format("arg{}", parts.size() - 1), param_from_text(segment)});
    }
  }
  parts.front().value = Value::text(family);
  if (!options.empty()) parts.push_back({"options", Value::text(join(options, "/"))});
  return parts;
}

}  // namespace

void add_name_parts(Fields& params) {
  const Value* name = find_field(params, "name");
  if (!name) return;
  Fields parts = name_parts(name->spelling());
  std::erase_if(parts, [&](const Field& part) { return find_field(params, part.name); });
  params.insert(std::ranges::find(params, "name", &Field::name) + 1, parts.begin(), parts.end());
}

// The parts are known by their values, so they are also found in rows that were saved and read again.
std::vector<bool> are_name_parts(const Fields& params) {
  std::vector<bool> found(params.size());
  const Value* family = find_field(params, "family");
  const Value* name = family ? find_field(params, "name") : nullptr;
  if (!name) return found;
  const Fields parts = name_parts(name->spelling());
  if (parts.front().value.canonical() != family->canonical()) return found;
  const FieldIndex index(parts);
  for (size_t i = 0; i < params.size(); ++i) {
    const Value* part = index.find(params[i].name);
    found[i] = part && part->canonical() == params[i].value.canonical();
  }
  return found;
}

Fields without_name_parts(const Fields& params) {
  const std::vector<bool> is_part = are_name_parts(params);
  Fields others;
  for (size_t i = 0; i < params.size(); ++i) {
    if (!is_part[i]) others.push_back(params[i]);
  }
  return others;
}

}  // namespace onward
