#include "core/failure_streak.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace onward {
namespace {

std::string without_word(std::string text, const std::string& word) {
  for (size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string::npos;) {
    const size_t end = at + word.size();
    const bool whole = (at == 0 || !is_letter(text[at - 1])) && (end == text.size() || !is_letter(text[end]));
    if (whole) {
      text.erase(at, word.size());
    } else {
      ++at;
    }
  }
  return text;
}

}  // namespace

std::string failure_likeness(const Trial& trial) {
  const Attempt* attempt = trial.latest();
  if (!attempt) return *trial.reason;
  const Facts& facts = attempt->facts;
  std::string evidence = trial.evidence();
  for (const Field& param : unpack_params(trial.def.params)) {
    if (param.value.is(Value::Kind::text)) evidence = without_word(evidence, param.value.spelling());
  }
  // Numbers, addresses and temporary names differ between any two launches.
  std::string words;
  for (const std::string_view word : split_words(evidence)) {
    if (std::ranges::none_of(word, is_digit) && !contains(word, "/tmp")) {
      std::ranges::copy_if(word, std::back_inserter(words), is_letter);
    }
  }
  return fmt::format("{} {} {} {}", name_of(trial.status), facts.exit_code.value_or(-1),
                     facts.signal.value_or(-1), words);
}

void FailureStreak::note_launch(TrialId trial) {
  if (undecided_ && first_.size() < kLength && std::ranges::find(first_, trial) == first_.end()) {
    first_.push_back(trial);
  }
}

void FailureStreak::note_finished(const Trial& trial) {
  if (!undecided_ || std::ranges::find(first_, trial.def.id) == first_.end()) return;
  const bool quick_failure =
      trial.status == Status::failed && trial.latest()->facts.wall.value_or(Duration()) < kQuick;
  if (quick_failure && failed_ == 0) likeness_ = failure_likeness(trial);
  const bool continues = quick_failure && failure_likeness(trial) == likeness_;
  if (continues) ++failed_;
  undecided_ = continues && !tripped();
}

}  // namespace onward
