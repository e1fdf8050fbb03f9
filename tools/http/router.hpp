// Tables of routes, and the one place that decides who may use which.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "messages/audit.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

/// The threads that a route runs on. Each kind has its own, so none can starve another.
/// `outside` waits for other servers.
enum class Threads : std::uint8_t { read, slow_read, change, stream, outside };

/// Whatever succeeds with a method other than GET is recorded, unless its route only asks.
enum class Audit : std::uint8_t { record, skip };

/// Who holds a token to the jobs that it is limited to. The router knows only the path's {job}.
enum class JobLimit : std::uint8_t { by_router, by_handler };

constexpr std::optional<Role> anyone = std::nullopt;

/// Throws a refusal that names `deed` unless the caller may act in the role.
void require_role(const TokenRecord& caller, Role needed, std::string_view deed);
/// Throws a refusal if the caller is limited to other jobs.
void require_job(const TokenRecord& caller, const std::string& job);

using Authenticate = std::function<std::optional<TokenRecord>(const std::string& token)>;

/// Throws a refusal if there is none.
std::string token_in(const Headers& headers);
/// Whose token the headers carry. Throws a refusal if nobody's.
TokenRecord identify(const Headers& headers, const Authenticate& authenticate);

/// Reads NAME=VALUE&..., as in a URL or a form. Throws Error if an escape is malformed.
Variables parse_query(std::string text);

struct Route {
  std::string method;
  /// A path, in which {name} stands for one segment, and {name...} for all that are left.
  std::string pattern;
  std::optional<Role> role = Role::admin;
  Threads threads = Threads::read;
  /// May block, and throws Error to refuse.
  std::function<Response(const Request&)> handle;
  std::uint64_t body_limit = 64 * kibibyte;
  /// In place of `handle`, for a body that is too large to hold.
  std::function<std::unique_ptr<Upload>(const Request&)> begin_upload;
  Audit audit = Audit::record;
  JobLimit job_limit = JobLimit::by_router;
  /// An admin's route is closed to a team's admin, unless it has this or a {job}.
  bool is_for_teams = false;
};

/// The same routes with `is_for_teams`. Their handlers must go through a Binding, or need none.
std::vector<Route> for_teams(std::vector<Route> routes);

class Router {
 public:
  using Record = std::function<void(const AuditEntry&)>;
  /// A request may have `prefix` before its path or not, and the links in an answer get it.
  explicit Router(
      Authenticate authenticate, Record record = [](const AuditEntry&) {}, std::string prefix = {})
      : authenticate_(std::move(authenticate)),
        record_(std::move(record)),
        prefix_(std::move(prefix)) {}

  void add(std::vector<Route> table);
  const std::vector<Route>& routes() const { return routes_; }

  /// Finds the route, checks the caller's role and limits, and completes the request, all without
  /// its body. HEAD finds the routes for GET. Throws Error. May block briefly.
  const Route& admit(Request& request) const;
  /// Gets an admitted request its answer, and records it. The token must still be good now, and
  /// for each piece of a stream.
  Response serve(const Route& route, const Request& request,
                 const std::function<Response()>& answer) const;
  /// Both, for a request that a route makes itself.
  Response answer(Request request) const;

 private:
  Authenticate authenticate_;
  Record record_;
  std::string prefix_;
  std::vector<Route> routes_;
};

}  // namespace drover::http
