#include "spec/shell_scan.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace onward {
namespace {

using Context = ShellSlot::Context;
using Allows = ShellSlot::Allows;

// Stands for a placeholder while a script is scanned. No spec can hold this byte.
constexpr char kHole = '\0';
constexpr size_t kMaxNesting = 100;

std::string with_holes(const Template& script) { return join(script.literals, {&kHole, 1}); }
bool is_in(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool ends_word(char c) { return is_in(c, " \t\n;&|()<>"); }

// A recursive walk through bash's quoting, exact enough to say what surrounds each placeholder.
class Scanner {
 public:
  explicit Scanner(const Template& script) : script_(script), text_(with_holes(script)) {}

  std::vector<ShellSlot> scan() {
    commands(false);
    return std::move(slots_);
  }

 private:
  struct HereDocument {
    std::string delimiter;
    bool strips_tabs;
  };

  bool at_end() const { return at_ >= text_.size(); }
  bool take(std::string_view token) {
    if (at_end() || text_.compare(at_, token.size(), token) != 0) return false;
    at_ += token.size();
    return true;
  }

  void skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) {
    }
  }

  Error refusal(std::string_view place, std::string_view advice) const {
    return bad_input("{{{{{}}}}} stands {}, where the shell would take its value for code. {}",
                     script_.placeholders[slots_.size()].name, place, advice);
  }

  void hole(Context context) {
    size_t name_start = at_;
    while (name_start > 0 && is_name_char(text_[name_start - 1])) --name_start;
    const char before_name = name_start > 0 ? text_[name_start - 1] : ' ';
    const char previous = at_ > 0 ? text_[at_ - 1] : ' ';
    const char next = at_ + 1 < text_.size() ? text_[at_ + 1] : ' ';
    const bool quoted_by_shell = context != Context::bare && context != Context::double_quotes;
    if (previous == '$' && !quoted_by_shell && (at_ < 2 || !is_in(text_[at_ - 2], "\\$"))) {
      throw refusal("right after '$'", "Remove the '$', or write '\\$' for a dollar sign.");
    }
    const bool escaped_previous = at_ >= 2 && text_[at_ - 2] == '\\' && previous != '\n';
    const bool alone = context == Context::bare && ends_word(previous) && previous != ')' &&
                       !escaped_previous && ends_word(next);
    const bool glued =
        is_in(before_name, "$~") || before_name == kHole || (context == Context::bare && is_in(next, "<>(="));
    slots_.push_back({.context = context, .alone = alone, .glued = glued});
    ++at_;
  }

  // Imposes `allows` on the slots from `first` on.
  void restrict(size_t first, Allows allows, std::string_view inside) {
    for (size_t i = first; i < slots_.size(); ++i) {
      if (slots_[i].allows >= allows) continue;
      slots_[i].allows = allows;
      slots_[i].inside = inside;
    }
  }

  void escaped_character() {
    if (!at_end() && text_[at_] == kHole) {
      throw refusal("right after a backslash", "Remove the backslash, or double it.");
    }
    ++at_;
  }

  void literal_until(char end, Context context, bool has_escapes) {
    while (!at_end() && !take({&end, 1})) {
      if (text_[at_] == kHole) {
        hole(context);
      } else if (text_[at_++] == '\\' && has_escapes) {
        escaped_character();
      }
    }
  }

  // Reads up to the `close` that matches an `open` just taken.
  void bracketed(char open, char close, Context context) {
    for (int depth = 1; !at_end() && depth > 0;) {
      if (text_[at_] == open) ++depth;
      if (text_[at_] == close) --depth;
      piece(context);
    }
  }

  // One character, quotation or expansion.
  void piece(Context context) {
    if (++nesting_ > kMaxNesting) {
      throw bad_input("the command nests deeper than {} levels.", kMaxNesting);
    }
    const size_t first = slots_.size();
    const bool bare = context == Context::bare;
    if (text_[at_] == kHole) {
      hole(context);
    } else if (take("\\")) {
      escaped_character();
    } else if (bare && take("'")) {
      literal_until('\'', Context::single_quotes, false);
    } else if (bare && take("$'")) {
      literal_until('\'', Context::ansi_quotes, true);
    } else if (take("\"")) {
      while (!at_end() && !take("\"")) piece(Context::double_quotes);
    } else if (take("`")) {
      literal_until('`', context, true);
      restrict(first, Allows::plain_word, "backquotes");
    } else if (text_.compare(at_, 3, "$((") == 0 && take("$(")) {
      bracketed('(', ')', Context::bare);
      restrict(first, Allows::number, "$(( ))");
    } else if (take("$[")) {
      bracketed('[', ']', Context::bare);
      restrict(first, Allows::number, "$[ ]");
    } else if (take("$(")) {
      commands(true);
    } else if (take("${")) {
      while (!at_end() && !take("}")) piece(context);
      restrict(first, Allows::plain_word, "${ }");
    } else if (!take("$$")) {
      ++at_;
    }
    --nesting_;
  }

  std::string_view word() {
    const size_t start = at_;
    const size_t first = slots_.size();
    while (!at_end() && !ends_word(text_[at_])) {
      const bool is_subscript =
          text_[at_] == '[' && std::all_of(&text_[start], &text_[at_], is_name_char) && assigns_element();
      if (is_subscript && take("[")) {
        bracketed('[', ']', Context::bare);
        restrict(first, Allows::number, "an array's index");
      } else {
        piece(Context::bare);
      }
    }
    return std::string_view(text_).substr(start, at_ - start);
  }

  bool assigns_element() const {
    size_t close = at_;
    for (int depth = 1; depth > 0 && (close = text_.find_first_of("[]\n", close + 1)) != std::string::npos;) {
      depth += text_[close] == '[' ? 1 : -1;
    }
    return close != std::string::npos &&
           (text_.compare(close, 2, "]=") == 0 || text_.compare(close, 3, "]+=") == 0);
  }

  void here_document_header() {
    HereDocument document{"", take("-")};
    skip_blanks();
    if (text_.find(kHole, at_) < text_.find_first_of(" \t\n;&|)", at_)) {
      throw refusal("in a here-document's delimiter", "Use a fixed one.");
    }
    for (const char c : word()) {
      if (!is_in(c, "'\"\\")) document.delimiter += c;
    }
    here_documents_.push_back(std::move(document));
  }

  void here_document_bodies() {
    for (const HereDocument& document : std::exchange(here_documents_, {})) {
      for (bool ended = false; !ended && !at_end();) {
        std::string_view line = std::string_view(text_).substr(at_, text_.find('\n', at_) - at_);
        at_ += line.size() + 1;
        if (is_in(kHole, line)) {
          throw refusal("in a here-document", "Pass it in a variable, under 'env', and use that there.");
        }
        while (document.strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
        ended = line == document.delimiter;
      }
    }
  }

  // Constructs that are known by a word, and that change what the words after it mean.
  struct Clause {
    bool at_command = true;
    bool names_follow = false;
    int open_cases = 0;  // inside these a ')' ends a pattern
    std::optional<size_t> test_start;
    bool test_is_arithmetic = false;
    std::optional<size_t> let_start;
  };

  void note_word(std::string_view text, Clause& clause) {
    if (clause.at_command && text == "case" && !clause.names_follow) ++clause.open_cases;
    if (clause.at_command && text == "esac" && clause.open_cases > 0) --clause.open_cases;
    if (clause.at_command && text == "let") clause.let_start = slots_.size();
    if (clause.let_start) restrict(*clause.let_start, Allows::number, "let");
    if (text == "[[") clause.test_start = slots_.size();
    if (clause.test_start && is_one_of(text, "-eq -ne -lt -le -gt -ge -v")) clause.test_is_arithmetic = true;
    if (clause.test_start && text == "]]") {
      if (clause.test_is_arithmetic) restrict(*clause.test_start, Allows::number, "an arithmetic [[ ]]");
      clause.test_start.reset();
      clause.test_is_arithmetic = false;
    }
    const bool is_prefix =
        is_shell_keyword(text) || is_one_of(text, "command builtin") || contains(text, "=");
    clause.at_command = clause.at_command && (is_prefix || clause.names_follow);
    clause.names_follow = clause.at_command && is_one_of(text, "function for select");
  }

  // Reads commands to the end, or in a substitution to its ')'.
  void commands(bool in_substitution) {
    Clause clause;
    for (int depth = 0; !at_end();) {
      const size_t first = slots_.size();
      if (take(" ") || take("\t") || take("\\\n") || take("<<<")) continue;
      if (take("<<")) {
        here_document_header();
      } else if (!clause.test_start && (at_ == 0 || text_[at_ - 1] != ')') && take("#")) {
        while (!at_end() && text_[at_] != '\n') text_[at_] == kHole ? hole(Context::bare) : void(++at_);
      } else if (take(">&")) {
        skip_blanks();
        word();  // bash expands this word twice
        restrict(first, Allows::plain_word, "the target of '>&'");
      } else if (text_.compare(at_, 2, "((") == 0 && take("(")) {
        bracketed('(', ')', Context::bare);
        restrict(first, Allows::number, "(( ))");
      } else if (!ends_word(text_[at_])) {
        note_word(word(), clause);
      } else if (const char c = text_[at_++]; !is_in(c, "<>")) {
        if (c == '\n') here_document_bodies();
        if (c == ')' && in_substitution && depth == 0 && clause.open_cases == 0) return;
        if (clause.open_cases == 0) depth += c == '(' ? 1 : c == ')' ? -1 : 0;
        clause.at_command = true;
        clause.let_start.reset();
      }
    }
  }

  const Template& script_;
  std::string text_;
  size_t at_ = 0;
  size_t nesting_ = 0;
  std::vector<ShellSlot> slots_;
  std::vector<HereDocument> here_documents_;
};

bool needs_shell_as_program(const Template& word) {
  constexpr std::string_view kBuiltins =
      ". : alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs "
      "disown echo enable eval exec exit export fc fg getopts hash help history jobs kill let local logout "
      "mapfile popd printf pushd pwd read readarray readonly return set shift shopt source suspend test "
      "times trap type typeset ulimit umask unalias unset wait";
  const std::string& start = word.literals.front();
  if (contains(join(word.literals, ""), "=")) return true;
  return word.placeholders.empty() && (is_shell_keyword(start) || is_one_of(start, kBuiltins));
}

}  // namespace

bool is_shell_keyword(std::string_view word) {
  return is_one_of(
      word, "! { } case coproc do done elif else esac fi for function if in select then time until while");
}

std::vector<ShellSlot> scan_shell(const Template& script) { return Scanner(script).scan(); }

std::optional<std::vector<Template>> words_without_shell(const Template& script) {
  const std::string text = with_holes(script);
  std::vector<Template> words;
  auto placeholder = script.placeholders.begin();
  char quote = ' ';
  bool in_word = false;
  for (const char c : trim(text)) {
    if (quote == ' ' && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == kHole) {
      // Only the shell keeps "{{list}}" in one piece, and "{{flag?x}}" as an empty argument.
      if (quote != ' ') return std::nullopt;
      words.back().placeholders.push_back(*placeholder++);
      words.back().literals.emplace_back();
    } else if (c == quote && quote != ' ') {
      quote = ' ';
    } else if (quote == ' ' && is_in(c, "'\"")) {
      quote = c;
    } else if (quote == '\'' || !is_in(c, quote == '"' ? "$`\\" : "$`\\|&;<>()*?[]{}~#!\n")) {
      words.back().literals.back() += c;
    } else {
      return std::nullopt;
    }
  }
  if (quote != ' ' || words.empty() || needs_shell_as_program(words.front())) return std::nullopt;
  return words;
}

}  // namespace onward
