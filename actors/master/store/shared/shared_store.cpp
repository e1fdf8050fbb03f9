#include "actors/master/store/shared_store.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "actors/master/store/schema.hpp"
#include "actors/master/store/shared/postgres.hpp"
#include "actors/master/store/shared/rows.hpp"

namespace drover {
namespace {

/// Of these tables, and not of the store in them.
constexpr int format = 1;
constexpr std::array tables{
    R"(CREATE TABLE drover_farm (format integer PRIMARY KEY, epoch bigint NOT NULL,
         holder text NOT NULL, beat bigint NOT NULL, commit bigint NOT NULL,
         version integer NOT NULL, storage text NOT NULL, keys text NOT NULL))",
    // A deleted row stays for a while with no value, for the standbys to see.
    R"(CREATE TABLE drover_rows (name text COLLATE "C", key text COLLATE "C",
         commit bigint NOT NULL, value json, PRIMARY KEY (name, key)))",
    "CREATE INDEX drover_changes ON drover_rows (commit)",
    "CREATE INDEX drover_deletions ON drover_rows (commit) WHERE value IS NULL",
    R"(CREATE TABLE drover_masters (name text PRIMARY KEY, url text NOT NULL, cluster text NOT NULL,
         version text NOT NULL, seen_at timestamptz NOT NULL))"};

/// A copy that is this many commits behind is made anew. Deletions are kept for twice as many.
constexpr std::uint64_t longest_lag = 10'000;
constexpr std::size_t batch_bytes = 4 * mebibyte;

const std::string farm_columns = "format, epoch, holder, beat, commit, version, storage, keys";

template <class Number>
std::string column_text(Number number) {
  return std::to_string(static_cast<std::uint64_t>(number));
}

std::string json_of(const std::vector<SharedRow>& rows) {
  std::string list;
  for (const SharedRow& row : rows) {
    list +=
        fmt::format(R"({}{{"name":"{}","key":{},"value":{}}})", list.empty() ? "" : ",", row.table,
                    nlohmann::json(row.key).dump(), row.value.empty() ? "null" : row.value);
  }
  return "[" + list + "]";
}

void remove_with_journal(const fs::path& file) {
  for (const char* ending : {"-wal", "-shm", ""}) {
    fs::remove(file.string() + ending);
  }
}

Error fenced() {
  return {Error::Kind::unavailable, "another master has taken the lease", Error::Source::database};
}

}  // namespace

SharedStore::SharedStore(const std::string& url, Duration patience)
    : server_(std::make_unique<Postgres>(url, patience)) {}

SharedStore::~SharedStore() = default;

std::optional<SharedFarm> SharedStore::read_farm(const std::string& statement,
                                                 const std::vector<std::string>& values) {
  const auto rows = server_->run(statement, values);
  if (rows.empty()) {
    return std::nullopt;
  }
  const Postgres::Columns& row = rows.front();
  if (std::stoi(row[0]) > format) {
    throw Error(
        Error::Kind::conflict,
        fmt::format(
            "the database has format {}, and this drover reads up to format {}; run a newer drover",
            row[0], format));
  }
  return SharedFarm{Epoch{std::stoull(row[1])},
                    row[2],
                    std::stoull(row[3]),
                    std::stoull(row[4]),
                    std::stoul(row[5]),
                    row[6],
                    row[7]};
}

std::optional<SharedFarm> SharedStore::look() {
  if (!server_->is_connected()) {
    copied_.reset();  // Another server may answer now, which lacks the last commits.
  }
  has_tables_ =
      has_tables_ || !server_->run("SELECT to_regclass('drover_farm')").at(0).at(0).empty();
  return has_tables_ ? read_farm("SELECT " + farm_columns + " FROM drover_farm") : std::nullopt;
}

SharedFarm SharedStore::require_farm() {
  if (auto farm = look()) {
    return *farm;
  }
  throw Error(Error::Kind::unavailable, "the database holds no farm", Error::Source::database);
}

std::optional<SharedFarm> SharedStore::look_to_found() {
  server_->run("SELECT pg_advisory_lock(hashtext('drover'), hashtext(current_schema()))");
  return look();
}

void SharedStore::found(const SharedFarm& farm, const fs::path& file) {
  server_->run("BEGIN");
  for (const char* statement : tables) {
    server_->run(statement);
  }
  server_->run("INSERT INTO drover_farm VALUES ($1, 0, '', 0, 0, 0, $2, $3)",
               {column_text(format), farm.storage, farm.sealed_keys});
  write_whole(file);
  server_->run("COMMIT");
}

/// Within a transaction.
void SharedStore::write_whole(const fs::path& file) {
  const Duration usual = server_->change_patience(std::chrono::minutes(10));
  Sql sql(file);
  const auto write_or_throw = [this](const std::vector<SharedRow>& rows) {
    if (!write_once(rows)) {
      server_->disconnect();
      throw fenced();
    }
  };
  write_or_throw({});
  server_->run("UPDATE drover_farm SET version = $1", {column_text(version_of(sql))});
  server_->run("DELETE FROM drover_rows");
  std::vector<SharedRow> batch;
  std::size_t bytes = 0;
  Rows(sql).each([&](SharedRow row) {
    bytes += row.value.size();
    batch.push_back(std::move(row));
    if (bytes >= batch_bytes) {
      write_or_throw(std::exchange(batch, {}));
      bytes = 0;
    }
  });
  write_or_throw(batch);
  server_->change_patience(usual);
}

void SharedStore::follow(const SharedFarm& farm, const fs::path& file) {
  if (copied_ && copied_->commit == farm.commit) {
    return;
  }
  check_version(farm.version);
  const bool is_near = copied_ && copied_->version == farm.version &&
                       copied_->commit <= farm.commit &&
                       farm.commit < copied_->commit + longest_lag;
  if (is_near) {
    copy_rows(farm.version, copied_->commit, file);
  } else {
    // The old copy stays until the new one is whole, as it may be the last that there is.
    const fs::path draft = file.string() + ".new";
    remove_with_journal(draft);
    copy_rows(farm.version, 0, draft);
    remove_with_journal(file);
    fs::rename(draft, file);
  }
  copied_ = farm;
}

void SharedStore::copy_rows(std::size_t version, std::uint64_t after, const fs::path& file) {
  Sql sql(file);
  migrate(sql, version, Durability::none);
  const Rows rows(sql);
  sql.run("BEGIN");
  server_->each("SELECT name, key, value FROM drover_rows WHERE commit > $1", {column_text(after)},
                [&](Postgres::Columns row) {
                  rows.put({std::move(row[0]), std::move(row[1]), std::move(row[2])});
                });
  sql.run("COMMIT");
}

/// The epoch keeps up with the clock. So it rises for the agents even if the farm has moved to
/// another database, or that has lost its last commits.
std::optional<SharedFarm> SharedStore::take_lease(const SharedFarm& seen, const std::string& name,
                                                  bool by_force) {
  return read_farm(
      "UPDATE drover_farm SET holder = $1, beat = beat + 1, epoch = greatest(epoch + 1, "
      "extract(epoch FROM now())::bigint) WHERE version = $2 AND (beat = $3 OR $4) RETURNING " +
          farm_columns,
      {name, column_text(seen.version), column_text(seen.beat), by_force ? "true" : "false"});
}

void SharedStore::adopt(const SharedFarm& taken, const fs::path& file) {
  follow(taken, file);
  copied_.reset();
  epoch_ = taken.epoch;
  tried_commit_ = made_commit_ = taken.commit;
  if (taken.version < newest_version()) {
    Sql sql(file);
    migrate(sql, newest_version(), Durability::none);
    server_->run("BEGIN");
    write_whole(file);
    server_->run("COMMIT");
  }
}

bool SharedStore::write(const std::vector<SharedRow>& rows) {
  // A connection that has been idle may have been dropped.
  if (server_->is_connected()) {
    if (const auto written = result_of([&] { return write_once(rows); })) {
      return written.value();
    }
  }
  return write_once(rows);
}

/// The farm's row is locked first, so a takeover comes wholly before this or after it. Each try has
/// a higher number than the last, so one that was given up can't land after a later one. A database
/// that has lost a commit counts as a lost lease, so that the copy is made anew.
bool SharedStore::write_once(const std::vector<SharedRow>& rows) {
  const auto held = server_->run(
      R"(
WITH held AS (
  UPDATE drover_farm SET beat = beat + 1, commit = $2
  WHERE epoch = $1 AND commit < $2 AND commit >= $4 RETURNING commit),
written AS (
  INSERT INTO drover_rows SELECT name, key, commit, value
  FROM held, json_to_recordset($3) AS given (name text, key text, value json)
  ON CONFLICT (name, key) DO UPDATE SET commit = excluded.commit, value = excluded.value)
SELECT commit FROM held)",
      {column_text(epoch_), column_text(++tried_commit_), json_of(rows),
       column_text(made_commit_)});
  made_commit_ = held.empty() ? made_commit_ : tried_commit_;
  return !held.empty();
}

void SharedStore::replace_keys(const std::string& sealed_keys) {
  server_->run("UPDATE drover_farm SET keys = $2 WHERE epoch = $1",
               {column_text(epoch_), sealed_keys});
}

bool SharedStore::renew_lease(Epoch epoch) {
  return !server_
              ->run(R"(
WITH held AS (UPDATE drover_farm SET beat = beat + 1 WHERE epoch = $1 RETURNING commit),
purged AS (DELETE FROM drover_rows WHERE value IS NULL AND commit < (SELECT commit - $2 FROM held))
SELECT commit FROM held)",
                    {column_text(epoch), column_text(2 * longest_lag)})
              .empty();
}

void SharedStore::give_up_lease(Epoch epoch) {
  server_->run(
      "UPDATE drover_farm SET holder = '', beat = beat + 1, epoch = epoch + 1 WHERE epoch = $1",
      {column_text(epoch)});
}

std::vector<MasterRecord> SharedStore::meet(const MasterRecord& self) {
  std::vector<MasterRecord> masters{self};
  for (const Postgres::Columns& row : server_->run(
           R"(
WITH noted AS (
  INSERT INTO drover_masters VALUES ($1, $2, $3, $4, now()) ON CONFLICT (name)
  DO UPDATE SET url = $2, cluster = $3, version = $4, seen_at = now()),
forgotten AS (DELETE FROM drover_masters WHERE name != $1 AND seen_at < now() - interval '1 day')
SELECT name, url, cluster, version, greatest(0, extract(epoch FROM now() - seen_at) * 1000)::bigint
FROM drover_masters WHERE name != $1 ORDER BY seen_at DESC LIMIT $5)",
           {self.name, self.url, self.cluster, self.version, column_text(master_limit - 1)})) {
    masters.push_back({row[0], row[1], row[2], row[3], Duration(std::stoll(row[4]))});
  }
  std::ranges::sort(masters.begin() + 1, masters.end(), {}, &MasterRecord::name);
  return masters;
}

}  // namespace drover
