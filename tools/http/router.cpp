#include "tools/http/router.hpp"

#include <fmt/core.h>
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
      }
      request.captures = std::move(*captures);
      request.query = parse_query(std::string(query));
      return route;
    }
  }
  throw Error(Error::Kind::not_found,
              fmt::format("there is no route {} {}{}", method, path, other_methods));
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
              "the master doesn't accept this token: it is mistyped, revoked or another master's; "
              "an admin can make a new one with `drover tokens create`");
}

}  // namespace drover::http
