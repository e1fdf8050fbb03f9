// One SQLite connection, for one thread at a time. Values are always bound, never spliced in.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace drover {

/// The disk or the database failed, as opposed to one statement being refused.
class StorageError : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// The kind of one of the master's actors, and the subject of its StoreNews.
using Announcement = std::pair<std::string, std::string>;

struct SqlValue {
  template <class Number>
    requires std::integral<Number> || std::is_enum_v<Number>
  SqlValue(Number number) : value(static_cast<std::int64_t>(number)) {}
  SqlValue(std::string text) : value(std::move(text)) {}
  SqlValue(std::string_view text) : value(std::string(text)) {}
  SqlValue(const Digest& digest) : value(digest.hex()) {}
  SqlValue(Duration duration) : value(duration.count()) {}
  SqlValue(Timestamp time) : SqlValue(time.time_since_epoch()) {}
  template <class T>
  SqlValue(const std::optional<T>& maybe) {
    if (maybe) {
      value = SqlValue(*maybe).value;
    }
  }

  std::variant<std::monostate, std::int64_t, std::string> value;
};

/// The current row of a query. Each call takes the next column.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  template <class Number>
  Number number() {
    return static_cast<Number>(integer());
  }
  std::string text();
  Digest digest() { return Digest::from_hex(text()).value(); }
  Timestamp time() { return Timestamp(Duration(integer())); }
  /// Takes the next column only if it is null.
  bool skip_null();
  /// Of whatever type it has. Good until the next row.
  sqlite3_value* value();

 private:
  std::int64_t integer();

  sqlite3_stmt* statement_;
  int column_ = 0;
};

class Sql {
 public:
  using Values = std::initializer_list<SqlValue>;

  explicit Sql(const fs::path& file);

  void run_script(const std::string& statements);
  /// Returns the number of rows changed.
  std::int64_t run(const std::string& statement, Values values = {});

  template <class Read>
  auto all(const std::string& query, Values values, Read read) {
    std::vector<std::invoke_result_t<Read, Row&>> found;
    for (const Cursor cursor = start(query, values); step(cursor);) {
      Row row(cursor.get());
      found.push_back(read(row));
    }
    return found;
  }

  template <class Read>
  auto one(const std::string& query, Values values, Read read) {
    auto found = all(query, values, read);
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  /// For values whose number isn't known in advance. `read` may be empty if there are no rows.
  void each(const std::string& query, std::span<const SqlValue> values,
            const std::function<void(Row&)>& read);

  /// The first column of the first row, or zero.
  std::int64_t number(const std::string& query, Values values = {});
  bool in_transaction() const;
  sqlite3* handle() const { return connection_.get(); }

  /// Once the change is committed, an actor is told that it has work.
  void announce(Announcement news) { news_.insert(std::move(news)); }
  std::set<Announcement> take_news() { return std::exchange(news_, {}); }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  using Cursor = Statement;  ///< Resets its statement, where Statement finalises it.

  Cursor start(const std::string& text, std::span<const SqlValue> values);
  bool step(const Cursor& cursor);
  void check(int code) const;

  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement> statements_;
  std::set<Announcement> news_;
};

}  // namespace drover
