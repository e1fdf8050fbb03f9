#include "actors/master/store/tables/tail_table.hpp"

#include <algorithm>

#include "actors/master/store/tables/attempt_table.hpp"

namespace drover {
namespace {

/// Also as a retry has taken it over, whose original may have gone.
std::optional<AttemptRecord> attempt_with(Sql& sql, const AttemptName& files) {
  for (const BuildId build : users_of(sql, files)) {
    if (const auto id =
            sql.number("SELECT a.id FROM builds b CROSS JOIN attempts a ON build = b.id "
                       "WHERE b.id = ? AND position = ? AND ifnull(reused_from, number) = ?",
                       {build, files.position, files.number})) {
      return find_attempt(sql, static_cast<AttemptId>(id));
    }
  }
  return std::nullopt;
}

}  // namespace

void put_tail(Sql& sql, const LogTail& tail) {
  sql.run("INSERT OR REPLACE INTO tails VALUES (?, ?, ?, ?, ?, CAST(? AS BLOB))",
          {tail.attempt.job, tail.attempt.number, tail.attempt.position, tail.from, tail.size,
           tail.packed});
}

void delete_tail(Sql& sql, const AttemptName& attempt) {
  sql.run("DELETE FROM tails WHERE job = ? AND number = ? AND position = ?",
          {attempt.job, attempt.number, attempt.position});
}

std::size_t count_tails(Sql& sql) {
  return static_cast<std::size_t>(sql.number("SELECT count(*) FROM tails"));
}

std::vector<LogTail> ended_tails(Sql& sql) {
  auto tails =
      sql.all("SELECT job, number, position, start, size, packed FROM tails", {}, [](Row& row) {
        return LogTail{{.job = row.text(),
                        .number = row.number<std::uint64_t>(),
                        .position = row.number<std::uint32_t>()},
                       row.number<ByteOffset>(),
                       row.number<ByteOffset>(),
                       row.text()};
      });
  std::vector<LogTail> ended;
  for (LogTail& tail : tails) {
    if (const auto attempt = attempt_with(sql, tail.attempt); !attempt || attempt->outcome) {
      tail.size = attempt && attempt->log.durable == tail.size ? tail.size : ByteOffset{};
      ended.push_back(std::move(tail));
    }
  }
  return ended;
}

}  // namespace drover
