#include "tools/web/view_routes.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/web/tickets.hpp"

namespace drover::web {
namespace {

using http::Request;
using http::Response;

constexpr auto policy =
    "sandbox allow-scripts; default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "form-action 'none'; frame-ancestors *";

/// A page says itself how it is encoded. Empty for what is only saved.
std::string type_of_artifact(const std::string& path) {
  static const std::map<std::string, std::string> types{
      {"css", "text/css"},          {"gif", "image/gif"},
      {"htm", "text/html"},         {"html", "text/html"},
      {"ico", "image/x-icon"},      {"jpeg", "image/jpeg"},
      {"jpg", "image/jpeg"},        {"js", "text/javascript"},
      {"json", "application/json"}, {"mjs", "text/javascript"},
      {"png", "image/png"},         {"svg", "image/svg+xml"},
      {"webp", "image/webp"},       {"woff", "font/woff"},
      {"woff2", "font/woff2"},      {"txt", "text/plain; charset=utf-8"}};
  return http::lookup(types, boost::to_lower_copy(path.substr(path.rfind('.') + 1))).value_or("");
}

class Views {
 public:
  explicit Views(http::Router api) : api_(std::move(api)) {}

  Response issue(const Request& request) {
    const auto stage = http::text_field(http::parse_body(request, {"stage"}), "stage");
    const std::string folder = fmt::format(
        "/api/v1/jobs/{}/builds/{}/artifacts/", percent_encode(request.captures.at("job")),
        http::parse_number("a build's number", request.captures.at("number")));
    const std::string id =
        tickets_.issue(request, folder, stage ? "?stage=" + percent_encode(*stage) : "");
    return http::json_response({{"url", fmt::format("{}/view/{}/", request.prefix, id)}}, 201);
  }

  Response show(const Request& request) {
    const Tickets::Ticket ticket = tickets_.find(request.captures.at("ticket"));
    std::string path = request.captures.at("path");
    path += path.ends_with('/') ? "index.html" : "";
    Response response = api_.answer(ticket.request_for(percent_encode(path) + ticket.detail));
    if (const std::string type = type_of_artifact(path); !type.empty()) {
      response.headers["Content-Type"] = type;
      response.headers.erase("Content-Disposition");
    }
    response.headers["Content-Security-Policy"] = policy;
    response.headers["Referrer-Policy"] = "no-referrer";
    response.headers["Access-Control-Allow-Origin"] = "*";  // For its own fonts and modules.
    return response;
  }

 private:
  http::Router api_;
  Tickets tickets_{std::chrono::hours(1), 1000};
};

}  // namespace

std::vector<http::Route> view_routes(http::Router api) {
  const auto views = std::make_shared<Views>(std::move(api));
  return {{.method = "POST",
           .pattern = "/api/v1/jobs/{job}/builds/{number}/views",
           .role = Role::viewer,
           .handle = std::bind_front(&Views::issue, views),
           .audit = http::Audit::skip},
          {.method = "GET",
           .pattern = "/view/{ticket}/{path...}",
           .role = http::anyone,
           .threads = http::Threads::slow_read,
           .handle = std::bind_front(&Views::show, views)}};
}

}  // namespace drover::web
