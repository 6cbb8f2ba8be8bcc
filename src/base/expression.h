#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/value.h"

struct sqlite3_stmt;

namespace onward {

// An SQLite expression over named values, in which division is never integer division.
class Expression {
 public:
  using Lookup = std::function<Value(const std::string& name)>;

  // What to make of a name that is not among those known.
  enum class Others { refused, allowed };

  // Throws if `text` is malformed.
  Expression(std::string_view text, const Strings& known, Others others = Others::refused);

  const std::string& text() const { return text_; }
  const Strings& names() const { return names_; }

  Value evaluate(const Lookup& lookup) const;
  bool holds(const Lookup& lookup) const { return evaluate(lookup).is_true(); }

 private:
  std::string text_;
  Strings names_;
  std::shared_ptr<sqlite3_stmt> statement_;
};

}  // namespace onward
