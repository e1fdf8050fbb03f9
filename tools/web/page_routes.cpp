#include "tools/web/page_routes.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <boost/algorithm/string/replace.hpp>

#include "tools/http/json.hpp"
#include "tools/jenkins/history.hpp"
#include "tools/jenkins/version.hpp"
#include "tools/web/page_files.hpp"

namespace drover::web {
namespace {

using http::Request;
using http::Response;

/// Only the master's own files run, and they can neither turn text into markup nor be framed.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string type_of(std::string_view name) {
  static const std::map<std::string_view, std::string_view> types{{".css", "text/css"},
                                                                  {".html", "text/html"},
                                                                  {".js", "text/javascript"},
                                                                  {".svg", "image/svg+xml"}};
  return fmt::format("{}; charset=utf-8", types.at(name.substr(name.rfind('.'))));
}

Response file_named(std::string_view name) {
  static const PageFiles files = page_files();
  const auto file = files.find(name);
  if (file == files.end()) {
    throw Error(Error::Kind::not_found, "the web page has no such file");
  }
  return {.headers = {{"Content-Type", type_of(name)},
                      {"Content-Security-Policy", content_policy},
                      {"Referrer-Policy", "no-referrer"},
                      {"X-Jenkins", jenkins::version}},
          .body = std::string(file->second)};
}

Response show_file(const Request& request) { return file_named(request.captures.at("file")); }

/// The page reads its own address to learn what to show.
Response show_page(const Request& request) {
  Response page = file_named("index.html");
  boost::replace_all(page.body, "=\"/",
                     "=\"" + boost::replace_all_copy(request.prefix, "\"", "%22") + "/");
  return page;
}

Response show_build_page(const Request& request) {
  const std::string& number = request.captures.at("number");
  const auto& permalinks = jenkins::History::permalinks();
  if (number != "latest" &&
      std::ranges::count(permalinks, number, &jenkins::History::Permalink::name) == 0 &&
      number.find_first_not_of("0123456789") != std::string::npos) {
    throw Error(Error::Kind::not_found, fmt::format("there is no route GET {}", request.target));
  }
  return show_page(request);
}

Response show_caller(const Request& request) {
  return http::json_response(http::json_of(request.caller));
}

}  // namespace

std::vector<http::Route> page_routes() {
  using enum http::Threads;
  using http::anyone;
  // clang-format off
  return {
    {"GET", "/",                   anyone,       read, show_page},
    {"GET", "/jobs",               anyone,       read, show_page},
    {"GET", "/tools",              anyone,       read, show_page},
    {"GET", "/agents",             anyone,       read, show_page},
    {"GET", "/agents/{agent}",     anyone,       read, show_page},
    {"GET", "/queue",              anyone,       read, show_page},
    {"GET", "/doctor",             anyone,       read, show_page},
    {"GET", "/actors",             anyone,       read, show_page},
    {"GET", "/signed-in",          anyone,       read, show_page},
    {"GET", "/job/{job}",          anyone,       read, show_page},
    {"GET", "/job/{job}/{number}", anyone,       read, show_build_page},
    {"GET", "/web/{file}",         anyone,       read, show_file},
    {"GET", "/api/v1/caller",      Role::viewer, read, show_caller},
  };
  // clang-format on
}

}  // namespace drover::web
