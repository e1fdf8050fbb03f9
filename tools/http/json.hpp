// JSON in requests and responses, and the API's spelling of each record.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "messages/audit.hpp"
#include "messages/status.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

using Json = nlohmann::json;

/// Valid whatever bytes its strings hold: what is not UTF-8 becomes U+FFFD.
std::string json_text(const Json& value, int indent = -1);
Response json_response(const Json& value, int status = 200);

/// Throws Error if the text is not JSON, or nests deeper than any honest message.
Json parse_json(std::string_view text);
/// A request's body: an object with none but these keys. An empty body counts as {}.
Json parse_body(const Request& request, std::initializer_list<std::string_view> keys);
/// Nothing if the key is absent or null. Throws Error if its value is not a string.
std::optional<std::string> text_field(const Json& object, const std::string& key);

/// As text_field(), but having none is an error too.
std::string required_text(const Json& object, const std::string& key);

/// Nothing if the key "teams" is absent or null. Throws Error unless it is a list of teams' names.
std::optional<Teams> teams_field(const Json& object);

/// Null for an empty text.
Json or_null(const std::string& text);
/// In RFC 3339's form, or null.
Json time_of(const std::optional<Timestamp>& moment);

enum class WithStages : bool { no, yes };
Json json_of(const BuildRecord& build, WithStages with_stages = WithStages::yes);
Json json_of(const std::vector<Change>& changes);
Json json_of(const TestCounts& tests);
Json json_of(const JobRecord& job);
Json json_of(const Source& source, const WatchView& watch);
Json json_of(const AgentView& agent);
/// Null for the whole farm.
Json json_of(const Teams& teams);
Json json_of(const TokenRecord& token);
Json json_of(const AuditEntry& entry);
Json json_of(const ActorStatus& actor);
Json json_of(const FarmStatus& status);

}  // namespace drover::http
