#include "diagnosis/logs/cited_text.h"

#include <algorithm>
#include <optional>

#include "base/pattern.h"
#include "base/text.h"

namespace onward {
namespace {

// Text in quotes of any style. An apostrophe inside a word is no quote, and an open quote runs to the end.
constexpr std::string_view kQuotation =
    R"re((?:^|\W)(b?'(?:\b'\b|\\.|[^'\\])*'?|b?"(?:\\.|[^"\\])*"?|‘[^’]*’?|`[^`']*[`']?))re";

// A quotation is an error's own message if the text before it ends in one of these ways.
constexpr std::string_view kIntroducesMessage =
    // The start of the line, or the argument of an exception.
    R"((?i)(^(\[[^\]]*\]:? ?)*\W*|(?-i:\b[A-Z]\w*)\()"
    // A word for a failure or for its message, perhaps with an error code.
    R"(|(error|exception|fail|fatal|panic|abort|crash|raised|caught|instance|message|msg|reason|detail|description|cause)"
    R"(|status|returned|traceback|exc_info|\b(err|stderr|what|log|event)\b)\w*( (of|with|was|is|at|to))?\W*\d*\W*)"
    // A task that failed.
    R"(|(fail\w*|error|unable|n[o']t)( \w+)? (load|run|start|init|creat|launch|execut|train|generat)\w*( [\w./-]+){0,3}: )$)";

// The label that a program puts before a model's input or output. A number after it is a length.
constexpr std::string_view kTextLabel =
    R"((?i)((?:\b(?:prompt|question|instruction|answer|completion|(?:generated|input) text)|(?:^|\]:? )(?:user|human|assistant|input|Q|A)))"
    R"((?: ?[#\[]?\d+(?:/\d+)?\]?)?:|\[(?:prompt|user|INST)(?: \d+)?\]|<\|user\|>)(?: *[^\d ]| *$))";

// A question or a request, which a person wrote and no program does. It runs to the end of the line.
constexpr std::string_view kHumanWords =
    R"((?i)\b(why|how|what (is|does|causes))\b.*\?.*|\b((?-i:I) (got|get|see|saw|keep|am)|explain (this|the|why))\b.*)";

// Returns the length of the line up to the end of its label, if the rest is a model's input or output.
std::optional<size_t> end_of_label(std::string_view line) {
  static const Pattern label(kTextLabel),
      reports_failure(R"((?i)error|exception|fail|fatal|unable|n[o']t\b|oom|memory)");
  std::optional<std::string_view> first;
  label.for_each_capture(line, [&](std::string_view found) { first = first.value_or(found); });
  if (!first) return std::nullopt;
  // In "Error while processing the prompt: ...", the rest is the error.
  const size_t start = first->data() - line.data();
  return reports_failure.is_in(line.substr(0, start)) ? std::nullopt : std::optional(start + first->size());
}

bool is_error_message(std::string_view line, size_t start, size_t end) {
  constexpr size_t kContextBytes = 100;
  // In "'x' is not a member of 'std'", the quotation is what the error is about.
  static const Pattern introduces(kIntroducesMessage),
      is_subject(R"(^ (((is|was|does|has) )?(not?\b|un(de|kn))))");
  const size_t before = std::min(start, kContextBytes);
  return introduces.is_in(line.substr(start - before, before)) &&
         !is_subject.is_in(line.substr(end, kContextBytes));
}

std::string without_quotations(std::string_view line, bool is_from_compiler) {
  static const Pattern quotation(kQuotation), names_library(R"((?i)alloc|cuda|\bhip|nccl)");
  std::string kept;
  size_t copied = 0;
  bool is_from_library = false;
  quotation.for_each_capture(line, [&](std::string_view quoted) {
    const size_t start = quoted.data() - line.data();
    const std::string_view between = line.substr(copied, start - copied);
    copied = start + quoted.size();
    // An allocator or a GPU's library quotes its error strings with no introduction.
    is_from_library = is_from_library || names_library.is_in(between);
    const bool is_own = !is_from_compiler && (is_from_library || is_error_message(line, start, copied));
    kept.append(between).append(is_own ? quoted : "''");
  });
  return kept.append(line.substr(copied));
}

}  // namespace

std::string without_cited_text(std::string_view line) {
  static const Pattern human_words(kHumanWords), has_column(R"(:\d+:\d+: )"),
      identifier(R"(\b(\w*(_|[a-z][A-Z])\w*|E[A-Z]+)\b)");
  const bool is_from_compiler = is_compiler_message(line);
  const std::string kept =
      without_quotations(line.substr(0, end_of_label(line).value_or(line.size())), is_from_compiler);
  // A program's own error macro prints a file and a line too, but only a compiler knows the column.
  return is_from_compiler && has_column.is_in(line) ? identifier.removed_from(kept)
                                                    : human_words.removed_from(kept);
}

bool is_label_of_cited_text(std::string_view line) { return end_of_label(line) == line.size(); }

bool is_compiler_message(std::string_view line) {
  static const Pattern message(
      R"(\w\.\w+((:\d+){1,2}|\(\d+(,\d+)?\)): +((fatal )?error|warning|note|remark|required from)\b|\w\.\w+: In \w)");
  return message.is_in(line);
}

}  // namespace onward
