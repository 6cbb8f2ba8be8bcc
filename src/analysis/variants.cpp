#include "analysis/variants.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/suggest.h"

namespace onward {
namespace {

Strings names_between_commas(const std::string& by) {
  Strings names;
  for (const std::string_view name : split(by, ',')) add_unique(names, trim(name));
  return names;
}

bool is_spelled(const Value& value, std::string_view text) {
  return value.spelling() == text || value.canonical() == Value::infer(text).canonical() ||
         (value.is(Value::Kind::null) && (text.empty() || text == "None"));
}

}  // namespace

Variants::Variants(const std::string& by, const std::vector<Row>& rows) {
  Strings known = names_in(rows, &Row::params);
  for (const char* field : {"scenario", "accelerator_model", "host", "source"}) add_unique(known, field);
  // A table's column may have a comma in its name.
  names_ = contains(known, by) ? Strings{by} : names_between_commas(by);
  for (const std::string& name : names_) {
    if (contains(known, name)) continue;
    throw bad_input("--by: no trial has the parameter '{}'. {}", name, suggest(name, known, "It takes"));
  }
}

Strings Variants::possible_names(const std::string& by) {
  Strings names = names_between_commas(by);
  add_unique(names, by);
  return names;
}

Value Variants::of(const Row& row) const {
  if (names_.size() == 1) return row.lookup(names_.front());
  std::vector<Value> values;
  for (const std::string& name : names_) values.push_back(row.lookup(name));
  return Value::list(std::move(values));
}

bool Variants::is_named_by(const Value& variant, const std::string& baseline) const {
  if (names_.size() == 1) return is_spelled(variant, baseline);
  size_t next = 0;
  return std::ranges::all_of(split(baseline, ','), [&](std::string_view piece) {
    const std::string_view name = trim(piece.substr(0, piece.find('=')));
    const bool has_name = contains(piece, "=") && contains(names_, name);
    const size_t position = has_name ? std::ranges::find(names_, name) - names_.begin() : next++;
    return position < names_.size() && is_spelled(variant.children()[position].value,
                                                  trim(piece.substr(has_name ? piece.find('=') + 1 : 0)));
  });
}

Value Variants::find(const std::string& baseline, const std::vector<Row>& rows) const {
  std::set<std::string> seen;
  Strings spellings;
  Strings matches;
  Value found;
  for (const Row& row : rows) {
    Value variant = of(row);
    // A variant's own spelling always names it, even if one of its values has a comma.
    if (variant.spelling() == baseline) return variant;
    if (!seen.insert(variant.canonical()).second) continue;
    spellings.push_back(variant.spelling());
    if (!is_named_by(variant, baseline)) continue;
    matches.push_back("'" + variant.spelling() + "'");
    found = variant;
  }
  if (matches.size() == 1) return found;
  if (matches.empty()) {
    throw bad_input("no row has {} = {}. {}", join(names_, ","), baseline,
                    suggest(baseline, without_duplicates(spellings), "Its values are"));
  }
  throw bad_input("--baseline {} fits several values of {}. Give one of {}.", baseline, join(names_, ","),
                  join(matches, ", "));
}

}  // namespace onward
