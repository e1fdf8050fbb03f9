#include "actors/master/store/schema.hpp"

#include <fmt/core.h>

#include <array>

#include "messages/result.hpp"

namespace drover {
namespace {

/// Element N takes a store from version N to N + 1. Once released, an element never changes.
constexpr std::array migrations{R"(
CREATE TABLE farm (queue_paused INTEGER NOT NULL, first_number INTEGER NOT NULL);
INSERT INTO farm VALUES (0, 1);

CREATE TABLE tokens (
  name TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  jobs TEXT NOT NULL,
  names TEXT NOT NULL,
  labels TEXT NOT NULL
);

CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  who TEXT NOT NULL,
  deed TEXT NOT NULL,
  detail TEXT NOT NULL
);

CREATE TABLE agents (
  name TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  labels TEXT NOT NULL DEFAULT '[]',
  executors INTEGER NOT NULL DEFAULT 0,
  once INTEGER NOT NULL DEFAULT 0,
  draining INTEGER NOT NULL DEFAULT 0,
  allowed_labels TEXT NOT NULL DEFAULT '[]'
);

CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed TEXT NOT NULL, set_at INTEGER NOT NULL);

CREATE TABLE spawned_hosts (
  name TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  spawn_order TEXT NOT NULL
);
CREATE TRIGGER agent_deleted AFTER DELETE ON agents BEGIN
  DELETE FROM spawned_hosts WHERE name = old.name;
END;

-- A build runs its job as it stood at submission, so definitions are kept by digest.
CREATE TABLE definitions (digest TEXT PRIMARY KEY, text TEXT NOT NULL);

-- A removed job keeps its row, without a definition, so that no build number is used twice.
CREATE TABLE jobs (
  name TEXT PRIMARY KEY,
  definition TEXT,
  enabled INTEGER NOT NULL DEFAULT 1,
  next_number INTEGER NOT NULL DEFAULT 1,
  keep_builds INTEGER NOT NULL,
  keep_ms INTEGER,
  finished_builds INTEGER NOT NULL DEFAULT 0,
  stored_bytes INTEGER NOT NULL DEFAULT 0
);
-- After a restore, a job that is new to this store may have had builds on the old master.
CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
  UPDATE jobs SET next_number = (SELECT first_number FROM farm) WHERE name = new.name;
END;

-- An upstream job need not exist.
CREATE TABLE upstreams (job TEXT NOT NULL, upstream TEXT NOT NULL, PRIMARY KEY (job, upstream));
CREATE INDEX dependents ON upstreams (upstream);

CREATE TABLE schedules (
  job TEXT PRIMARY KEY,
  cron TEXT NOT NULL,
  time_zone TEXT NOT NULL,
  planned_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL
);

CREATE TABLE builds (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job TEXT NOT NULL,
  number INTEGER NOT NULL,
  definition TEXT NOT NULL,
  parameters TEXT NOT NULL,
  labels TEXT NOT NULL,
  cause TEXT NOT NULL,
  retries INTEGER NOT NULL,
  idempotency_key TEXT,
  state TEXT NOT NULL DEFAULT 'queued',
  agent TEXT NOT NULL DEFAULT '',
  ledger TEXT NOT NULL DEFAULT '',
  cancelled_by TEXT NOT NULL DEFAULT '',
  outcome TEXT,
  steps TEXT NOT NULL DEFAULT '[]',
  log_policy TEXT NOT NULL,
  log_bytes INTEGER NOT NULL DEFAULT 0,
  artifact_bytes INTEGER NOT NULL DEFAULT 0,
  queued_at INTEGER NOT NULL,
  started_at INTEGER,
  finished_at INTEGER,
  UNIQUE (job, number)
);
CREATE INDEX builds_by_job ON builds (job);
CREATE INDEX unfinished_builds ON builds (id) WHERE finished_at IS NULL;
CREATE INDEX queued_builds ON builds (job) WHERE state = 'queued';
CREATE INDEX builds_by_end ON builds (job, finished_at) WHERE finished_at IS NOT NULL;
CREATE UNIQUE INDEX builds_by_key ON builds (job, idempotency_key)
  WHERE idempotency_key IS NOT NULL;

-- These totals let retention decide without counting a long history.
CREATE TRIGGER build_finished AFTER UPDATE OF finished_at ON builds BEGIN
  UPDATE jobs SET finished_builds = finished_builds + 1,
    stored_bytes = stored_bytes + new.log_bytes + new.artifact_bytes
  WHERE name = new.job;
END;
CREATE TRIGGER build_deleted AFTER DELETE ON builds BEGIN
  UPDATE jobs SET finished_builds = finished_builds - 1,
    stored_bytes = stored_bytes - old.log_bytes - old.artifact_bytes
  WHERE name = old.job;
END;
)",
                                R"(
CREATE TABLE tools (
  name TEXT PRIMARY KEY,
  current TEXT NOT NULL,
  version INTEGER NOT NULL,
  files INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  added_at INTEGER NOT NULL
);

CREATE TABLE mirrors (
  name TEXT PRIMARY KEY,
  url TEXT NOT NULL,
  credentials TEXT NOT NULL,
  added_at INTEGER NOT NULL
);

-- The id of the build that retention spares.
ALTER TABLE jobs ADD COLUMN last_success INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET last_success = ifnull((SELECT id FROM builds INDEXED BY builds_by_job
  WHERE job = name AND outcome ->> 'result' = 'success' ORDER BY id DESC LIMIT 1), 0);

-- Version 1 kept a build and its attempt in one row. The attempt gets that row's id, by which its
-- agent knows it.
ALTER TABLE builds RENAME TO whole_builds;

CREATE TABLE attempts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  build INTEGER NOT NULL,
  labels TEXT NOT NULL,
  state TEXT NOT NULL DEFAULT 'queued',
  agent TEXT NOT NULL DEFAULT '',
  agent_key TEXT NOT NULL DEFAULT '',  -- A fingerprint. The name may pass to another agent.
  ledger TEXT NOT NULL DEFAULT '',
  outcome TEXT,
  steps TEXT NOT NULL DEFAULT '[]',
  fetch_round_trips INTEGER NOT NULL DEFAULT 0,
  fetched_bytes INTEGER NOT NULL DEFAULT 0,
  log_policy TEXT NOT NULL,
  log_bytes INTEGER NOT NULL DEFAULT 0,
  artifact_bytes INTEGER NOT NULL DEFAULT 0
);
INSERT INTO attempts SELECT id, id, labels, state, agent,
  ifnull((SELECT fingerprint FROM agents WHERE name = agent AND state = 'running'), ''),
  ledger, outcome, steps, 0, 0, log_policy, log_bytes, artifact_bytes FROM whole_builds;

CREATE TABLE builds (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job TEXT NOT NULL,
  number INTEGER NOT NULL,
  definition TEXT NOT NULL,
  parameters TEXT NOT NULL,
  cause TEXT NOT NULL,
  cause_user TEXT NOT NULL DEFAULT '',
  cause_job TEXT NOT NULL DEFAULT '',
  cause_number INTEGER NOT NULL DEFAULT 0,
  retries INTEGER NOT NULL,
  tools TEXT NOT NULL DEFAULT '[]',
  idempotency_key TEXT,
  state TEXT NOT NULL DEFAULT 'queued',
  cancelled_by TEXT NOT NULL DEFAULT '',
  outcome TEXT,
  stored_bytes INTEGER NOT NULL DEFAULT 0,  -- Of its attempts' logs and artifacts.
  queued_at INTEGER NOT NULL,
  started_at INTEGER,
  finished_at INTEGER,
  UNIQUE (job, number)
);
INSERT INTO builds SELECT id, job, number, definition, parameters, 'user', cause, '', 0, retries,
  '[]', idempotency_key, state, cancelled_by, outcome, log_bytes + artifact_bytes, queued_at,
  started_at, finished_at FROM whole_builds;
UPDATE builds SET cause = 'schedule' WHERE cause_user = 'cron schedule';
UPDATE builds SET cause = 'upstream', cause_job = substr(cause_user, 7, instr(cause_user, '#') - 7),
  cause_number = substr(cause_user, instr(cause_user, '#') + 1) WHERE cause_user GLOB 'after *#*';
UPDATE builds SET cause = 'retry', cause_job = job, cause_number = substr(cause_user, 21)
  WHERE cause_user GLOB 'retry of lost build *';
UPDATE builds SET cause = 'restore', cause_job = job,
  cause_number = CAST(substr(cause_user, 17) AS INTEGER) WHERE cause_user GLOB 'repeat of build *';
UPDATE builds SET cause_user = '' WHERE cause != 'user';

DELETE FROM sqlite_sequence WHERE name IN ('builds', 'attempts');
INSERT INTO sqlite_sequence SELECT tables.value, seq
  FROM sqlite_sequence, json_each('["builds", "attempts"]') AS tables WHERE name = 'whole_builds';
DROP TABLE whole_builds;

CREATE INDEX attempts_by_build ON attempts (build);
CREATE INDEX builds_by_job ON builds (job);
CREATE INDEX builds_by_definition ON builds (definition);
CREATE INDEX unfinished_builds ON builds (id) WHERE finished_at IS NULL;
CREATE INDEX queued_builds ON builds (job) WHERE state = 'queued';
CREATE INDEX running_builds ON builds (job) WHERE state = 'running';
CREATE INDEX builds_by_end ON builds (job, finished_at) WHERE finished_at IS NOT NULL;
CREATE UNIQUE INDEX builds_by_key ON builds (job, idempotency_key)
  WHERE idempotency_key IS NOT NULL;

-- These totals let retention decide without counting a long history.
CREATE TRIGGER build_finished AFTER UPDATE OF finished_at ON builds BEGIN
  UPDATE jobs SET finished_builds = finished_builds + 1,
    stored_bytes = stored_bytes + new.stored_bytes,
    last_success = max(last_success, iif(new.outcome ->> 'result' = 'success', new.id, 0))
  WHERE name = new.job;
END;
CREATE TRIGGER build_deleted AFTER DELETE ON builds BEGIN
  DELETE FROM attempts WHERE build = old.id;
  UPDATE jobs SET finished_builds = finished_builds - 1,
    stored_bytes = stored_bytes - old.stored_bytes
  WHERE name = old.job;
END;
)",
                                R"(
ALTER TABLE builds ADD COLUMN has_stages INTEGER NOT NULL DEFAULT 0;
ALTER TABLE builds ADD COLUMN labels TEXT NOT NULL DEFAULT '';
ALTER TABLE builds ADD COLUMN claims TEXT;  -- Null for one attempt and no lock.
ALTER TABLE builds ADD COLUMN commits TEXT NOT NULL DEFAULT '{}';
ALTER TABLE builds ADD COLUMN has_timed_out INTEGER NOT NULL DEFAULT 0;
-- The number of the first of the builds that it retries, or else its own.
ALTER TABLE builds ADD COLUMN origin INTEGER NOT NULL DEFAULT 0;
UPDATE builds SET origin = number, labels = (SELECT labels FROM attempts WHERE build = builds.id);

ALTER TABLE attempts ADD COLUMN stage TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN try INTEGER NOT NULL DEFAULT 1;
ALTER TABLE attempts ADD COLUMN position INTEGER DEFAULT 0;
ALTER TABLE attempts ADD COLUMN reused_from INTEGER;
ALTER TABLE attempts ADD COLUMN lock TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN shares_workspace INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN workspace_slot INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN started_at INTEGER;
ALTER TABLE attempts ADD COLUMN finished_at INTEGER;
ALTER TABLE attempts ADD COLUMN outputs TEXT NOT NULL DEFAULT '{}';
ALTER TABLE attempts ADD COLUMN artifact_digest TEXT;
ALTER TABLE attempts ADD COLUMN report_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN tests_passed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN tests_failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN tests_skipped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN tests_ms INTEGER NOT NULL DEFAULT 0;
UPDATE attempts SET (started_at, finished_at) =
  (SELECT started_at, finished_at FROM builds WHERE id = build);
DROP INDEX attempts_by_build;
CREATE UNIQUE INDEX attempts_by_stage ON attempts (build, stage, try);
CREATE INDEX attempts_in_logs ON attempts (build, position) WHERE position > 0;
CREATE INDEX reused_attempts ON attempts (reused_from, position) WHERE reused_from NOT NULL;

CREATE TABLE approvals (
  build INTEGER NOT NULL,
  stage TEXT NOT NULL,
  is_given INTEGER NOT NULL,
  who TEXT NOT NULL,
  time INTEGER NOT NULL,
  PRIMARY KEY (build, stage)
) WITHOUT ROWID;
CREATE TRIGGER pipeline_deleted AFTER DELETE ON builds WHEN old.has_stages BEGIN
  DELETE FROM approvals WHERE build = old.id;
END;
)",
                                R"(
CREATE TABLE reservations (
  attempt INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  agent_key TEXT NOT NULL,
  ledger TEXT NOT NULL,
  workspace_slot INTEGER NOT NULL
);
CREATE TRIGGER attempt_saved AFTER UPDATE OF state ON attempts BEGIN
  DELETE FROM reservations WHERE attempt = new.id;
END;

CREATE TABLE tails (
  job TEXT NOT NULL,
  number INTEGER NOT NULL,
  position INTEGER NOT NULL,
  start INTEGER NOT NULL,
  size INTEGER NOT NULL,
  packed BLOB NOT NULL,  -- The log's bytes from `start` to its `size`, as one zstd frame.
  UNIQUE (job, number, position)
);
)",
                                R"(
ALTER TABLE builds ADD COLUMN ref TEXT NOT NULL DEFAULT '';  -- Empty unless the job has a source.
ALTER TABLE builds ADD COLUMN head TEXT NOT NULL DEFAULT '';
ALTER TABLE builds ADD COLUMN revision TEXT;
ALTER TABLE builds ADD COLUMN upstream TEXT;
ALTER TABLE builds ADD COLUMN input_build INTEGER;  -- The one whose artifacts it takes.
ALTER TABLE builds ADD COLUMN is_reported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE upstreams ADD COLUMN takes_inputs INTEGER NOT NULL DEFAULT 0;
DROP INDEX builds_by_end;
CREATE INDEX builds_by_end ON builds (job, ref, finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX builds_by_ref ON builds (job, ref, number);
CREATE INDEX builds_by_input ON builds (input_build)
  WHERE input_build IS NOT NULL AND finished_at IS NULL;

CREATE TABLE sources (
  job TEXT PRIMARY KEY,
  repository TEXT NOT NULL,
  filter TEXT NOT NULL,
  knows_old_refs INTEGER NOT NULL
);
CREATE INDEX sources_by_repository ON sources (repository);

-- Each has a history of its own, whose totals let retention decide without counting it.
CREATE TABLE refs (
  job TEXT NOT NULL,
  ref TEXT NOT NULL,
  head TEXT NOT NULL DEFAULT '',
  gone_at INTEGER,
  finished_builds INTEGER NOT NULL DEFAULT 0,
  last_success INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (job, ref)
) WITHOUT ROWID;
CREATE INDEX histories ON refs (job) WHERE finished_builds > 0;
INSERT INTO refs SELECT name, '', '', NULL, finished_builds, last_success FROM jobs;

DROP TRIGGER build_finished;
DROP TRIGGER build_deleted;
DROP TRIGGER pipeline_deleted;
ALTER TABLE jobs DROP COLUMN finished_builds;
ALTER TABLE jobs DROP COLUMN last_success;
CREATE TRIGGER build_added AFTER INSERT ON builds BEGIN
  INSERT OR IGNORE INTO refs (job, ref) VALUES (new.job, new.ref);
END;
CREATE TRIGGER build_finished AFTER UPDATE OF finished_at ON builds BEGIN
  UPDATE jobs SET stored_bytes = stored_bytes + new.stored_bytes WHERE name = new.job;
  UPDATE refs SET finished_builds = finished_builds + 1,
    last_success = max(last_success, iif(new.outcome ->> 'result' = 'success', new.id, 0))
  WHERE job = new.job AND ref = new.ref;
END;
CREATE TRIGGER build_deleted AFTER DELETE ON builds BEGIN
  DELETE FROM attempts WHERE build = old.id;
  DELETE FROM approvals WHERE build = old.id;
  UPDATE jobs SET stored_bytes = stored_bytes - old.stored_bytes WHERE name = old.job;
  UPDATE refs SET finished_builds = finished_builds - 1 WHERE job = old.job AND ref = old.ref;
  DELETE FROM refs WHERE job = old.job AND ref = old.ref AND gone_at IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM builds WHERE job = old.job AND ref = old.ref);
END;

CREATE TABLE due_builds (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job TEXT NOT NULL,
  cause TEXT NOT NULL,
  ref TEXT NOT NULL,
  head TEXT NOT NULL,
  upstream TEXT,
  input_build INTEGER
);
CREATE INDEX due_builds_by_job ON due_builds (job);
CREATE INDEX due_builds_by_input ON due_builds (input_build);

CREATE TABLE outbox (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  destination TEXT NOT NULL,
  build INTEGER NOT NULL,
  notification INTEGER,
  is_final INTEGER NOT NULL,
  is_fixed INTEGER NOT NULL,
  added_at INTEGER NOT NULL
);
CREATE INDEX outbox_by_destination ON outbox (destination);
CREATE INDEX outbox_by_build ON outbox (build);
)",
                                R"(
ALTER TABLE builds ADD COLUMN is_pinned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX pinned_builds ON builds (job) WHERE is_pinned;
CREATE INDEX ended_builds ON builds (finished_at) WHERE finished_at IS NOT NULL;

CREATE TABLE versions (
  job TEXT NOT NULL,
  version INTEGER NOT NULL,
  definition TEXT NOT NULL,
  who TEXT NOT NULL,
  time INTEGER,
  PRIMARY KEY (job, version)
) WITHOUT ROWID;
CREATE INDEX versions_by_definition ON versions (definition);
INSERT INTO versions SELECT name, 1, definition, '', NULL FROM jobs WHERE definition NOT NULL;
)",
                                R"(
ALTER TABLE attempts ADD COLUMN needs TEXT;

ALTER TABLE jobs ADD COLUMN team TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_by_team ON jobs (team);
ALTER TABLE agents ADD COLUMN teams TEXT NOT NULL DEFAULT '[]';
ALTER TABLE audit ADD COLUMN teams TEXT NOT NULL DEFAULT '[]';
ALTER TABLE mirrors ADD COLUMN teams TEXT NOT NULL DEFAULT '[]';
ALTER TABLE tokens ADD COLUMN rights TEXT NOT NULL DEFAULT '[]';
ALTER TABLE tokens ADD COLUMN person TEXT NOT NULL DEFAULT '';

CREATE TABLE pools (
  name TEXT PRIMARY KEY,
  labels TEXT NOT NULL,
  executors INTEGER NOT NULL,
  least INTEGER NOT NULL,
  most INTEGER NOT NULL,
  idle_ms INTEGER NOT NULL,
  start_timeout_ms INTEGER NOT NULL,
  once INTEGER NOT NULL,
  start TEXT NOT NULL,
  stop TEXT NOT NULL,
  is_removed INTEGER NOT NULL,
  teams TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE machines (
  name TEXT PRIMARY KEY,
  pool TEXT NOT NULL,
  state TEXT NOT NULL,
  started_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX machines_by_pool ON machines (pool, started_at);
)"};

}  // namespace

std::size_t newest_version() { return migrations.size(); }

std::size_t version_of(Sql& sql) {
  return static_cast<std::size_t>(sql.number("PRAGMA user_version"));
}

void check_version(std::size_t version) {
  if (version > migrations.size()) {
    throw Error(Error::Kind::conflict,
                fmt::format("the store has version {}, and this drover reads up to version {}; "
                            "run a newer drover",
                            version, migrations.size()));
  }
}

void migrate(Sql& sql, std::size_t target, Durability durability) {
  std::size_t version = version_of(sql);
  check_version(version);
  sql.run_script(fmt::format("PRAGMA synchronous = {}; PRAGMA journal_mode = WAL",
                             durability == Durability::full ? "FULL" : "OFF"));
  for (; version < target; ++version) {
    sql.run_script(fmt::format("BEGIN IMMEDIATE; {} PRAGMA user_version = {}; COMMIT",
                               migrations.at(version), version + 1));
  }
}

}  // namespace drover
