#include "actors/master/store/shared/postgres.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "actors/master/loaded_library.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/units.hpp"

namespace drover {
namespace {

struct Functions : LoadedLibrary {
  Functions() : LoadedLibrary("libpq.so.5", "libpq5") {}

  DROVER_LOAD(PQ, clear);
  DROVER_LOAD(PQ, connectdbParams);
  DROVER_LOAD(PQ, conninfoFree);
  DROVER_LOAD(PQ, conninfoParse);
  DROVER_LOAD(PQ, consumeInput);
  DROVER_LOAD(PQ, errorMessage);
  DROVER_LOAD(PQ, finish);
  DROVER_LOAD(PQ, flush);
  DROVER_LOAD(PQ, getResult);
  DROVER_LOAD(PQ, getvalue);
  DROVER_LOAD(PQ, isBusy);
  DROVER_LOAD(PQ, nfields);
  DROVER_LOAD(PQ, parameterStatus);
  DROVER_LOAD(PQ, resultErrorMessage);
  DROVER_LOAD(PQ, resultStatus);
  DROVER_LOAD(PQ, sendQueryParams);
  DROVER_LOAD(PQ, setNoticeProcessor);
  DROVER_LOAD(PQ, setSingleRowMode);
  DROVER_LOAD(PQ, setnonblocking);
  DROVER_LOAD(PQ, socket);
  DROVER_LOAD(PQ, status);
};

const Functions& pq() {
  static const Functions functions;
  return functions;
}

Error failure(std::string_view why) {
  return {Error::Kind::unavailable,
          "the database fails: " + printable(why.substr(0, why.find('\n'))),
          Error::Source::database};
}

/// A commit must be durable when it is answered, a master that freezes must not keep its locks, a
/// statement that has been given up must not wait on for a lock, and the planner must not take its
/// time over a statement that takes none.
constexpr auto session_settings = R"(
SELECT set_config('idle_in_transaction_session_timeout', '60s', false),
  set_config('default_transaction_isolation', 'read committed', false),
  set_config('jit', 'off', false), set_config('lock_timeout', $1, false),
  CASE current_setting('synchronous_commit')
    WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END)";

}  // namespace

Postgres::Postgres(std::string url, Duration patience)
    : url_(std::move(url)), patience_(patience) {}

void Postgres::each(const std::string& statement, const Columns& values, const Take& take) {
  try {
    if (!connection_) {
      connect();
    }
    exchange(statement, values, take);
  } catch (...) {
    disconnect();
    throw;
  }
}

std::vector<Postgres::Columns> Postgres::run(const std::string& statement, const Columns& values) {
  std::vector<Columns> rows;
  each(statement, values, [&](Columns row) { rows.push_back(std::move(row)); });
  return rows;
}

void Postgres::connect() {
  // libpq's own complaint would quote the password.
  PQconninfoOption* options = pq().conninfoParse(url_.c_str(), nullptr);
  if (options == nullptr) {
    throw Error(Error::Kind::invalid,
                "libpq can't read the database's URL; check its parameters, and write a password's "
                "% as %25");
  }
  pq().conninfoFree(options);
  // The URL overrules what stands before it.
  const std::array<const char*, 6> keys{"connect_timeout", "target_session_attrs",
                                        "fallback_application_name", "dbname", "client_encoding"};
  const std::array<const char*, 6> values{"3", "read-write", "drover", url_.c_str(), "UTF8"};
  connection_.reset(pq().connectdbParams(keys.data(), values.data(), 1), pq().finish);
  PGconn* server = connection_.get();
  check(pq().status(server) == CONNECTION_OK && pq().setnonblocking(server, 1) == 0);
  pq().setNoticeProcessor(
      server, [](void*, const char*) {}, nullptr);
  if (const char* encoding = pq().parameterStatus(server, "server_encoding");
      encoding != nullptr && std::string_view(encoding) != "UTF8") {
    throw failure(std::string("its encoding is ") + encoding + "; create it with UTF8");
  }
  exchange(session_settings, {std::to_string(patience_.count())}, [](const Columns&) {});
}

void Postgres::exchange(const std::string& statement, const Columns& values, const Take& take) {
  PGconn* server = connection_.get();
  std::vector<const char*> texts;
  for (const std::string& value : values) {
    texts.push_back(value.c_str());
  }
  check(pq().sendQueryParams(server, statement.c_str(), static_cast<int>(texts.size()), nullptr,
                             texts.data(), nullptr, nullptr, 0) == 1 &&
        pq().setSingleRowMode(server) == 1);
  for (int unsent = pq().flush(server); unsent != 0; unsent = pq().flush(server)) {
    check(unsent > 0);
    await(POLLIN | POLLOUT);
  }
  while (true) {
    while (pq().isBusy(server) == 1) {
      await(POLLIN);
    }
    const std::shared_ptr<PGresult> result(pq().getResult(server), pq().clear);
    if (!result) {
      return;
    }
    if (const auto status = pq().resultStatus(result.get()); status == PGRES_SINGLE_TUPLE) {
      Columns row;
      for (int column = 0; column < pq().nfields(result.get()); ++column) {
        row.emplace_back(pq().getvalue(result.get(), 0, column));
      }
      take(std::move(row));
    } else if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
      throw failure(pq().resultErrorMessage(result.get()));
    }
  }
}

void Postgres::await(short events) const {
  pollfd watched{pq().socket(connection_.get()), events, 0};
  if (::poll(&watched, 1, static_cast<int>(patience_.count())) == 0) {
    throw failure("it has not answered for " + describe_duration(patience_));
  }
  check(pq().consumeInput(connection_.get()) == 1);
}

void Postgres::check(bool is_well) const {
  if (!is_well) {
    throw failure(pq().errorMessage(connection_.get()));
  }
}

}  // namespace drover
