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

// Binds a value to a statement's parameter. SQLite has no NaN, so that becomes null. A list or a map becomes
// its JSON.
void bind_value(sqlite3_stmt* statement, int index, const Value& value);
// Returns one column of the row that the statement has just produced.
Value column_value(sqlite3_stmt* statement, int column);

// A temporary SQLite database for `onward sql`. The caller creates and fills tables, and then runs the user's
// query, after which the tables cannot change. One thread may use it at a time.
class Database {
 public:
  // Appends one row, with a value for each column. It must not outlive the Database.
  using Inserter = std::function<void(std::span<const Value> row)>;
  // The result of a query.
  struct Answer {
    Strings columns;
    std::vector<std::vector<Value>> rows;
  };

  static constexpr size_t kMaxColumns = 2000;

  Database();

  // Creates a table, and returns the function that fills it. SQL ignores case, so a column whose name differs
  // from an earlier one only in case gets a number after it.
  Inserter create(std::string_view table, const Strings& columns);
  // Runs one statement. Throws if it is malformed, or does anything but read.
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
