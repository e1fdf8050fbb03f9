#include "actors/master/store/tables/audit_table.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "config/wording.hpp"

namespace drover {

constexpr std::size_t text_limit = 512;

void add_audit_entry(Sql& sql, const AuditEntry& entry, std::uint64_t kept) {
  sql.run("INSERT INTO audit (time, who, deed, detail, teams) VALUES (?, ?, ?, ?, ?)",
          {entry.time, entry.who, std::string(wording::cut_text(entry.deed, text_limit)),
           std::string(wording::cut_text(entry.detail, text_limit)), text_of(entry.teams)});
  sql.run("DELETE FROM audit WHERE id <= last_insert_rowid() - ?", {kept});
}

std::vector<AuditEntry> list_audit_entries(Sql& sql, std::optional<std::uint64_t> before,
                                           std::size_t limit, const Teams& teams) {
  return sql.all(
      "SELECT id, time, who, deed, detail FROM audit WHERE id < ?1 AND (?3 = '[]' OR "
      "(teams != '[]' AND NOT EXISTS (SELECT value FROM json_each(teams) "
      "EXCEPT SELECT value FROM json_each(?3)))) ORDER BY id DESC LIMIT ?2",
      {before.value_or(INT64_MAX), limit, text_of(teams)}, [](Row& row) {
        return AuditEntry{row.number<std::uint64_t>(), row.time(), row.text(), row.text(),
                          row.text()};
      });
}

}  // namespace drover
