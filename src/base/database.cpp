#include "base/database.h"

#include <sqlite3.h>

#include <set>

#include "base/suggest.h"
#include "base/unicode.h"

namespace onward {
namespace {

int allow_only_reading(void* /*context*/, int action, const char* name, const char* /*detail*/,
                       const char* /*database*/, const char* /*trigger*/) {
  const bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
                     action == SQLITE_RECURSIVE;
  // Table-valued functions such as json_each ask for the second, though they change nothing.
  const bool describes = (action == SQLITE_PRAGMA && is_one_of(name, "table_info table_list")) ||
                         (action == SQLITE_UPDATE && is_one_of(name, "sqlite_master"));
  return reads || describes ? SQLITE_OK : SQLITE_DENY;
}

}  // namespace

void bind_value(sqlite3_stmt* statement, int index, const Value& value) {
  if (value.is(Value::Kind::null)) {
    sqlite3_bind_null(statement, index);
  } else if (value.is(Value::Kind::boolean)) {
    sqlite3_bind_int(statement, index, value.is_true() ? 1 : 0);
  } else if (const auto integer = value.as_integer()) {
    sqlite3_bind_int64(statement, index, *integer);
  } else if (value.is(Value::Kind::number)) {
    sqlite3_bind_double(statement, index, value.as_number());
  } else {
    const std::string text = value.is(Value::Kind::text) ? value.spelling() : value.to_json();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast.
    sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

Value column_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return Value::integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
      return Value::number(sqlite3_column_double(statement, column));
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return Value::text({text ? text : "", static_cast<size_t>(sqlite3_column_bytes(statement, column))});
  }
}

Database::Database() {
  // With no name, it spills to a temporary file when it outgrows its cache.
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2("", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened, sqlite3_close_v2);
  if (result != SQLITE_OK) throw failure();
  // Otherwise a misspelt "name" is silently taken for text.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_exec(opened, "pragma journal_mode = off; pragma cache_size = -262144; begin", nullptr, nullptr,
               nullptr);
}

Error Database::failure() const {
  return cannot_go_on("SQLite failed: {}.", sqlite3_errmsg(connection_.get()));
}

// Removes the first statement from `sql` and compiles it. Returns null if there is none.
Database::Statement Database::prepare(std::string_view& sql) const {
  sqlite3_stmt* statement = nullptr;
  const char* rest = nullptr;
  const int result =
      sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, &rest);
  if (result == SQLITE_AUTH) throw bad_input("a query may only read: start it with 'select' or 'with'.");
  if (result != SQLITE_OK) {
    constexpr std::string_view kNoSuchColumn = "no such column: ";
    const std::string_view cause = sqlite3_errmsg(connection_.get());
    if (!cause.starts_with(kNoSuchColumn)) throw bad_input("bad query: {}.", cause);
    const std::string column(cause.substr(kNoSuchColumn.size()));
    throw bad_input("bad query: {}. {}", cause,
                    contains(names_, column)
                        ? "Another table has a column of that name."
                        : suggest(column, names_, "Text goes in single quotes, and the columns are"));
  }
  sql.remove_prefix(rest - sql.data());
  return statement ? Statement(statement, sqlite3_finalize) : nullptr;
}

Database::Statement Database::prepare_own(const std::string& sql) const {
  std::string_view text = sql;
  return prepare(text);
}

Database::Inserter Database::create(std::string_view table, const Strings& columns) {
  std::set<std::string> taken;
  Strings quoted;
  for (const std::string& column : columns) {
    std::string name = printable(column);
    for (int number = 2; !taken.insert(lower(name)).second; ++number) {
      name = fmt::format("{}_{}", printable(column), number);
    }
    add_unique(names_, name);
    quoted.push_back("\"" + replace_all(name, "\"", "\"\"") + "\"");
  }
  if (sqlite3_step(prepare_own(fmt::format("create table {}({})", table, join(quoted, ","))).get()) !=
      SQLITE_DONE) {
    throw failure();
  }
  return [this, insert = prepare_own(fmt::format("insert into {} values({})", table,
                                                 join(Strings(columns.size(), "?"), ",")))](
             std::span<const Value> row) {
    for (size_t i = 0; i < row.size(); ++i) bind_value(insert.get(), static_cast<int>(i + 1), row[i]);
    if (sqlite3_step(insert.get()) != SQLITE_DONE) throw failure();
    sqlite3_reset(insert.get());
  };
}

Database::Answer Database::query(std::string_view sql) {
  sqlite3_exec(connection_.get(), "commit; pragma query_only = on", nullptr, nullptr, nullptr);
  sqlite3_set_authorizer(connection_.get(), allow_only_reading, nullptr);
  const Statement statement = prepare(sql);
  if (!statement) throw bad_input("the query is empty.");
  if (prepare(sql)) throw bad_input("give one query at a time.");

  Answer answer;
  const int width = sqlite3_column_count(statement.get());
  for (int i = 0; i < width; ++i) answer.columns.emplace_back(sqlite3_column_name(statement.get(), i));
  for (int result = 0; (result = sqlite3_step(statement.get())) != SQLITE_DONE;) {
    if (result != SQLITE_ROW) throw bad_input("the query failed: {}.", sqlite3_errmsg(connection_.get()));
    std::vector<Value>& row = answer.rows.emplace_back();
    for (int i = 0; i < width; ++i) row.push_back(column_value(statement.get(), i));
  }
  return answer;
}

}  // namespace onward
