#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/value.h"

struct sqlite3_stmt;

namespace onward {

// A compiled SQLite expression over named values, as used by `skip_if`, `derive` and `--where`. Division is
// never integer division. Any thread may evaluate it, but all evaluations share one lock.
class Expression {
 public:
  // Returns the value of a name that the expression uses.
  using Lookup = std::function<Value(const std::string& name)>;

  // Says whether the expression may use names that are not among the known ones.
  enum class Others { refused, allowed };

  // Throws if `text` is malformed.
  Expression(std::string_view text, const Strings& known, Others others = Others::refused);

  const std::string& text() const { return text_; }
  // Returns the names that the expression uses, each once.
  const Strings& names() const { return names_; }

  // Returns the expression's value. Throws if SQLite fails, as it does on an overflow.
  Value evaluate(const Lookup& lookup) const;
  bool holds(const Lookup& lookup) const { return evaluate(lookup).is_true(); }

 private:
  std::string text_;
  Strings names_;
  std::shared_ptr<sqlite3_stmt> statement_;
};

}  // namespace onward
