#include "actors/master/store/sql.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>

#include "messages/result.hpp"

namespace drover {

constexpr int busy_patience_ms = 5000;

std::int64_t Row::integer() { return sqlite3_column_int64(statement_, column_++); }

std::string Row::text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++));
  return size == 0 ? std::string() : std::string(bytes, size);
}

bool Row::skip_null() {
  const bool is_null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  column_ += is_null ? 1 : 0;
  return is_null;
}

sqlite3_value* Row::value() { return sqlite3_column_value(statement_, column_++); }

Sql::Sql(const fs::path& file) : file_(file), connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(file.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check(code);
  sqlite3_busy_timeout(opened, busy_patience_ms);
  run_script("PRAGMA temp_store = MEMORY");
}

void Sql::run_script(const std::string& statements) {
  check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Sql::run(const std::string& statement, Values values) {
  for (const Cursor cursor = start(statement, values); step(cursor);) {
  }
  return sqlite3_changes64(connection_.get());
}

void Sql::each(const std::string& query, std::span<const SqlValue> values,
               const std::function<void(Row&)>& read) {
  for (const Cursor cursor = start(query, values); step(cursor);) {
    Row row(cursor.get());
    read(row);
  }
}

std::int64_t Sql::number(const std::string& query, Values values) {
  return one(query, values, [](Row& row) { return row.number<std::int64_t>(); }).value_or(0);
}

bool Sql::in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

Sql::Cursor Sql::start(const std::string& text, std::span<const SqlValue> values) {
  auto cached = statements_.find(text);
  if (cached == statements_.end()) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v3(connection_.get(), text.c_str(), -1, SQLITE_PREPARE_PERSISTENT,
                             &prepared, nullptr));
    cached = statements_.emplace(text, Statement(prepared, sqlite3_finalize)).first;
  }
  Cursor cursor(cached->second.get(), sqlite3_reset);
  int index = 0;
  for (const auto& [value] : values) {
    ++index;
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(cursor.get(), index, *number));
    } else if (const auto* words = std::get_if<std::string>(&value)) {
      // The values outlive the cursor, so SQLite needs no copy.
      check(sqlite3_bind_text64(cursor.get(), index, words->data(), words->size(), SQLITE_STATIC,
                                SQLITE_UTF8));
    } else {
      check(sqlite3_bind_null(cursor.get(), index));
    }
  }
  return cursor;
}

bool Sql::step(const Cursor& cursor) {
  const int code = sqlite3_step(cursor.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) {
    check(code);
  }
  return code == SQLITE_ROW;
}

void Sql::check(int code) const {
  if (code == SQLITE_OK) {
    return;
  }
  std::string message = fmt::format("{}: {}", file_.string(), sqlite3_errmsg(connection_.get()));
  if (code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_TOOBIG) {
    throw Error(Error::Kind::unavailable, message);
  }
  if (const int cause = sqlite3_system_errno(connection_.get());
      cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
    message += fmt::format(" ({})", std::generic_category().message(cause));
  }
  throw StorageError(message);
}

}  // namespace drover
