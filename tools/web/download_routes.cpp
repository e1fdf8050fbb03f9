#include "tools/web/download_routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "actors/platform/hash.hpp"
#include "tools/http/json.hpp"

namespace drover::web {
namespace {

using http::Json;
using http::Request;
using http::Response;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds ticket_life{60};
constexpr std::size_t ticket_bytes = 32;
constexpr std::ptrdiff_t tickets_per_token = 64;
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
    Ticket ticket{{"GET", text_in(body, "path"), {*request.headers.find("Authorization")}},
                  text_in(body, "name"),
                  Clock::now() + ticket_life};
    api_.admit(ticket.request);  // The page can show a refusal now, but not later.
    return http::json_response({{"url", request.prefix + "/download/" + keep(std::move(ticket))}},
                               201);
  }

  Response redeem(const Request& request) {
    Ticket ticket = take(request.captures.at("ticket"));
    const http::Route& route = api_.admit(ticket.request);
    Response response =
        api_.serve(route, ticket.request, [&] { return route.handle(ticket.request); });
    response.headers["Content-Disposition"] =
        "attachment; filename*=UTF-8''" + http::percent_encode(ticket.file_name);
    return response;
  }

 private:
  struct Ticket {
    Request request;
    std::string file_name;
    Clock::time_point expiry;
  };

  std::string keep(Ticket ticket) {
    const std::scoped_lock lock(mutex_);
    drop_expired();
    const auto is_callers = [&](const auto& entry) {
      return entry.second.request.caller.name == ticket.request.caller.name;
    };
    if (std::ranges::count_if(tickets_, is_callers) >= tickets_per_token) {
      throw Error(Error::Kind::unavailable,
                  fmt::format("this token has {} downloads that haven't begun; try again in {} s",
                              tickets_per_token, ticket_life.count()));
    }
    return tickets_.emplace(random_hex(ticket_bytes), std::move(ticket)).first->first;
  }

  Ticket take(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    drop_expired();
    auto entry = tickets_.extract(id);
    if (!entry) {
      throw Error(Error::Kind::not_found,
                  "this download's link has been used or has expired; start the download again");
    }
    return std::move(entry.mapped());
  }

  void drop_expired() {
    std::erase_if(tickets_,
                  [now = Clock::now()](const auto& entry) { return entry.second.expiry < now; });
  }

  http::Router api_;
  std::mutex mutex_;
  std::map<std::string, Ticket> tickets_;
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
