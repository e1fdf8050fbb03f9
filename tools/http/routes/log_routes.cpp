#include "tools/http/routes/log_routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/build_routes.hpp"
#include "tools/http/routes/joined_log.hpp"
#include "tools/http/routes/log_search.hpp"
#include "tools/http/routes/paging.hpp"
#include "tools/http/routes/ranges.hpp"
#include "tools/http/routes/stage_choice.hpp"

namespace drover::http {
namespace {

/// After this long a search says how far it has got, so that it holds no thread for longer.
constexpr std::chrono::seconds search_time{1};

Response read_log(const Farm& farm, const Request& request) {
  JoinedLog::Options options{
      ByteOffset{parse_number("from", lookup(request.query, "from").value_or("0"))},
      switch_in(request, "follow"), switch_in(request, "timestamps")};
  if (const auto to = lookup(request.query, "to")) {
    options.count =
        std::max(parse_number("to", *to), to_number(options.from)) - to_number(options.from);
  }
  const BuildRecord build = build_in(farm, request);
  const AttemptRecord* only = options.only = logged_attempt_in(farm, request, build);
  Headers headers{{"Content-Type", "text/plain; charset=utf-8"}};
  const auto open = [&](std::uint64_t from) {
    options.from = ByteOffset{from};
    return std::make_shared<JoinedLog>(farm, build, options);
  };
  if ((only != nullptr ? only->outcome : build.outcome) && options.from == ByteOffset{} &&
      !options.timestamps && !options.count) {
    headers["ETag"] = fmt::format("\"{}{}\"", to_number(build.id),
                                  only != nullptr ? fmt::format("-{}", to_number(only->id)) : "");
    return ranged_response(request, headers,
                           to_number((only != nullptr ? only->log : build.log()).durable), open);
  }
  return {.headers = headers, .stream = open(to_number(options.from))};
}

Response find_tail(const Farm& farm, const Request& request) {
  const std::uint64_t lines = parse_number("lines", lookup(request.query, "lines").value_or("10"));
  const BuildRecord build = build_in(farm, request);
  const AttemptRecord* only = logged_attempt_in(farm, request, build);
  return json_response({{"from", to_number(start_of_last_lines(farm, build, only, lines))},
                        {"attempt", only != nullptr ? Json(only->number) : Json()}});
}

Response search_log(const Farm& farm, const Request& request) {
  const ByteOffset from{parse_number("from", lookup(request.query, "from").value_or("0"))};
  LogSearch search({lookup(request.query, "pattern").value_or(""), switch_in(request, "literal"),
                    switch_in(request, "ignore_case")},
                   from, page_size_in(request));
  const BuildRecord build = build_in(farm, request);
  const auto log = std::make_shared<JoinedLog>(
      farm, build,
      JoinedLog::Options{.from = from, .only = logged_attempt_in(farm, request, build)});
  const auto deadline = std::chrono::steady_clock::now() + search_time;
  bool is_over = false;
  while (!is_over && !search.is_full() &&
         (search.reached() == from || std::chrono::steady_clock::now() < deadline)) {
    // A log that isn't followed delivers before it returns.
    log->next([&](Result<Piece> piece) {
      search.add(piece.value().bytes, is_over = piece.value().is_last);
    });
  }
  Json matches = Json::array();
  for (const auto& [line, text] : search.matches()) {
    matches.push_back({{"offset", to_number(line)}, {"text", text}});
  }
  return json_response(
      {{"matches", matches},
       {"next", is_over && !search.is_full() ? Json() : Json(to_number(search.reached()))}});
}

}  // namespace

std::vector<Route> log_routes(const Farm& farm) {
  const Binding to(farm);
  const std::string build = "/api/v1/jobs/{job}/builds/{number}";
  return {{"GET", build + "/log", Role::viewer, Threads::read, to(read_log)},
          {"GET", build + "/tail", Role::viewer, Threads::slow_read, to(find_tail)},
          {"GET", build + "/search", Role::viewer, Threads::slow_read, to(search_log)}};
}

}  // namespace drover::http
