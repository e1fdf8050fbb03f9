// The stored spelling of a build's parts, shared by the master's store and the keeper's files.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "messages/build.hpp"

namespace drover {

void to_json(nlohmann::json& json, const Traffic& traffic);
void from_json(const nlohmann::json& json, Traffic& traffic);
void to_json(nlohmann::json& json, const ToolVersion& tool);
void from_json(const nlohmann::json& json, ToolVersion& tool);
void to_json(nlohmann::json& json, const StepRecord& step);
void from_json(const nlohmann::json& json, StepRecord& step);
void to_json(nlohmann::json& json, const Outcome& outcome);
void from_json(const nlohmann::json& json, Outcome& outcome);

void to_json(nlohmann::json& json, const Revision& revision);
void from_json(const nlohmann::json& json, Revision& revision);
void to_json(nlohmann::json& json, const Upstream& upstream);
void from_json(const nlohmann::json& json, Upstream& upstream);

/// Never throws: bytes that aren't UTF-8 are replaced.
std::string to_text(const nlohmann::json& json);

}  // namespace drover
