#include "diagnosis/likeness.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/pattern.h"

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

// These parts of a line differ between two launches, and have letters in them. They are removed in this
// order.
constexpr std::array kVaryingParts{
    // A progress bar that the message cut short, and a launcher's note on repeats.
    R"(^.*\d%\|[^\]]*\]|\[repeated \d+x[^\]]*\])",
    // A temporary name.
    R"(/tmp/[^/\s'"]+|\btmp[\w.]{6,})",
    // A host's name with a number in it, before a port or a pid.
    R"(\b[\w-]*\d[\w-]*(\.[a-z]{4,})*:\d+\b)",
    // A folder with a number in its name, which is often a trial's or a run's.
    R"([^/\s'"]*\d[^/\s'"]*/)",
    // An address, a UUID, a hash, or an id in which digits and letters alternate.
    R"(\b(0x[[:alnum:]]+|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:xdigit:]]{7,})\b)"
    R"(|\b([[:alnum:]]*\d[a-zA-Z]+\d[[:alnum:]]*|[[:alnum:]]{2,}\d[[:alnum:]]{4,}[a-z]|[[:alnum:]]{4,}\d[[:alnum:]]{2,}[a-z])\b)",
    // A size or a duration with its unit, and the names in a date.
    R"((?i)\b\d[\d.,]* ?([kmgtpe]i?b?|bytes?|[mun]?s|sec(ond)?s?|min(ute)?s?|h(ours?)?)\b)"
    R"(|\b((mon|tue|wed|thu|fri|sat|sun),? )?(\d+ )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) +\d|\d ?[AP]M\b)",
};

// Numbers that name something: a status or an error code, a library's version, an architecture, a type of
// number, and a line of source code.
constexpr std::string_view kNamingNumber =
    R"((?i:\b(http(/[\d.]+)?|status|(status_)?code|errno|(http)?error|signal|xid)\W{1,3}\d{1,3}\b))"
    R"(|\b[45]\d\d:? ((Client|Server) Error|[A-Z][a-z]+)|\.so(\.\d+)+|\b(GLIBC\w*|CXXABI|sm|compute)_[\d.]+)"
    R"(|\b(b?float|u?int|[bf][fp])\d+|\.(c|cc|cpp|cu|cuh|h|hpp|rs|go):\d+)";

// A line too long to keep was cut in the middle, at a place that depends on the lengths of its numbers.
void drop_words_near_cut(Strings& words) {
  constexpr ptrdiff_t kFirstWords = 12;
  constexpr ptrdiff_t kLastWords = 6;
  if (contains(words, "…") && std::ssize(words) > kFirstWords + kLastWords) {
    words.erase(words.begin() + kFirstWords, words.end() - kLastWords);
  }
}

}  // namespace

std::string evidence_likeness(std::string_view evidence) {
  static const std::vector<Pattern> varying_parts(kVaryingParts.begin(), kVaryingParts.end());
  static const Pattern naming_number(fmt::format("({})", kNamingNumber));
  std::string text(evidence);
  for (const Pattern& part : varying_parts) text = part.removed_from(text);
  Strings words;
  for (const std::string_view word : split_words(text)) {
    std::string letters(word);
    // Bytes outside ASCII are the letters of other scripts.
    std::erase_if(letters, [](char c) { return !is_letter(c) && static_cast<unsigned char>(c) < 0x80; });
    if (!letters.empty()) words.push_back(std::move(letters));
  }
  drop_words_near_cut(words);
  naming_number.for_each_capture(text, [&](std::string_view number) { words.emplace_back(number); });
  return join(words, " ");
}

std::string failure_likeness(const Trial& trial) {
  const Attempt* attempt = trial.latest();
  if (!attempt) return *trial.reason;
  const AttemptResult& result = attempt->result;
  std::string evidence = trial.evidence();
  for (const Field& param : unpack_params(trial.def.params)) {
    if (param.value.is(Value::Kind::text)) evidence = without_word(evidence, param.value.spelling());
  }
  return fmt::format("{} {} {} {}", name_of(trial.status), result.exit_code.value_or(-1),
                     result.signal.value_or(-1), evidence_likeness(evidence));
}

}  // namespace onward
