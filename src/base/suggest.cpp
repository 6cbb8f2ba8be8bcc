#include "base/suggest.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace onward {
namespace {

// Returns an edit distance in which swapping two neighbours counts once.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

std::optional<std::string> nearest(std::string_view word, const Strings& choices) {
  constexpr size_t kMaxWordLength = 80;
  const std::string typed = lower(word.substr(0, kMaxWordLength));
  std::optional<std::string> best;
  size_t best_distance = std::max<size_t>(2, typed.size() / 3 + 2);
  for (const std::string& choice : choices) {
    const std::string known = lower(choice.substr(0, kMaxWordLength));
    size_t distance = edit_distance(typed, known);
    if (distance >= std::max(typed.size(), known.size())) continue;
    const bool abbreviates = typed.starts_with(known) || known.starts_with(typed);
    if (abbreviates && std::min(typed.size(), known.size()) >= 3) distance = std::min<size_t>(distance, 2);
    if (distance < best_distance) {
      best_distance = distance;
      best = choice;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const Strings& choices, std::string_view intro) {
  constexpr size_t kMaxListed = 64;
  if (const auto close = nearest(word, choices)) return fmt::format("Did you mean '{}'?", *close);
  Strings listed = choices;
  if (listed.size() > kMaxListed) {
    listed.resize(kMaxListed);
    listed.emplace_back("...");
  }
  return fmt::format("{}: {}.", intro, listed.empty() ? "none" : join(listed, ", "));
}

}  // namespace onward
