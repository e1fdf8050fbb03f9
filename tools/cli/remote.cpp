#include "tools/cli/remote.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tools/cli/homes.hpp"
#include "tools/cli/login.hpp"
#include "tools/cli/output.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

const std::string api = "/api/v1";
constexpr Duration first_pause = std::chrono::milliseconds(50);
constexpr Duration longest_pause = std::chrono::seconds(1);

/// The path in a header such as `</api/v1/builds?before=7>; rel="next"`, or nothing.
std::string next_page(const http::Response& response) {
  const std::string link = http::lookup(response.headers, "Link").value_or("");
  const std::size_t start = api.size() + 1;
  return link.starts_with("<" + api) ? link.substr(start, link.find('>') - start) : "";
}

std::optional<std::string> given_token(const Arguments& arguments) {
  if (const auto file = arguments.find("--token-file")) {
    return arguments.tokens.contains(*file) ? arguments.tokens.at(*file) : read_token_file(*file);
  }
  if (const auto token = environment_variable("DROVER_TOKEN")) {
    return clean_token(*token, "DROVER_TOKEN");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Whereabouts> locate_master(const Arguments& arguments) {
  auto url = arguments.find("--url");
  auto home = arguments.find("--home");
  auto token = given_token(arguments);
  if (!url && !home) {
    url = environment_variable("DROVER_URL");
  } else if (!url && !arguments.has("--token-file") && environment_variable("DROVER_URL")) {
    token.reset();  // It is for the master that --home has just overruled.
  }
  home = home ? home : environment_variable("DROVER_HOME");

  if (!home && !(url && token)) {
    // The stored token goes to the master that it was stored for, and to no other.
    if (const auto login = stored_login();
        login && (!url || http::Url::parse(*url).list() == login->url.list())) {
      return Whereabouts{login->url, token.value_or(login->token)};
    }
  }
  if (url && !token && !home) {
    throw Error(Error::Kind::unauthorised,
                fmt::format("the master at {0} needs a token; set DROVER_TOKEN, give --token-file, "
                            "or run `drover login {0}`",
                            http::Url::parse(*url).text()));
  }
  const std::optional<fs::path> folder = home ? fs::path(*home) : default_home("master");
  const auto found = url      ? http::Url::parse(*url)
                     : folder ? master_running_in(*folder)
                              : std::nullopt;
  if (found) {
    return Whereabouts{*found, token ? *token : read_token_file(*folder / "admin.token"),
                       url ? std::nullopt : folder};
  }
  if (home) {
    throw Error(
        Error::Kind::unavailable,
        fmt::format("no master is running in {0}; start one with `drover master --home {0}`",
                    *home));
  }
  if (token) {
    throw Error(Error::Kind::invalid,
                "there is a token but no master to use it with; set DROVER_URL or give --url, or "
                "else leave out DROVER_TOKEN and --token-file");
  }
  if (folder && ::access((*folder / "admin.token").c_str(), F_OK) == 0) {
    throw Error(Error::Kind::unavailable,
                fmt::format("no master is running in {}; start it with `drover master`, or move "
                            "that folder away if you are done with its farm",
                            folder->string()));
  }
  return std::nullopt;
}

Whereabouts require_master(const Arguments& arguments) {
  if (auto master = locate_master(arguments)) {
    return *master;
  }
  throw Error(Error::Kind::unavailable,
              "there is no master to ask; start one with `drover master`, or name one with "
              "`drover login URL`, with DROVER_URL and DROVER_TOKEN, or with DROVER_HOME");
}

void check_cluster_in_reach(const http::Url& url, const Address& cluster) {
  if (cluster.is_loopback() && !url.address.is_loopback()) {
    throw Error(Error::Kind::invalid,
                fmt::format("the master at {} takes agents only on its own loopback, at {}; start "
                            "it with --cluster :{}, or give this agent --connect HOST:PORT",
                            url.text(), cluster.text(), cluster.port));
  }
}

Json Remote::get(const std::string& path) { return json_in(client().send("GET", api + path)); }

Json Remote::get_pages(std::string path, std::size_t limit) {
  Json all = Json::array();
  while (!path.empty() && all.size() < limit) {
    const http::Response response = client().send("GET", api + path);
    for (Json& element : json_in(response)) {
      if (all.size() < limit) {
        all.push_back(std::move(element));
      }
    }
    path = next_page(response);
  }
  return all;
}

Json Remote::post(const std::string& path, const Json& body, http::Headers headers) {
  return json_in(client().send("POST", api + path, http::json_text(body), std::move(headers)));
}

Json Remote::put(const std::string& path, const Json& body) {
  return json_in(client().send("PUT", api + path, http::json_text(body)));
}

void Remote::tell(const std::string& method, const std::string& path, const std::string& body) {
  client().send(method, api + path, body);
}

void Remote::download(const std::string& path, const http::Client::Sink& sink,
                      std::uint64_t offset) {
  client().download(api + path, sink, offset);
}

void Remote::upload(const std::string& path, const File& file,
                    const http::Client::Progress& progress) {
  client().upload(api + path, file, progress);
}

http::Client& Remote::client() {
  if (home_) {
    const auto url = master_running_in(*home_);
    if (!url) {
      throw http::NoAnswer(
          fmt::format("can't reach the master in {}, which has stopped", home_->string()));
    }
    client_.move_to(*url);
  }
  return client_;
}

Json Remote::json_in(const http::Response& response) const {
  try {
    return Json::parse(response.body);
  } catch (const Json::exception&) {
    throw Error(Error::Kind::invalid,
                fmt::format("what answers at {} is not a drover master; check the URL",
                            client_.url().text()));
  }
}

std::string path_of(const std::string& collection, const std::string& name) {
  if (name.empty()) {
    throw UsageError("a name can't be empty");
  }
  return fmt::format("/{}/{}", collection, percent_encode(name));
}

std::string path_of(const BuildName& build) {
  return fmt::format("{}/builds/{}", path_of("jobs", build.job), build.number);
}

BuildName name_in(const Json& build) {
  return {build.at("job").get<std::string>(), build.at("number").get<std::uint64_t>()};
}

void Backoff::wait_after(const Error& error) {
  const auto now = std::chrono::steady_clock::now();
  if (error.kind() != Error::Kind::unavailable || now - away_since_.value_or(now) > patience_) {
    throw error;
  }
  if (!away_since_) {
    away_since_ = now;
    pause_ = first_pause;
    say(fmt::format("{}. Trying again until it answers.", error.what()));
  }
  pause_for(pause_);
  pause_ = std::min(2 * pause_, longest_pause);
}

}  // namespace drover::cli
