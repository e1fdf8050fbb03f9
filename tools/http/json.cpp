#include "tools/http/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/schedule.hpp"
#include "messages/version.hpp"

namespace drover::http {
namespace {

constexpr int depth_limit = 32;
/// For a request, since a value costs far more memory than its text. Any definition fits, with its
/// parameters.
constexpr std::size_t value_limit = 300'000;
static_assert(value_limit > limits::document_values + 2 * limits::exec_list_length);

constexpr std::array<std::pair<Error::Kind, int>, 7> statuses{{{Error::Kind::invalid, 400},
                                                               {Error::Kind::unauthorised, 401},
                                                               {Error::Kind::forbidden, 403},
                                                               {Error::Kind::not_found, 404},
                                                               {Error::Kind::conflict, 409},
                                                               {Error::Kind::too_large, 413},
                                                               {Error::Kind::unavailable, 503}}};

struct Shape {
  int depth = 0;
  std::size_t values = 1;  ///< An empty list or object counts twice.
};

Shape shape_of(std::string_view text) {
  Shape shape;
  int depth = 0;
  bool in_string = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char character = text[index];
    if (character == '"') {
      in_string = !in_string;
    } else if (in_string) {
      index += character == '\\' ? 1 : 0;
    } else if (character == ']' || character == '}') {
      --depth;
    } else if (character == '[' || character == '{') {
      shape.depth = std::max(shape.depth, ++depth);
      ++shape.values;
    } else if (character == ',') {
      ++shape.values;
    }
  }
  return shape;
}

Json parse_within(std::string_view text, std::size_t most_values) {
  const Shape shape = shape_of(text);
  // The library parses without recursion, but copies and prints with it.
  if (shape.depth > depth_limit) {
    throw Error(Error::Kind::invalid,
                fmt::format("the JSON nests more than {} levels deep", depth_limit));
  }
  if (shape.values > most_values) {
    throw Error(Error::Kind::too_large,
                fmt::format("the JSON has more than {} values", most_values));
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view reason = std::string_view(error.what()).substr(0, 300);
    throw Error(Error::Kind::invalid,
                fmt::format("the body is not JSON: {}", reason.substr(reason.find(' ') + 1)));
  }
}

Json list_or_null(const std::vector<std::string>& list) {
  return list.empty() ? Json() : Json(list);
}

std::optional<Timestamp> next_firing(const JobRecord& record) {
  const Job& job = record.job;
  if (!record.enabled || job.triggers.cron.empty()) {
    return std::nullopt;
  }
  const auto next =
      result_of([&] { return Schedule(job.triggers, job.name).next_after(wall_clock()); });
  return next ? std::optional(next.value()) : std::nullopt;  // Its zone may have left tzdata.
}

}  // namespace

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json time_of(const std::optional<Timestamp>& moment) {
  if (!moment) {
    return nullptr;
  }
  const std::time_t seconds = std::chrono::system_clock::to_time_t(*moment);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", ::gmtime_r(&seconds, &parts));
  return fmt::format("{}.{:03}Z", text.data(), moment->time_since_epoch().count() % 1000);
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Response json_response(const Json& value, int status) {
  return {status, {{"Content-Type", "application/json"}}, json_text(value) + "\n"};
}

Response error_response(const Error& error) {
  const int status =
      std::ranges::find(statuses, error.kind(), [](auto entry) { return entry.first; })->second;
  Response response = json_response({{"error", error.what()}}, status);
  if (error.kind() == Error::Kind::unauthorised) {
    response.headers["WWW-Authenticate"] = "Bearer realm=\"drover\"";
  }
  return response;
}

Error error_in(const Response& response) {
  auto kind = response.status >= 500 ? Error::Kind::unavailable : Error::Kind::invalid;
  for (const auto& [known, status] : statuses) {
    kind = status == response.status ? known : kind;
  }
  const auto sentence = result_of([&] { return text_field(parse_json(response.body), "error"); });
  if (sentence && sentence.value()) {
    return {kind, *sentence.value()};
  }
  if (response.status == 413) {
    return {kind,
            "a proxy in front of the master refused the request as too large; raise its limit, "
            "which is client_max_body_size in nginx"};
  }
  if (response.status >= 502 && response.status <= 504) {
    return {kind, fmt::format("a proxy answered with status {}: it has no answer from the master",
                              response.status)};
  }
  return {kind, fmt::format("the server answered with status {}, and not as a drover master "
                            "would; check the URL",
                            response.status)};
}

Json parse_json(std::string_view text) { return parse_within(text, SIZE_MAX); }

Json parse_body(const Request& request, std::initializer_list<std::string_view> keys) {
  Json body = request.body.empty() ? Json::object() : parse_within(request.body, value_limit);
  if (!body.is_object()) {
    throw Error(Error::Kind::invalid, "the body must be a JSON object");
  }
  for (const auto& entry : body.items()) {
    if (std::ranges::find(keys, entry.key()) == keys.end()) {
      std::string known;
      for (const std::string_view key : keys) {
        known += fmt::format("{}\"{}\"", known.empty() ? "" : ", ", key);
      }
      throw Error(Error::Kind::invalid,
                  fmt::format("the body has an unknown key \"{}\"; this route takes {}",
                              entry.key().substr(0, 100), known));
    }
  }
  return body;
}

std::optional<std::string> text_field(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) {
    return std::nullopt;
  }
  if (!found->is_string()) {
    throw Error(Error::Kind::invalid, fmt::format("\"{}\" must be a string", key));
  }
  return found->get<std::string>();
}

std::string required_text(const Json& object, const std::string& key) {
  if (auto text = text_field(object, key)) {
    return *text;
  }
  throw Error(Error::Kind::invalid, fmt::format("the body needs the key \"{}\"", key));
}

std::optional<Teams> teams_field(const Json& object) {
  const Json list = object.value("teams", Json());
  if (list.is_null()) {
    return std::nullopt;
  }
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string))) {
    throw Error(Error::Kind::invalid, R"("teams" must be a list of names)");
  }
  const Teams teams{list.get<std::set<std::string>>()};
  check_teams(teams);
  return teams;
}

Json json_of(const Teams& teams) { return teams.is_whole_farm() ? Json() : Json(teams.names); }

Json json_of(const JobRecord& job) {
  Json details = Json::object();
  for (const auto& [name, parameter] : job.job.parameters) {
    details[name] = {{"choices", list_or_null(parameter.choices)},
                     {"description", or_null(parameter.description)}};
  }
  std::size_t steps = 0;
  for (const Work* work : job.job.works()) {
    steps += work->step_count();
  }
  Json stages = Json::array();
  std::ranges::transform(job.job.stages, std::back_inserter(stages), &Stage::name);
  return {{"name", job.job.name},
          {"description", or_null(job.job.description)},
          {"team", or_null(job.job.team)},
          {"enabled", job.enabled},
          {"labels", job.job.labels},
          {"parameters", job.job.default_parameters()},
          {"parameter_details", details},
          {"source_url", job.job.source ? Json(job.job.source->url) : Json()},
          {"steps", steps},
          {"stages", stages},
          {"next_number", job.next_number},
          {"next_scheduled_at", time_of(next_firing(job))}};
}

Json json_of(const Source& source, const WatchView& watch) {
  return {{"url", source.url},
          {"seen_at", time_of(watch.seen_at)},
          {"trouble", or_null(watch.trouble)},
          {"note", or_null(watch.note)},
          {"webhook", watch.webhook_at ? Json{{"at", time_of(watch.webhook_at)},
                                              {"outcome", watch.webhook_outcome}}
                                       : Json()}};
}

Json json_of(const AgentView& agent) {
  return {{"name", agent.name},
          {"state", name_of(agent.state)},
          {"labels", agent.labels},
          {"executors", agent.executors},
          {"busy", agent.busy},
          {"drained", agent.is_drained},
          {"sandbox_trouble", or_null(agent.shortcomings.sandbox)},
          {"image_trouble", or_null(agent.shortcomings.container)},
          {"teams", json_of(agent.teams)},
          {"offline_since",
           agent.state == AgentState::offline ? time_of(wall_clock() - agent.offline_for) : Json()},
          {"why", or_null(agent.why)}};
}

Json json_of(const TokenRecord& token) {
  std::vector<std::string> rights;
  std::ranges::transform(token.rights, std::back_inserter(rights), &Right::text);
  return {{"name", token.name},
          {"role", name_of(token.role)},
          {"created_at", time_of(token.created_at)},
          {"expires_at", time_of(token.expires_at)},
          {"jobs", list_or_null(token.jobs)},
          {"names", list_or_null(token.names)},
          {"labels", list_or_null(token.labels)},
          {"teams", json_of(token.teams_as(token.role).value())},
          {"rights", list_or_null(rights)},
          {"person", or_null(token.person)}};
}

Json json_of(const AuditEntry& entry) {
  return {{"id", entry.id},
          {"time", time_of(entry.time)},
          {"who", entry.who},
          {"deed", entry.deed},
          {"detail", or_null(entry.detail)}};
}

Json json_of(const ActorStatus& actor) {
  // An agent wrote this text, so it may be anything.
  const auto state = result_of([&] { return parse_json(actor.state); });
  return {{"id", actor.id},
          {"kind", actor.kind},
          {"node", actor.node},
          {"parent", or_null(actor.parent)},
          {"doing", actor.doing},
          {"messages", actor.messages},
          {"mailbox", actor.mailbox},
          {"slowest_handler_us", actor.slowest_handler.count()},
          {"restarts", actor.restarts},
          {"last_crash", or_null(actor.last_crash)},
          {"answered", actor.answered},
          {"state", state && state.value().is_object() ? state.value() : Json::object()}};
}

Json json_of(const FarmStatus& status) {
  return {{"version", program_version()},        {"protocol", protocol_version},
          {"queue_paused", status.queue_paused}, {"queued", status.queued},
          {"running", status.running},           {"store_trouble", or_null(status.store_trouble)}};
}

}  // namespace drover::http
