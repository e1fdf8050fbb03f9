#include "tools/web/download_routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/web/tickets.hpp"

namespace drover::web {
namespace {

using http::Json;
using http::Request;
using http::Response;

constexpr std::size_t text_limit = 4 * kibibyte;

std::string text_in(const Json& body, const std::string& key) {
  auto text = http::text_field(body, key);
  if (!text || text->empty() || text->size() > text_limit) {
    throw Error(Error::Kind::invalid,
                fmt::format("the body needs \"{}\", of 1 to {} bytes", key, text_limit));
  }
  return *text;
}

class Downloads {
 public:
  explicit Downloads(http::Router api) : api_(std::move(api)) {}

  Response issue(const Request& request) {
    const Json body = http::parse_body(request, {"path", "name"});
    const std::string name = text_in(body, "name");
    Request trial{"GET", text_in(body, "path"), {*request.headers.find("Authorization")}};
    const std::string path = trial.target;
    api_.admit(trial);  // The page can show a refusal now, but not later.
    return http::json_response(
        {{"url", request.prefix + "/download/" + tickets_.issue(request, path, name)}}, 201);
  }

  Response redeem(const Request& request) {
    const Tickets::Ticket ticket = tickets_.take(request.captures.at("ticket"));
    Response response = api_.answer(ticket.request_for(""));
    response.headers["Content-Disposition"] =
        "attachment; filename*=UTF-8''" + percent_encode(ticket.detail);
    return response;
  }

 private:
  http::Router api_;
  Tickets tickets_{std::chrono::seconds(60), 64};
};

}  // namespace

std::vector<http::Route> download_routes(http::Router api) {
  const auto downloads = std::make_shared<Downloads>(std::move(api));
  return {{.method = "POST",
           .pattern = "/api/v1/downloads",
           .role = Role::viewer,
           .handle = std::bind_front(&Downloads::issue, downloads),
           .audit = http::Audit::skip},
          {.method = "GET",
           .pattern = "/download/{ticket}",
           .role = http::anyone,
           .threads = http::Threads::slow_read,
           .handle = std::bind_front(&Downloads::redeem, downloads)}};
}

}  // namespace drover::web
