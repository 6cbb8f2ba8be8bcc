#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "base/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace onward {

// SQLite has no NaN, so that becomes null; a list or a map becomes its JSON.
void bind_value(sqlite3_stmt* statement, int index, const Value& value);
Value column_value(sqlite3_stmt* statement, int column);

// Tables that last as long as this object, for one query of the user's.
class Database {
 public:
  using Inserter = std::function<void(std::span<const Value> row)>;
  struct Answer {
    Strings columns;
    std::vector<std::vector<Value>> rows;
  };

  static constexpr size_t kMaxColumns = 2000;

  Database();

  // SQL ignores case, so a name that differs from an earlier one only by that gets a number.
  Inserter create(std::string_view table, const Strings& columns);
  // One statement, which may only read these tables.
  Answer query(std::string_view sql);

 private:
  using Statement = std::shared_ptr<sqlite3_stmt>;

  Statement prepare(std::string_view& sql) const;
  Statement prepare_own(const std::string& sql) const;
  Error failure() const;

  std::shared_ptr<sqlite3> connection_;
  Strings names_;  // of all columns
};

}  // namespace onward
