#include "tools/http/router.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <openssl/evp.h>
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
    if (wanted.ends_with("...}") && !path.empty()) {
      captures.emplace(wanted.substr(1, wanted.find('.') - 1), percent_decode(path));
      break;
    }
    const std::string_view given = take_until('/', path);
    if (wanted.starts_with('{') && !given.empty()) {
      captures.emplace(wanted.substr(1, wanted.size() - 2), percent_decode(given));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return captures;
}

/// Jenkins's URLs end in a slash, and scripts write "$JOB_URL/api/json" all the same. In our own
/// API a doubled slash is a name that was left out.
std::string without_doubled_slashes(std::string_view path) {
  std::string result;
  for (const char character : path) {
    if (character != '/' || !result.ends_with('/') || path.starts_with("/api/v1/")) {
      result += character;
    }
  }
  return result;
}

void require_among(const TokenRecord& caller, const std::vector<std::string>& patterns,
                   std::string_view kind, const std::string& name) {
  std::string all;
  for (const std::string& pattern : patterns) {
    if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) {
      return;
    }
    all += (all.empty() ? "" : ", ") + pattern;
  }
  if (!patterns.empty()) {
    throw Error(Error::Kind::forbidden, fmt::format("the token \"{}\" is limited to these {}s: {}",
                                                    caller.name, kind, all));
  }
}

/// A user's route that names no job is closed to a token that is limited to jobs.
void require_within_limits(const TokenRecord& caller, const Route& route,
                           const Variables& captures) {
  const bool is_of_farm = route.role == Role::admin
                              ? !route.is_for_teams && !captures.contains("job")
                              : route.role == Role::agent && caller.role != Role::agent;
  if (const Teams teams = caller.teams_as(*route.role).value();
      is_of_farm && !teams.is_whole_farm()) {
    throw Error(Error::Kind::forbidden,
                fmt::format("that is for an admin of the whole farm, and \"{}\" is one of {}",
                            caller.name, teams.text()));
  }
  if (route.role == Role::user && route.job_limit == JobLimit::by_router) {
    require_job(caller, lookup(captures, "job").value_or(""));
  } else if (route.role == Role::agent && captures.contains("agent")) {
    require_among(caller, caller.names, "agent", captures.at("agent"));
  }
}

std::optional<std::string> credentials_under(std::string_view scheme, const Headers& headers) {
  const std::string given = lookup(headers, "Authorization").value_or("");
  if (::strncasecmp(given.c_str(), scheme.data(), scheme.size()) != 0) {
    return std::nullopt;
  }
  return given.substr(scheme.size());
}

/// The password in Basic's NAME:PASSWORD. A token says whose it is, so the name counts for nothing.
std::string password_in(const std::string& base64) {
  const std::vector<unsigned char> encoded(base64.begin(), base64.end());
  std::vector<unsigned char> decoded(encoded.size() + 1);
  if (::EVP_DecodeBlock(decoded.data(), encoded.data(), static_cast<int>(encoded.size())) < 0) {
    return {};
  }
  const std::string pair(decoded.begin(), std::ranges::find(decoded, 0));  // Padding gives zeros.
  return pair.substr(pair.find(':') + 1);
}

/// A browser that knows Basic credentials adds them to a form from any site. The master never asks
/// for them, but a proxy might. Our own page sends a bearer token.
void refuse_forgery(const Request& request) {
  const Headers& headers = request.headers;
  if (credentials_under("Basic ", headers) &&
      (headers.contains("Origin") || headers.contains("Sec-Fetch-Site"))) {
    throw Error(Error::Kind::forbidden,
                "a browser can't make changes with Basic credentials; send the token as "
                "\"Authorization: Bearer TOKEN\"");
  }
}

/// Stands in where a path has routes, but none for the method. The capture "allow" has theirs.
const Route& wrong_method() {
  static const Route route{
      "GET", "", anyone, Threads::read, [](const Request& request) {
        const std::string& allowed = request.captures.at("allow");
        Response response = error_response(
            {Error::Kind::invalid,
             fmt::format("there is no route {} {}; it takes {}", request.method,
                         request.target.substr(0, request.target.find('?')), allowed)});
        response.status = 405;
        response.headers["Allow"] = allowed;
        return response;
      }};
  return route;
}

void add_prefix(const Request& request, Headers& headers) {
  if (lookup(headers, "Location").value_or("").starts_with('/')) {
    headers["Location"].insert(0, request.prefix);
  }
  // drover's own command line adds the prefix itself, and is known by sending neither header.
  if (headers.contains("Link") &&
      (request.headers.contains("User-Agent") || request.headers.contains("Accept-Encoding"))) {
    headers["Link"].insert(1, request.prefix);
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

std::vector<Route> for_teams(std::vector<Route> routes) {
  for (Route& route : routes) {
    route.is_for_teams = true;
  }
  return routes;
}

void require_role(const TokenRecord& caller, Role needed, std::string_view deed) {
  if (!may_act_as(caller.role, needed)) {
    throw Error(Error::Kind::forbidden,
                fmt::format("{} needs a token with the role {}, and \"{}\" has the role {}", deed,
                            name_of(needed), caller.name, name_of(caller.role)));
  }
}

void require_job(const TokenRecord& caller, const std::string& job) {
  require_among(caller, caller.jobs, "job", job);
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

void Router::add(std::vector<Route> table) { std::ranges::move(table, back_inserter(routes_)); }

const Route& Router::admit(Request& request) const {
  std::string_view query = request.target;
  const std::string path = without_doubled_slashes(take_until('?', query));
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  const bool may_have_prefix = std::exchange(request.prefix, prefix_) != prefix_;  // Only once.
  std::string other_methods;
  for (const Route& route : routes_) {
    auto captures = match(route.pattern, path);
    if (captures && route.method != method) {
      other_methods += (other_methods.empty() ? "" : ", ") + route.method;
    } else if (captures) {
      if (route.role && method != "GET") {
        refuse_forgery(request);
      }
      if (route.role) {
        request.caller = identify(request.headers, authenticate_);
        require_role(request.caller, *route.role, fmt::format("{} {}", method, path));
        require_within_limits(request.caller, route, *captures);
        request.role = *route.role;
      }
      request.captures = std::move(*captures);
      request.query = parse_query(std::string(query));
      return route;
    }
  }
  if (other_methods.empty() && may_have_prefix && request.target.starts_with(prefix_ + "/")) {
    request.target.erase(0, prefix_.size());
    return admit(request);
  }
  if (other_methods.empty()) {
    throw Error(Error::Kind::not_found, fmt::format("there is no route {} {}", method, path));
  }
  request.captures["allow"] = other_methods;
  return wrong_method();
}

Response Router::serve(const Route& route, const Request& request,
                       const std::function<Response()>& answer) const {
  const bool is_change = route.method != "GET" && route.audit == Audit::record;
  if (route.method != "GET" && route.role) {
    identify(request.headers, authenticate_);  // The body may have taken long to arrive.
  }
  const auto record = [&](const std::string& detail) {
    const std::string path = percent_decode(request.target.substr(0, request.target.find('?')));
    record_({.time = wall_clock(),
             .who = request.caller.name,
             .deed = fmt::format("{} {}", route.method, path),
             .detail = detail,
             .teams = request.caller.teams_as(request.role).value()});
  };
  Result<Response> outcome = result_of(answer);
  // Such a failure may be a commit that took too long, and that will still end.
  if (is_change && !outcome && outcome.error().kind() == Error::Kind::unavailable) {
    record("answered 503, but may have taken effect");
  }
  Response response = std::move(outcome.value());
  if (is_change && response.status < 400) {
    record(response.audit_detail);
  }
  add_prefix(request, response.headers);
  if (response.stream && route.role) {
    response.stream = std::make_shared<GuardedStream>(
        response.stream, [this, headers = request.headers] { identify(headers, authenticate_); });
  }
  return response;
}

Response Router::answer(Request request) const {
  const Route& route = admit(request);
  return serve(route, request, [&] { return route.handle(request); });
}

std::string token_in(const Headers& headers) {
  const auto basic = credentials_under("Basic ", headers);
  const auto token = basic ? password_in(*basic) : credentials_under("Bearer ", headers);
  if (!token) {
    throw Error(Error::Kind::unauthorised,
                "this route needs a token; send it as \"Authorization: Bearer TOKEN\"");
  }
  return *token;
}

TokenRecord identify(const Headers& headers, const Authenticate& authenticate) {
  if (auto caller = authenticate(token_in(headers))) {
    return *caller;
  }
  throw Error(Error::Kind::unauthorised,
              "the master doesn't accept this token: it is mistyped, expired, revoked or another "
              "master's; an admin can make a new one with `drover tokens create`, and `drover "
              "login` a new session");
}

}  // namespace drover::http
