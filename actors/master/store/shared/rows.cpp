#include "actors/master/store/shared/rows.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "config/wording.hpp"

namespace drover {
namespace {

using Json = nlohmann::json;

/// SQLite's own table of the last ids. It reports no change, and makes its rows by itself.
const std::string sequences = "sqlite_sequence";

Json json_of(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL || type == SQLITE_INTEGER) {
    return type == SQLITE_NULL ? Json() : Json(sqlite3_value_int64(value));
  }
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
  const std::string text(bytes, bytes + sqlite3_value_bytes(value));
  return wording::is_utf8(text) && text.find('\0') == std::string::npos
             ? Json(text)
             : Json{{"hex", boost::algorithm::hex(text)}};
}

SqlValue value_of(const Json& json) {
  if (json.is_string() || json.is_object()) {
    return json.is_string() ? json.get<std::string>()
                            : boost::algorithm::unhex(json.at("hex").get<std::string>());
  }
  return json.is_null() ? std::nullopt : std::optional(json.get<std::int64_t>());
}

std::vector<SqlValue> values_in(const std::string& key) {
  std::vector<SqlValue> values;
  for (const Json& part : Json::parse(key)) {
    values.push_back(value_of(part));
  }
  return values;
}

}  // namespace

Rows::Rows(Sql& sql) : sql_(sql) {
  for (const auto& [name, has_rowid] : sql.all(
           "SELECT name, NOT wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table' "
           "AND (name NOT GLOB 'sqlite_*' OR name = ?)",
           {sequences}, [](Row& row) {
             return std::pair<std::string, bool>{row.text(), row.number<bool>()};
           })) {
    tables_.emplace(name, describe(name, has_rowid && name != sequences));
  }
}

Rows::~Rows() { sqlite3_preupdate_hook(sql_.handle(), nullptr, nullptr); }

Rows::Table Rows::describe(const std::string& name, bool has_rowid) const {
  Table table;
  sql_.each("SELECT cid, name, pk FROM pragma_table_info(?)", std::vector<SqlValue>{name},
            [&](Row& row) {
              const int place = row.number<int>();
              table.columns.push_back(row.text());
              if (name == sequences ? place == 0 : !has_rowid && row.number<bool>()) {
                table.key.push_back(table.columns.back());
                table.key_places.push_back(place);
              }
            });
  if (has_rowid) {
    table.key = {"rowid"};
  }
  const std::string all = fmt::format(R"("{}", "{}")", fmt::join(table.key, R"(", ")"),
                                      fmt::join(table.columns, R"(", ")"));
  const std::vector<char> marks(table.key.size() + table.columns.size(), '?');
  table.select = fmt::format("SELECT {} FROM {}", all, name);
  table.where = fmt::format(R"( WHERE "{}" = ?)", fmt::join(table.key, R"(" = ? AND ")"));
  table.insert = fmt::format("REPLACE INTO {} ({}) VALUES ({})", name, all, fmt::join(marks, ", "));
  return table;
}

SharedRow Rows::read(const std::string& name, const Table& table, Row& row) {
  Json key = Json::array();
  while (key.size() < table.key.size()) {
    key.push_back(json_of(row.value()));
  }
  Json value;
  for (const std::string& column : table.columns) {
    value[column] = json_of(row.value());
  }
  return {name, key.dump(), value.dump()};
}

void Rows::each_of(const std::string& name, const std::function<void(SharedRow)>& take) const {
  const Table& table = tables_.at(name);
  sql_.each(table.select, {}, [&](Row& row) { take(read(name, table, row)); });
}

void Rows::each(const std::function<void(SharedRow)>& take) const {
  for (const auto& entry : tables_) {
    each_of(entry.first, take);
  }
}

void Rows::put(const SharedRow& row) const {
  sqlite3_db_config(sql_.handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  const Table& table = tables_.at(row.table);
  std::vector<SqlValue> values = values_in(row.key);
  if (row.value.empty() || row.table == sequences) {
    sql_.each("DELETE FROM " + row.table + table.where, values, {});
  }
  if (!row.value.empty()) {
    const Json value = Json::parse(row.value);
    for (const std::string& column : table.columns) {
      values.push_back(value_of(value.at(column)));
    }
    sql_.each(table.insert, values, {});
  }
}

void Rows::watch() {
  const auto hook = [](void* self, sqlite3*, int operation, const char*, const char* name,
                       sqlite3_int64 old_rowid, sqlite3_int64 new_rowid) {
    if (operation != SQLITE_INSERT) {
      static_cast<Rows*>(self)->note(name, false, old_rowid);
    }
    if (operation != SQLITE_DELETE) {
      static_cast<Rows*>(self)->note(name, true, new_rowid);
    }
  };
  sqlite3_preupdate_hook(sql_.handle(), hook, this);
}

void Rows::note(const std::string& name, bool is_new, std::int64_t rowid) {
  Json key = Json::array();
  for (const int place : tables_.at(name).key_places) {
    sqlite3_value* value = nullptr;
    (is_new ? sqlite3_preupdate_new : sqlite3_preupdate_old)(sql_.handle(), place, &value);
    key.push_back(json_of(value));
  }
  touched_.emplace(name, (key.empty() ? Json::array({rowid}) : key).dump());
}

std::vector<SharedRow> Rows::touched() const {
  std::vector<SharedRow> rows;
  for (const auto& entry : touched_) {
    const Table& table = tables_.at(entry.first);
    rows.push_back({entry.first, entry.second});
    sql_.each(table.select + table.where, values_in(entry.second),
              [&](Row& row) { rows.back() = read(entry.first, table, row); });
  }
  if (!rows.empty()) {
    each_of(sequences, [&](SharedRow row) { rows.push_back(std::move(row)); });
  }
  return rows;
}

}  // namespace drover
