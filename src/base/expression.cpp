#include "base/expression.h"

#include <sqlite3.h>

#include <algorithm>
#include <mutex>

#include "base/database.h"
#include "base/error.h"
#include "base/suggest.h"

namespace onward {
namespace {

constexpr int kMaxResultBytes = 1 << 20;

// Turns an expression into SQL in which each name is a bound parameter. A word's position says whether it
// is a name or a keyword, which is why a parameter may be called `group` or `end`.
class Translator {
 public:
  Translator(std::string_view text, const Strings& known, Expression::Others others, Strings& used)
      : rest_(text), known_(known), others_(others), used_(used) {}

  std::string translate() {
    while (!(rest_ = trim(rest_)).empty()) {
      const char c = rest_.front();
      if (c == '\'') {
        operand("'" + replace_all(take_quoted('\''), "'", "''") + "'");
      } else if (c == '"' || c == '`') {
        name(take_quoted(c));
      } else if (is_digit(c) || (c == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
        operand(take_number());
      } else if (is_word_char(c)) {
        word(take(std::ranges::find_if_not(rest_, is_word_char) - rest_.begin()));
      } else {
        symbol();
      }
    }
    if (sql_.empty()) throw bad_input("it is empty.");
    if (depth_ > 0) throw bad_input("a '(' is never closed.");
    if (wants_operand_) throw bad_input("it ends where a value should follow.");
    return sql_;
  }

 private:
  static bool is_word_char(char c) {
    return is_name_char(c) || c == '.' || static_cast<unsigned char>(c) >= 0x80;
  }

  std::string_view take(size_t length) { return take_front(rest_, length); }

  std::string take_quoted(char quote) {
    std::string content;
    do {
      const size_t end = rest_.find(quote, 1);
      if (end == std::string_view::npos) throw bad_input("the quote {} is never closed.", quote);
      content += take(end + 1).substr(1);
    } while (rest_.starts_with(quote));  // a doubled quote stands for one
    content.pop_back();
    return content;
  }

  std::string_view take_number() {
    size_t end = 1;
    const auto signs_exponent = [&] {
      return contains("+-", rest_.substr(end, 1)) && (rest_[end - 1] | ' ') == 'e';
    };
    while (end < rest_.size() && (is_word_char(rest_[end]) || signs_exponent())) ++end;
    return take(end);
  }

  void emit(std::string_view token, bool wants_operand) {
    sql_.append(token).append(" ");
    wants_operand_ = wants_operand;
    names_type_ = false;
  }
  void operand(std::string_view token) { emit(token, false); }

  void name(std::string_view text) {
    if (others_ == Expression::Others::refused && !contains(known_, text)) {
      throw bad_input("unknown name '{}'. {}", text,
                      suggest(text, known_, "Text goes in single quotes, and the names known here are"));
    }
    add_unique(used_, text);
    operand(fmt::format("?{}", std::find(used_.begin(), used_.end(), text) - used_.begin() + 1));
  }

  void word(std::string_view text) {
    const std::string keyword = lower(text);
    const bool is_call = trim(rest_).starts_with('(');
    if (!wants_operand_) {
      // After a value, NOT belongs to the operator that follows: NOT IN, NOT LIKE.
      emit(text, !names_type_ && !is_one_of(keyword, "end isnull notnull not null as collate"));
      names_type_ = is_one_of(keyword, "as collate");
      return;
    }
    if (!is_call && contains(known_, text)) return name(text);
    if (is_one_of(keyword, "select with values exists")) {
      throw bad_input("a query cannot be part of an expression.");
    } else if (is_call || is_one_of(keyword, "not case when distinct from")) {
      emit(text, true);
    } else if (is_one_of(keyword, "null true false")) {
      operand(text);
    } else {
      name(text);
    }
  }

  void symbol() {
    if (rest_.starts_with("&&")) throw bad_input("write 'and' for '&&'.");
    if (rest_.starts_with("**") || rest_.starts_with('^')) throw bad_input("write pow(a, b) for a power.");
    if (rest_.starts_with("//")) throw bad_input("write floor(a / b) for '//'.");
    if (rest_.starts_with("{{")) throw bad_input("write a parameter's bare name here, with no braces.");
    if (rest_.starts_with('[')) throw bad_input("write a list in round brackets: x in (1, 2).");
    for (const std::string_view pair : {"->>", "->", "<=", ">=", "<>", "!=", "==", "||", "<<", ">>"}) {
      if (rest_.starts_with(pair)) return emit(take(pair.size()), true);
    }
    const std::string_view token = take(1);
    if (!contains("()+-*/%,<>=&|~", token)) throw bad_input("'{}' has no meaning here.", token);
    if (token == "(") ++depth_;
    if (token == ")" && --depth_ < 0) throw bad_input("a ')' closes nothing.");
    if (token == "," && depth_ == 0) throw bad_input("write 'and' or 'or' for ','.");
    if (token == "/" && wants_operand_) throw bad_input("'/' has nothing to divide.");
    emit(token == "/" ? "* 1.0 /" : token, token != ")");
  }

  std::string_view rest_;
  const Strings& known_;
  Expression::Others others_;
  Strings& used_;
  std::string sql_;
  int depth_ = 0;
  bool wants_operand_ = true;
  bool names_type_ = false;
};

// A trial's identity depends on what expressions give, so they must give the same each time.
int refuse_unrepeatable(void* /*context*/, int action, const char* /*unused*/, const char* function,
                        const char* /*database*/, const char* /*trigger*/) {
  constexpr std::string_view kUnrepeatable =
      "random randomblob date time datetime julianday unixepoch strftime load_extension";
  return action == SQLITE_FUNCTION && is_one_of(function, kUnrepeatable) ? SQLITE_DENY : SQLITE_OK;
}

// All expressions share one connection, and `serve` has several threads, so every use holds this lock. It is
// recursive since a lookup may evaluate another expression.
std::unique_lock<std::recursive_mutex> lock_database() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void finalize_statement(sqlite3_stmt* statement) {
  const auto lock = lock_database();
  sqlite3_finalize(statement);
}

sqlite3* database() {
  static sqlite3* const shared = [] {
    sqlite3* opened = nullptr;
    if (sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr) !=
        SQLITE_OK) {
      throw cannot_go_on("SQLite did not start: {}.", sqlite3_errmsg(opened));
    }
    sqlite3_set_authorizer(opened, refuse_unrepeatable, nullptr);
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kMaxResultBytes);
    return opened;
  }();
  return shared;
}

}  // namespace

Expression::Expression(std::string_view text, const Strings& known, Others others) : text_(trim(text)) {
  try {
    const std::string sql = "select (" + Translator(text_, known, others, names_).translate() + ")";
    const auto lock = lock_database();
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
      std::string cause = sqlite3_errmsg(database());
      for (size_t i = 0; i < names_.size(); ++i) {
        cause = replace_all(cause, fmt::format("\"?{}\"", i + 1), "\"" + names_[i] + "\"");
      }
      throw bad_input("{}.",
                      replace_all(cause, "not authorized to use function", "a result would vary with"));
    }
    statement_.reset(statement, finalize_statement);
  } catch (const Error& error) {
    throw bad_input("bad expression \"{}\": {}", text_, error.what());
  }
}

Value Expression::evaluate(const Lookup& lookup) const {
  const auto lock = lock_database();
  sqlite3_stmt* statement = statement_.get();
  sqlite3_reset(statement);
  for (size_t i = 0; i < names_.size(); ++i) {
    bind_value(statement, static_cast<int>(i + 1), lookup(names_[i]));
  }
  if (sqlite3_step(statement) != SQLITE_ROW) {
    const std::string cause = sqlite3_errmsg(database());
    Fields inputs;
    for (const std::string& name : names_) inputs.push_back({name, lookup(name)});
    throw bad_input("the expression \"{}\" fails{}: {}.", text_,
                    inputs.empty() ? "" : " with " + describe_params(inputs), cause);
  }
  return column_value(statement, 0);
}

}  // namespace onward
