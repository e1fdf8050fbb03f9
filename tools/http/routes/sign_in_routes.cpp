#include "tools/http/routes/sign_in_routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/master/sign_in/provider.hpp"
#include "tools/http/json.hpp"

namespace drover::http {
namespace {

class SignIn {
 public:
  SignIn(const Farm& farm, std::shared_ptr<Provider> provider)
      : farm_(farm), provider_(std::move(provider)) {}

  Response describe(const Request&) const {
    return json_response({{"provider", provider_ ? Json(provider_->issuer()) : Json()}});
  }

  Response begin(const Request& request) const {
    const bool is_for_terminal =
        parse_body(request, {"terminal"}).value("terminal", Json()) == true;
    const auto [url, state, ticket] = provider().begin(is_for_terminal);
    return json_response({{"url", url}, {"state", state}, {"ticket", ticket}});
  }

  Response finish(const Request& request) const {
    const Json body = parse_body(request, {"ticket", "code"});
    const auto [record, token] = farm_.create_token(
        provider().finish(required_text(body, "ticket"), required_text(body, "code")));
    Json json = json_of(record);
    farm_.record(
        {.time = wall_clock(),
         .who = record.person,
         .deed = "sign in",
         .detail = fmt::format("{}, as {}", record.name,
                               fmt::join(json.at("rights").get<std::vector<std::string>>(), ", ")),
         .teams = record.teams_as(Role::viewer).value()});
    json["token"] = token;
    return json_response(json, 201);
  }

  Response end(const Request& request) const {
    if (request.caller.person.empty()) {
      throw Error(Error::Kind::conflict,
                  "this token is no session; `drover tokens revoke` ends it");
    }
    farm_.end_session(token_in(request.headers));
    return {204};
  }

 private:
  Provider& provider() const {
    if (!provider_) {
      throw Error(Error::Kind::not_found,
                  "this master takes only tokens; it was started without --oidc-issuer");
    }
    return *provider_;
  }

  const Farm& farm_;
  std::shared_ptr<Provider> provider_;
};

}  // namespace

std::vector<Route> sign_in_routes(const Farm& farm, const std::shared_ptr<Provider>& provider) {
  using enum Threads;
  constexpr std::uint64_t limit = 16 * kibibyte;
  const auto to = [all = SignIn(farm, provider)](auto handler) {
    return std::bind_front(handler, all);
  };
  // clang-format off
  return {
    {"GET",    "/api/v1/sign-in", anyone,       read,    to(&SignIn::describe)},
    {"POST",   "/api/v1/sign-in", anyone,       outside, to(&SignIn::begin),  limit, nullptr, Audit::skip},
    {"POST",   "/api/v1/session", anyone,       outside, to(&SignIn::finish), limit, nullptr, Audit::skip},
    {"DELETE", "/api/v1/session", Role::viewer, change,  to(&SignIn::end)},
  };
  // clang-format on
}

}  // namespace drover::http
