#include "tools/http/router.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <strings.h>

#include <algorithm>

namespace drover::http {
namespace {

/// Takes off `text` what comes before the separator, and the separator too.
std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

std::optional<Variables> match(std::string_view pattern, std::string_view path) {
  Variables captures;
  while (!pattern.empty() || !path.empty()) {
    const std::string_view wanted = take_until('/', pattern);
    const std::string_view given = take_until('/', path);
    if (wanted.starts_with('{') && !given.empty()) {
      captures.emplace(wanted.substr(1, wanted.size() - 2), percent_decode(given));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return captures;
}

Variables parse_query(std::string text) {
  std::ranges::replace(text, '+', ' ');
  Variables query;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view value = take_until('&', rest);
    const std::string name = percent_decode(take_until('=', value));
    query[name] = percent_decode(value);
  }
  return query;
}

/// A user's route that names no job is closed to a token that is limited to jobs.
void require_within_limits(const TokenRecord& caller, Role needed, const Variables& captures) {
  const auto require = [&](const std::vector<std::string>& patterns, const std::string& kind) {
    const std::string name = lookup(captures, kind).value_or("");
    std::string all;
    for (const std::string& pattern : patterns) {
      if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) {
        return;
      }
      all += (all.empty() ? "" : ", ") + pattern;
    }
    if (!patterns.empty()) {
      throw Error(
          Error::Kind::forbidden,
          fmt::format("the token \"{}\" is limited to these {}s: {}", caller.name, kind, all));
    }
  };
  if (needed == Role::user) {
    require(caller.jobs, "job");
  } else if (needed == Role::agent && captures.contains("agent")) {
    require(caller.names, "agent");
  }
}

class GuardedStream final : public Stream {
 public:
  /// `check` throws to end the stream.
  GuardedStream(std::shared_ptr<Stream> stream, std::function<void()> check)
      : stream_(std::move(stream)), check_(std::move(check)) {}

  void next(Deliver deliver) override {
    check_();
    stream_->next(std::move(deliver));
  }

 private:
  std::shared_ptr<Stream> stream_;
  std::function<void()> check_;
};

}  // namespace

bool may_act_as(Role held, Role needed) {
  return held == needed || held == Role::admin || (held == Role::user && needed == Role::viewer);
}

void require_role(const TokenRecord& caller, Role needed, std::string_view deed) {
  if (!may_act_as(caller.role, needed)) {
    throw Error(Error::Kind::forbidden,
                fmt::format("{} needs a token with the role {}, and \"{}\" has the role {}", deed,
                            name_of(needed), caller.name, name_of(caller.role)));
  }
}

void Router::add(std::vector<Route> table) { std::ranges::move(table, back_inserter(routes_)); }

const Route& Router::admit(Request& request) const {
  std::string_view query = request.target;
  const std::string_view path = take_until('?', query);
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::string other_methods;
  for (const Route& route : routes_) {
    auto captures = match(route.pattern, path);
    if (captures && route.method != method) {
      other_methods += (other_methods.empty() ? "; it takes " : " or ") + route.method;
    } else if (captures) {
      if (route.role) {
        request.caller = identify(request.headers);
        require_role(request.caller, *route.role, fmt::format("{} {}", method, path));
        require_within_limits(request.caller, *route.role, *captures);
      }
      request.captures = std::move(*captures);
      request.query = parse_query(std::string(query));
      return route;
    }
  }
  throw Error(Error::Kind::not_found,
              fmt::format("there is no route {} {}{}", method, path, other_methods));
}

Response Router::serve(const Route& route, const Request& request,
                       const std::function<Response()>& answer) const {
  const bool is_change = route.method != "GET" && route.audit == Audit::record;
  if (is_change && route.role) {
    identify(request.headers);  // The body may have taken long to arrive.
  }
  Response response = answer();
  if (is_change && response.status < 400) {
    const std::string path = percent_decode(request.target.substr(0, request.target.find('?')));
    record_({.time = wall_clock(),
             .who = request.caller.name,
             .deed = fmt::format("{} {}", route.method, path),
             .detail = response.audit_detail});
  }
  if (response.stream && route.role) {
    response.stream = std::make_shared<GuardedStream>(
        response.stream, [this, headers = request.headers] { identify(headers); });
  }
  return response;
}

TokenRecord Router::identify(const Headers& headers) const {
  constexpr std::string_view scheme = "Bearer ";
  const std::string credentials = lookup(headers, "Authorization").value_or("");
  if (::strncasecmp(credentials.c_str(), scheme.data(), scheme.size()) != 0) {
    throw Error(Error::Kind::unauthorised,
                "this route needs a token; send it as \"Authorization: Bearer TOKEN\"");
  }
  if (auto caller = authenticate_(credentials.substr(scheme.size()))) {
    return *caller;
  }
  throw Error(Error::Kind::unauthorised,
              "the master doesn't accept this token: it is mistyped, expired, revoked or another "
              "master's; an admin can make a new one with `drover tokens create`");
}

}  // namespace drover::http
