// A store as a set of rows in JSON, which is how masters share it. Nothing here knows any one
// table, so a migration needs no second spelling.
//
// A text that isn't UTF-8, or holds a NUL, stands as {"hex": DIGITS}.
#pragma once

#include <functional>

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"

namespace drover {

/// Reads and writes the rows of a store whose tables no longer change.
class Rows {
 public:
  explicit Rows(Sql& sql);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  void each(const std::function<void(SharedRow)>& take) const;
  /// It runs no trigger, then or later: what those did comes as rows too.
  void put(const SharedRow& row) const;

  /// From now on, notes each row that a statement touches.
  void watch();
  /// Those rows as they are now, whether or not their changes were undone.
  std::vector<SharedRow> touched() const;
  void forget_touched() { touched_.clear(); }

 private:
  struct Table {
    std::vector<std::string> columns;
    std::vector<std::string> key;
    std::vector<int> key_places;  ///< Among the columns. Empty if the key is the rowid.
    std::string select;           ///< The key, and then the columns.
    std::string where;
    std::string insert;  ///< The same.
  };

  Table describe(const std::string& name, bool has_rowid) const;
  void each_of(const std::string& name, const std::function<void(SharedRow)>& take) const;
  static SharedRow read(const std::string& name, const Table& table, Row& row);
  void note(const std::string& name, bool is_new, std::int64_t rowid);

  Sql& sql_;
  std::map<std::string, Table> tables_;
  std::set<std::pair<std::string, std::string>> touched_;  ///< Tables and keys.
};

}  // namespace drover
