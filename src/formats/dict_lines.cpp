#include "formats/dict_lines.h"

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"

namespace onward {
namespace {

// Rewrites what Python's repr gives as JSON. It checks nothing: the JSON parser refuses what is malformed.
class PythonTranslator {
 public:
  PythonTranslator(std::string_view text, std::string& out) : rest_(text), out_(out) {}

  void translate() {
    while (!(rest_ = trim(rest_)).empty()) {
      const char c = rest_.front();
      if (c == '\'' || c == '"') {
        scalar(take_string(c), true);
      } else if (is_word_part(c)) {
        word(take(std::ranges::find_if_not(rest_, is_word_part) - rest_.begin()));
      } else {
        punctuation(take(1).front());
      }
    }
  }

 private:
  static bool is_word_part(char c) { return is_name_char(c) || c == '.' || c == '-' || c == '+'; }

  std::string_view take(size_t length) { return take_front(rest_, length); }

  std::string take_string(char quote) {
    std::string text;
    for (take(1); !rest_.empty() && rest_.front() != quote;) {
      if (rest_.starts_with("\\n") || rest_.starts_with("\\t")) {
        text += take(2).back() == 'n' ? '\n' : '\t';
        continue;
      }
      if (rest_.size() > 1 && rest_.front() == '\\' && contains("\\'\"", rest_.substr(1, 1))) take(1);
      text += take(1);
    }
    take(1);
    return text;
  }

  // Hugging Face's Trainer prints its numbers in quotes.
  void scalar(std::string_view text, bool is_quoted) {
    const auto number = parse_number(text);
    const bool is_key = trim(rest_).starts_with(':');
    if (!is_key && spells_number(text)) {
      out_ += json_number(text);
    } else if (!is_key && number && !std::isfinite(*number)) {
      out_ += json_number(spell_number(*number));
    } else {
      out_ += is_quoted || number ? json::quoted(text) : "?";
    }
  }

  void word(std::string_view text) {
    if (rest_.starts_with(
            '(')) {  // np.float64(0.5), tensor(0.5, device='cuda:0'): the first argument is the value
      take(1);
      open_ += 'c';
    } else if (rest_.starts_with('=') && open_.ends_with('c')) {
      if (out_.ends_with(',')) out_.pop_back();
      take(rest_.find(')'));
    } else if (is_one_of(text, "True False None")) {
      out_ += text == "None" ? "null" : lower(text);
    } else {
      scalar(text, false);
    }
  }

  void punctuation(char c) {
    if (c == '(') open_ += 't';
    if (contains(")]}", {&c, 1}) && out_.ends_with(',')) out_.pop_back();
    if (c != ')' || open_.empty()) return out_.push_back(c == '(' ? '[' : c);
    if (open_.back() == 't') out_ += ']';
    open_.pop_back();
  }

  std::string_view rest_;
  std::string& out_;
  std::string open_;  // each open round bracket: a tuple's or a call's
};

}  // namespace

const json::Node* DictLineParser::parse(std::string_view line) {
  const size_t start = line.find('{');
  const size_t end = line.rfind('}');
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return nullptr;
  line = line.substr(start, end + 1 - start);
  if (const json::Node* object = document_.parse(line)) return object;
  translated_.clear();
  PythonTranslator(line, translated_).translate();
  return document_.parse(translated_);
}

}  // namespace onward
